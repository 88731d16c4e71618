"""Compose the report of one scan, or of several side by side. The same scans always give the same report."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from scanner.errors import ScanError, argument
from scanner.public.gate import Document
from scanner.public.merge import merge
from scanner.public.report import comparison, denials, findings, formats, hooks, overview, selection, spread, work
from scanner.public.report.blocks import Finding, Report, Section, in_words, verbatim
from scanner.public.report.selection import Part
from scanner.public.report.source import Source
from scanner.public.summary import NAMES

TITLE = "Session scan report"
_OF_A_HARNESS: dict[str, Callable[[Source], Iterator[Section]]] = {
    "hooks": hooks.sections,
    "denials": denials.sections,
    "conversations": work.conversations,
    "tools": work.tools,
    "tokens": work.tokens,
    "records": formats.records,
}
SECTIONS = ("findings", "overview", *_OF_A_HARNESS, "input", "dictionary")

Found = list[tuple[str, Finding]]  # each with the title of its harness, if it has one


def compose(
    *documents: Document,
    labels: Sequence[str] = (),
    sections: Iterable[str] | None = None,
    brief: bool = False,
    dictionary: bool = True,
) -> Report:
    """The documents have passed the gate. There is a label for each, or none at all."""
    wanted = _wanted(sections, len(documents)) - (set() if dictionary else {"dictionary"})
    names = [verbatim(label) for label in labels] or [f"Scan {number}" for number in range(1, len(documents) + 1)]
    if len(set(names)) < len(names):
        raise ScanError(f"{argument('labels')}: two are the same, so their scans could not be told apart")
    scans = {name: Source.of(document) for name, document in zip(names, documents, strict=True)}
    first, *others = scans.values()
    parts, found = _several(scans) if others else _one(first)
    title = f"{TITLE}: {names[0]}" if labels and not others else TITLE
    report = Report(title, _lead(scans.values(), bool(labels)), _caveats(scans), [], _closing(scans.values()))
    return selection.arrange(report, parts, found, wanted, brief)


def _wanted(sections: Iterable[str] | None, scans: int) -> set[str]:
    if sections is None:
        return set(SECTIONS)
    wanted = {name for given in sections for name in re.findall(r"[^,;\s]+", given.lower())}
    if not wanted or wanted - set(SECTIONS):
        mistaken = "".join(f"there is no section {name!r}. " for name in sorted(wanted - set(SECTIONS))[:1])
        raise ScanError(f"{mistaken}{argument('sections')} takes {', '.join(SECTIONS)}")
    if "dictionary" in wanted and scans > 1:
        raise ScanError("the dictionary describes one scan. Merge the scans first, or compare two with diff")
    return wanted


def _one(scan: Source) -> tuple[list[Part], Found]:
    harnesses = {NAMES[name]: scan / "harnesses" / name for name in scan.value["harnesses"]}
    glance = [overview.at_a_glance("The main figures", harnesses)] if harnesses else []
    parts = [
        Part("overview", "", Section("At a glance", tables=glance)),
        *(
            Part(name, title, section)
            for title, harness in harnesses.items()
            for name, make in _OF_A_HARNESS.items()
            for section in make(harness)
        ),
        Part("input", "", overview.files_read({"Count": scan / "input"})),
        Part("dictionary", "", formats.dictionary(harnesses)),
    ]
    found = [(title, finding) for title, one in harnesses.items() for finding in findings.of_harness(title, one)]
    return parts, found + [("", finding) for finding in findings.of_input(scan / "input")]


def _several(scans: dict[str, Source]) -> tuple[list[Part], Found]:
    glance, parts, found = [], [], []
    for key, title in NAMES.items():
        having = {label: scan for label, scan in scans.items() if key in scan.value["harnesses"]}
        if not having:
            continue
        columns = {label: scan / "harnesses" / key for label, scan in having.items()}
        found += [(title, finding) for finding in spread.of_harness(title, columns)]
        columns |= {heading: total / "harnesses" / key for heading, total in _together(having).items()}
        lacking = in_words([label for label in scans if label not in having], 4, "scan")
        about = [f"No such logs in {lacking}."] if lacking else []
        if comparison.TOGETHER in columns:
            about.append("The last column adds the scans up, so history that is in two of them counts twice there.")
        glance.append(replace(overview.at_a_glance(title, columns), about=" ".join(about)))
        parts += [Part(name, title, section) for name, make in comparison.SECTIONS.items() for section in make(columns)]
    inputs = {label: scan / "input" for label, scan in scans.items()}
    parts = [
        Part("overview", "", Section("At a glance", tables=glance)),
        *parts,
        Part("input", "", overview.files_read(inputs)),
    ]
    return parts, found + [("", finding) for finding in spread.of_input(inputs)]


def _together(scans: dict[str, Source]) -> dict[str, Source]:
    """A column for the total, if there is an exact one. Beside its parts, a sum of rounded counts would look wrong."""
    try:
        total, _ = merge([(label, scan.value) for label, scan in scans.items()], allow_equal=True)
    except ScanError:  # there is only one, or they count in different ways
        return {}
    return {} if total["options"]["coarse"] else {comparison.TOGETHER: Source.of(total)}


def _lead(scans: Iterable[Source], labelled: bool) -> str:
    keys = {key for scan in scans for key in scan.value["harnesses"]}
    agents = in_words([title for key, title in NAMES.items() if key in keys]) or "coding agents"
    return (
        f"What the session logs of {agents} show about hooks, permissions and tool use. This report is made from "
        f"counts alone{', and from the labels that its author chose' * labelled}: it holds no prompt, command or file "
        "name from the logs."
    )


def _caveats(scans: dict[str, Source]) -> list[str]:
    about: dict[str, list[str]] = {}
    for label, scan in scans.items():
        for caveat in overview.caveats(scan):
            about.setdefault(caveat, []).append(label)
    if len(scans) == 1:
        return [f"This scan {caveat}" for caveat in about]
    return [f"{'Each of ' * (len(labels) > 1)}{in_words(labels, 4, 'scan')} {text}" for text, labels in about.items()]


def _closing(scans: Iterable[Source]) -> str:
    used = [scan.value["vocabulary"] for scan in scans]
    revisions = in_words([str(revision) for revision in sorted({one["revision"] for one in used})], 4, "revision")
    extra = max(one["extra_words"] for one in used)
    return (
        f"Made by sessionscan from `sessionscan/1` JSON, with revision {revisions} of its list of known words"
        f"{f' and {extra:,} more that the author allowed' if extra else ''}."
    )
