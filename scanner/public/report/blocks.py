"""What a report is made of, whatever it is written in. In any text, backticks mark a word of the scan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

TITLE = "Session scan report"


@dataclass(frozen=True)
class Bars:
    """Stacked bars. A series is named after its colour in the style sheet."""

    categories: Sequence[str]
    series: dict[str, list[int]]
    labels: Sequence[str]  # at the end of each bar
    unit: str
    direction: Literal["across", "up"]


@dataclass(frozen=True)
class Presence:
    """Which rows occur in which columns."""

    columns: Sequence[str]
    rows: Sequence[tuple[str, bool, list[int]]]  # label, whether it belongs to the row above, positions of columns


Chart = Bars | Presence


@dataclass(frozen=True)
class Table:
    title: str
    population: str
    paths: Sequence[str]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # l or r for each column
    note: str = ""
    chart: Chart | None = None
    folded: bool = False  # for look-up: a page shows it on request


@dataclass(frozen=True)
class Section:
    title: str
    intro: str = ""
    tables: Sequence[Table] = ()
    sections: "Sequence[Section]" = ()


@dataclass(frozen=True)
class Finding:
    text: str
    urgent: bool = False


@dataclass(frozen=True)
class Findings:
    subject: str
    scope: str
    items: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    caveats: list[str]
    findings: list[Findings]
    sections: list[Section]
    closing: str


def code(word: str) -> str:
    return f"`{word}`"


def spans(text: str) -> list[tuple[str, bool]]:
    """The pieces of a text, and whether each is code. A marker or a flag always is, so no renderer can swallow it."""
    pieces = re.split(r"(`[^`]+`|<[a-z]+>|(?<![\w-])--[a-z-]+)", text)
    return [(piece.strip("`"), bool(position % 2)) for position, piece in enumerate(pieces) if piece]
