"""Write a report as Markdown: CommonMark with GitHub's tables, and no HTML."""

import re
from collections.abc import Iterator, Sequence

from scanner.public.report.blocks import Report, ReportTable, Section, code, spans

ISSUE_LIMIT = 65_536  # characters in the body of a GitHub issue or comment


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def length(text: str) -> int:
    """At its longest: in UTF-8, and with the CRLF that a browser sends."""
    return len(text.encode()) + text.count("\n")


def _blocks(report: Report) -> Iterator[str]:
    yield f"# {_text(report.title)}"
    yield _text(report.lead)
    for caveat in report.caveats:
        yield f"> {_text(caveat)}"
    for section in report.sections:
        yield from _section(section, 2)
    yield "---"
    yield _text(report.closing)


def _section(section: Section, level: int) -> Iterator[str]:
    yield f"{'#' * level} {section.title}"
    if section.intro:
        yield _text(section.intro)
    if section.findings:
        yield "\n".join(f"- {'**Needs attention:** ' * item.urgent}{_text(item.text)}" for item in section.findings)
    for table in section.tables:
        yield f"{'#' * (level + 1)} {_text(table.title)}"
        yield from _table(table)
    for inner in section.sections:
        yield from _section(inner, level + 1)


def _table(table: ReportTable) -> Iterator[str]:
    if table.about:
        yield _text(table.about)
    rule = "|" + "|".join("--:" if side == "r" else "---" for side in table.align) + "|"
    yield "\n".join([_row(table.header), rule, *map(_row, table.rows)])
    if table.note:
        yield _text(table.note)
    yield f"*In the JSON:* {_text(table.source)}."


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(_text(cell).replace("|", r"\|") for cell in cells) + " |"


def _text(text: str) -> str:
    return "".join(
        piece if kind == "prose" else code(piece) if kind == "code" else _label(piece) for piece, kind in spans(text)
    )


def _label(label: str) -> str:
    """A code span, as escapes would not stop GitHub from making links of @names, #numbers and addresses."""
    fence = "`" * (1 + max(map(len, re.findall("`+", label)), default=0))
    padding = " " * ("`" in label)
    return f"{fence}{padding}{label}{padding}{fence}"
