"""Write a report as Markdown: CommonMark with GitHub's tables, and no HTML."""

from collections.abc import Iterator, Sequence

from scanner.public.report.blocks import TITLE, Report, Section, Table, code, spans

ISSUE_LIMIT = 65_536  # characters in the body of a GitHub issue or comment


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# {TITLE}"
    yield "## Findings"
    for caveat in report.caveats:
        yield f"> {_text(caveat)}"
    for group in report.findings:
        yield f"**{group.subject}.** {_text(group.scope)}"
        if group.items:
            yield "\n".join(f"- {'**Needs attention:** ' * item.urgent}{_text(item.text)}" for item in group.items)
    for section in report.sections:
        yield from _section(section, 2)
    yield "---"
    yield _text(report.closing)


def _section(section: Section, level: int) -> Iterator[str]:
    yield f"{'#' * level} {section.title}"
    if section.intro:
        yield _text(section.intro)
    for table in section.tables:
        yield f"{'#' * (level + 1)} {_text(table.title)}"
        yield from _table(table)
    for inner in section.sections:
        yield from _section(inner, level + 1)


def _table(table: Table) -> Iterator[str]:
    yield f"Population: {_text(table.population)}. JSON: {', '.join(map(code, table.paths))}"
    rule = "|" + "|".join("--:" if side == "r" else "---" for side in table.align) + "|"
    yield "\n".join([_row(table.header), rule, *map(_row, table.rows)])
    if table.note:
        yield _text(table.note)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    return "".join(code(piece) if is_code else piece for piece, is_code in spans(text))
