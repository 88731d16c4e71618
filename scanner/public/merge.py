"""Add up scans."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scanner.errors import ScanError, argument
from scanner.public.coarse import coarsen
from scanner.public.figures import added, complete, unrecorded
from scanner.public.gate import Document
from scanner.public.summary import NAMES

Named = tuple[str, Document]  # the name is for messages, and never reaches the total

OVERLAP = "Overlapping history counts twice: scans hold no ids to detect it by."
_BESIDE_THE_RECORDS = {"captures", "duplicates", "side_files"}  # two scans of one history can differ in these


class Merged(NamedTuple):
    total: Document
    warnings: list[str]


def merge(scans: Sequence[Named], *, coarse: bool = False, allow_equal: bool = False) -> Merged:
    """The total of scans that have passed the gate, in any order. The caller puts the total through the gate.

    Raises ScanError if two of them are the same and that is not allowed, or if they count in different ways.
    """
    if len(scans) < 2:
        raise ScanError("give at least two scans to add up")
    scans = [(name, complete(scan)) for name, scan in scans]
    if not allow_equal:
        _refuse_repeats(scans)
    if clash := _differing(scans, "keep_copies"):
        raise ScanError(
            f"{clash[0]} was made with {argument('keep_copies', True)} and {clash[1]} was not, so they count "
            "different things. Scan again with the same options"
        )
    if not coarse and (clash := _differing(scans, "coarse")):
        raise ScanError(
            f"{clash[0]} is coarse and {clash[1]} is exact. Give {argument('coarse', True)} for a coarse total"
        )

    # A coarse scan of an earlier release has versions that this one drops.
    parts = [coarsen(scan) if scan["options"]["coarse"] else scan for _, scan in scans]
    exact = [scan for scan in parts if not scan["options"]["coarse"]]
    if coarse and exact:  # added first, so that they are rounded once
        parts = [coarsen(_total(exact)), *(scan for scan in parts if scan["options"]["coarse"])]
    total = _total(parts)
    total["options"]["merged"] = sum(scan["options"]["merged"] or 1 for _, scan in scans)
    return Merged(total, [*([] if allow_equal else _equal_harnesses(scans)), *_warnings(scans, total)])


def _total(scans: list[Document]) -> Document:
    options, vocabularies = ([scan[name] for scan in scans] for name in ("options", "vocabulary"))
    largest = {name: max(used[name] for used in vocabularies) for name in ("revision", "extra_words")}
    mixed = any(used != largest | {"mixed": False} for used in vocabularies)
    return complete(
        {
            "format": scans[0]["format"],
            "vocabulary": largest | {"mixed": mixed},
            "options": {name: any(given[name] for given in options) for name in ("keep_copies", "period", "coarse")},
            "input": functools.reduce(added, (scan["input"] for scan in scans)),
            "harnesses": functools.reduce(added, (scan["harnesses"] for scan in scans)),
        }
    )


def _refuse_repeats(scans: Sequence[Named]) -> None:
    """Files that are not transcripts, a line ending or the order of keys do not make a second scan of one history."""
    advice = f"Leave one out, or give {argument('allow_equal', True)} if they are of different histories"
    if len({scan["options"]["coarse"] for _, scan in scans}) > 1:
        blurred = [(name, coarsen(scan), scan["options"]["coarse"]) for name, scan in scans]
        for (name, scan, was_coarse), (other_name, other, other_was) in itertools.combinations(blurred, 2):
            if was_coarse != other_was and _same(scan, other):
                raise ScanError(f"{name} and {other_name} are the same scan by their counts, once rounded. {advice}")
    for (name, scan), (other_name, other) in itertools.combinations(scans, 2):
        if _same(scan, other):
            raise ScanError(f"{name} and {other_name} are the same scan by their counts. {advice}")


def _same(scan: Document, other: Document) -> bool:
    has_records = any(harness["records"] for harness in scan["harnesses"].values())
    return bool(scan["harnesses"] == other["harnesses"] if has_records else scan == other)


def _differing(scans: Sequence[Named], option: str) -> tuple[str, str] | None:
    """The names of a scan with this option and of one without it."""
    names = {scan["options"][option]: name for name, scan in reversed(scans)}
    return (names[True], names[False]) if len(names) == 2 else None


def _equal_harnesses(scans: Sequence[Named]) -> Iterator[str]:
    for (name, scan), (other_name, other) in itertools.combinations(scans, 2):
        for harness in sorted(scan["harnesses"].keys() & other["harnesses"].keys()):
            one, two = scan["harnesses"][harness], other["harnesses"][harness]
            if one["records"] and all(one[figure] == two[figure] for figure in one.keys() - _BESIDE_THE_RECORDS):
                yield f"{name} and {other_name} have the same {NAMES[harness]} counts: that may be one history, twice"


def _warnings(scans: Sequence[Named], total: Document) -> Iterator[str]:
    for harness, section in total["harnesses"].items():
        having = [(name, scan["harnesses"][harness]) for name, scan in scans if harness in scan["harnesses"]]
        if "captures" in section and (lacking := [name for name, one in having if "captures" not in one]):
            yield f"{lacking[0]} has no {NAMES[harness]} captures, so those figures cover only the other scans"
        if paths := sorted({path for _, one in having for path in unrecorded(section, one)}):
            yield (
                f"not recorded in some of the scans, and so null in the total for {NAMES[harness]}: "
                f"{', '.join(paths)}. Scan again with this release to keep them"
            )
    if total["vocabulary"]["mixed"]:
        yield "the scans were made with different vocabularies, so a word may be named in one and <other> in another"
    if clash := _differing(scans, "period"):
        yield f"{clash[0]} covers a chosen period and {clash[1]} does not"
