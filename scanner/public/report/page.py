"""Write a report as one HTML file, with no script and nothing to fetch."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from scanner.public.report import charts
from scanner.public.report.blocks import Bars, Chart, Finding, Report, ReportTable, Section, spans, unmarked

_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">"""


def render(report: Report) -> str:
    return "\n".join(_lines(report)) + "\n"


def _lines(report: Report) -> Iterator[str]:
    yield f"{_HEAD}\n<title>{escape(unmarked(report.title))}</title>"
    yield f"<style>\n{Path(__file__).with_name('style.css').read_text('utf-8')}</style>\n</head>\n<body>"
    yield f'<header><h1>{_text(report.title)}</h1>\n<p class="intro">{_text(report.lead)}</p></header>\n<main>'
    for caveat in report.caveats:
        yield f'<p class="caveat">{_text(caveat)}</p>'
    for position, section in enumerate(report.sections):
        if position == 1:  # on a phone, the findings come first
            yield from _contents(report.sections)
        yield from _section(section, 2, "")
    yield f"</main>\n<footer>{_text(report.closing)}</footer>\n</body>\n</html>"


def _contents(sections: list[Section]) -> Iterator[str]:
    yield '<nav aria-label="Contents"><ul>'
    for section in sections:
        anchor = _anchor("", section)
        inner = "".join(f'<li><a href="#{_anchor(anchor, part)}">{part.title}</a></li>' for part in section.sections)
        yield f'<li><a href="#{anchor}">{section.title}</a>{inner and f"<ul>{inner}</ul>"}</li>'
    yield "</ul></nav>"


def _anchor(outer: str, section: Section) -> str:
    return "-".join(re.findall("[a-z]+", f"{outer} {section.title}".lower()))


def _findings(findings: Sequence[Finding]) -> str:
    flag = '<li class="urgent"><strong>Needs attention:</strong> '
    items = "".join(f"\n{flag if item.urgent else '<li>'}{_text(item.text)}</li>" for item in findings)
    return f'<ul class="card findings">{items}</ul>'


def _section(section: Section, level: int, outer: str) -> Iterator[str]:
    anchor = _anchor(outer, section)
    yield f'<section id="{anchor}">\n<h{level}>{section.title}</h{level}>'
    if section.intro:
        yield f'<p class="intro">{_text(section.intro)}</p>'
    if section.findings:
        yield _findings(section.findings)
    if section.tables:
        yield '<div class="cards">'
        yield from (_card(table, level + 1) for table in section.tables)
        yield "</div>"
    for inner in section.sections:
        yield from _section(inner, level + 1, anchor)
    yield "</section>"


def _card(table: ReportTable, level: int) -> str:
    heading = f'<h{level} class="title">{_text(table.title)}</h{level}>'
    body = _table(table)
    if table.chart:
        body = f"{_figure(table.title, table.chart)}<details><summary>The numbers</summary>\n{body}</details>"
    about = table.about and f'<p class="about">{_text(table.about)}</p>\n'
    note = table.note and f'\n<p class="note">{_text(table.note)}</p>'
    body = f'{about}{body}{note}\n<p class="source">In the JSON: {_text(table.source)}.</p>'
    if table.rank == "lookup":
        return f'<details class="card"><summary>{heading}</summary>\n{body}</details>'
    small = len(table.align) <= 3 and not table.chart
    return f'<article class="card{" small" * small}">{heading}\n{body}</article>'


def _figure(title: str, chart: Chart) -> str:
    series = [one for one in chart.series if one.name] if isinstance(chart, Bars) else []
    keys = "".join(f'<li><i style="background:var(--{one.colour})"></i>{_text(one.name)}</li>' for one in series)
    legend = keys and f'<ul class="legend">{keys}</ul>'
    label = escape(f"Chart: {unmarked(title)}. The table below has its numbers.")
    return f'<figure role="img" aria-label="{label}">{legend}\n{charts.draw(chart)}</figure>\n'


def _table(table: ReportTable) -> str:
    def cell(tag: str, text: str, side: str) -> str:
        classes = "" if side == "l" else "n zero" if text == "0" else "n"
        return f'<{tag} class="{classes}">{_text(text)}</{tag}>' if classes else f"<{tag}>{_text(text)}</{tag}>"

    head, *rows = (
        f"<tr>{''.join(cell(tag, text, side) for text, side in zip(cells, table.align, strict=True))}</tr>\n"
        for tag, cells in [("th", table.header), *(("td", row) for row in table.rows)]
    )
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>\n{"".join(rows)}</tbody></table></div>'


def _text(text: str) -> str:
    forms = {"prose": "{}", "code": "<code>{}</code>", "label": '<bdi class="label">{}</bdi>'}
    return "".join(forms[kind].format(escape(piece, quote=False)) for piece, kind in spans(text))
