"""`merge`, `diff` and `report` on parsed scans, for programs and for the commands alike.

Each function imports what it needs when it is called, so that none pays for the others.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from scanner.errors import GateError, ScanError, argument

Scan = dict[str, Any]
StrPath = str | os.PathLike[str]


def merge(
    scans: Iterable[Scan],
    *,
    coarse: bool = False,
    allow_equal: bool = False,
    labels: Iterable[str] | None = None,
    vocabulary: StrPath | None = None,
    warn: Callable[[str], None] | None = None,
) -> Scan:
    """Add up two or more scans. The total is a scan too, and a figure that any of them lacks is None in it.

    Scans with equal counts are refused unless `allow_equal` says that they are of different histories. `labels` name
    the scans in messages, and never reach the total. Warnings go to `warn`, or else to the logger `scanner`.

    Raises GateError if one of them is no scan that this release can read, and ScanError if they cannot be added.
    """
    import logging

    from scanner.public import gate
    from scanner.public.merge import merge as add_up
    from scanner.vocabulary import load

    words = load(vocabulary)
    given = _checked(_each(scans), lambda scan: gate.check(scan, words))
    names = _one_each(labels, len(given)) or [f"scans[{at}]" for at in range(len(given))]
    total, warnings = add_up(list(zip(names, given, strict=True)), coarse=coarse, allow_equal=allow_equal)
    for warning in warnings:
        (warn or logging.getLogger("scanner").warning)(warning)
    return gate.check(total, words)


def diff(old: Scan, new: Scan, *, ignore_vanished: bool = False, vocabulary: StrPath | None = None) -> dict[str, Any]:
    """What changed between two scans, as `scan diff --json` prints it: `drift`, `notes` and `harnesses`.

    Only harnesses that both scans have are compared, so `drift` being False says nothing if `harnesses` is empty.

    Raises GateError if one of them is no scan that this release can read.
    """
    import msgspec

    from scanner.public import gate
    from scanner.public.diff.changes import compare
    from scanner.vocabulary import load

    words = load(vocabulary)
    before, after = _checked({"old": old, "new": new}, lambda scan: gate.check(scan, words))
    found = compare(before, after, words, ignore_vanished=ignore_vanished)
    return msgspec.json.decode(msgspec.json.encode(found), type=dict[str, Any])


def report(
    scans: Scan | Iterable[Scan],
    *,
    format: Literal["md", "html"] = "md",
    labels: Iterable[str] | None = None,
    sections: Iterable[str] | None = None,
    brief: bool = False,
    dictionary: bool = True,
    vocabulary: StrPath | None = None,
) -> str:
    """The report of a scan, or of several side by side, as Markdown or as one HTML page.

    `labels` name the scans, and are published as they are. `sections` picks among findings, overview, hooks, denials,
    conversations, tools, tokens, records, input and dictionary. `brief` keeps the main tables, to fit a GitHub issue.

    Raises GateError if one of them is no scan that this release can read, and ScanError if an argument is wrong.
    """
    from scanner.public import gate
    from scanner.public.report import markdown, outline, page
    from scanner.vocabulary import load

    if format not in ("md", "html"):
        raise ScanError('format must be "md" or "html"')
    words = load(vocabulary)
    given = _checked(_each([scans] if isinstance(scans, Mapping) else scans), lambda scan: gate.check(scan, words))
    if not given:
        raise ScanError("scans is empty: give at least one scan")
    names = _one_each(labels, len(given))
    chosen = None if sections is None else _texts(sections)
    composed = outline.compose(*given, labels=names, sections=chosen, brief=brief, dictionary=dictionary)
    return page.render(composed) if format == "html" else markdown.render(composed)


def _each(scans: object) -> dict[str, object]:
    if isinstance(scans, str | bytes | Mapping) or not isinstance(scans, Iterable):
        raise ScanError("scans must be a list of parsed scans, such as scanner.scan() or json.load() returns")
    return {f"scans[{at}]": scan for at, scan in enumerate(scans)}


def _checked(arguments: Mapping[str, object], check: Callable[[object], Scan]) -> list[Scan]:
    """Each through the gate. In an error's path, the argument's name stands for `$`."""
    passed = []
    for name, scan in arguments.items():
        try:
            passed.append(check(scan))
        except GateError as error:
            raise type(error)(name + error.path.removeprefix("$"), error.problem) from None
    return passed


def _one_each(labels: Iterable[str] | None, count: int) -> list[str]:
    names = [] if labels is None else _texts(labels)
    if names and len(names) != count:
        raise ScanError(f"{argument('labels')} must name each scan, in order: {len(names)} given for {count}")
    return names


def _texts(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else [str(text) for text in given]
