"""What a report is made of, whatever it is written in.

In any text, backticks mark a word of the scan, and `verbatim` marks a user's label.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scanner.errors import ScanError, argument

LONGEST_LABEL = 100

_MARK = "\x1f"  # on both sides of a label, which cannot hold it
_JOINERS = "\u200c\u200d"  # unprintable by themselves, but part of emoji and of Persian and Indic words


class Series(NamedTuple):
    name: str
    colour: str  # of the style sheet
    counts: list[int]


@dataclass(frozen=True)
class Bars:
    """Stacked bars."""

    categories: Sequence[str]
    series: Sequence[Series]
    totals: Sequence[str]  # at the end of each bar
    unit: str
    direction: Literal["across", "up"] = "across"


@dataclass(frozen=True)
class Presence:
    """Which rows occur in which columns."""

    columns: Sequence[str]
    rows: Sequence[tuple[str, bool, list[int]]]  # name, whether it belongs to the row above, positions of columns


Chart = Bars | Presence


@dataclass(frozen=True)
class ReportTable:
    title: str
    about: str  # what is counted, for a reader who knows nothing of the scan
    source: str  # where the JSON has it
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # l or r for each column
    note: str = ""
    chart: Chart | None = None
    rank: Literal["main", "usual", "lookup"] = "usual"  # a brief report has the first; a page collapses the last


@dataclass(frozen=True)
class Finding:
    text: str
    weight: float  # the heaviest open the report. Findings of one kind have the same whole part
    section: str  # the name of the section that has its numbers
    urgent: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    intro: str = ""
    tables: Sequence[ReportTable] = ()
    sections: "Sequence[Section]" = ()
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Report:
    title: str
    lead: str
    caveats: list[str]
    sections: list[Section]
    closing: str


def code(word: str) -> str:
    return f"`{word}`"


def verbatim(label: str) -> str:
    """A user's text, on one line, marked so that no writer reads anything into it."""
    line = " ".join(label.split())
    if not 0 < len(line) <= LONGEST_LABEL:
        raise ScanError(f"{argument('labels')}: each must have 1 to {LONGEST_LABEL} characters")
    shown = (char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in line)
    return f"{_MARK}{''.join(shown)}{_MARK}"


def spans(text: str) -> list[tuple[str, Literal["prose", "code", "label"]]]:
    """The pieces of a text. A marker or a flag is always code, so that no renderer can swallow it."""
    found: list[tuple[str, Literal["prose", "code", "label"]]] = []
    for outer, part in enumerate(text.split(_MARK)):
        if outer % 2:
            found.append((part, "label"))
            continue
        pieces = re.split(r"(`[^`]+`|<[a-z]+>|(?<![\w-])--[a-z-]+)", part)
        found += [(piece.strip("`"), "code" if at % 2 else "prose") for at, piece in enumerate(pieces) if piece]
    return found


def unmarked(text: str) -> str:
    return "".join(piece for piece, _ in spans(text))


def in_words(parts: Sequence[str], most: int | None = None, noun: str = "", lead: str = "") -> str:
    """`a, b and c`. Beyond `most`, the rest is counted, after `lead`."""
    if most and len(parts) > most + 1:
        parts = [*parts[:most], f"{lead}{len(parts) - most} other {noun}s"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
