"""Write a report as one HTML file, with no script and nothing to fetch."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from scanner.public.report import charts
from scanner.public.report.blocks import TITLE, Bars, Chart, Findings, Report, Section, Table, spans

_HEAD = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{TITLE}</title>"""


def render(report: Report) -> str:
    """Only the <svg> elements depend on the version of the plotting library."""
    return "\n".join(_lines(report)) + "\n"


def _lines(report: Report) -> Iterator[str]:
    yield _HEAD
    yield f"<style>\n{Path(__file__).with_name('style.css').read_text('utf-8')}</style>\n</head>\n<body>"
    yield f'<header><h1>{TITLE}</h1></header>\n<main id="findings">\n<h2>Findings</h2>'
    for caveat in report.caveats:
        yield f'<p class="caveat">{_text(caveat)}</p>'
    yield '<div class="cards">'
    yield from map(_findings, report.findings)
    yield "</div>"
    yield from _contents(report.sections)
    for section in report.sections:
        yield from _section(section, 2, "")
    yield f"</main>\n<footer>{_text(report.closing)}</footer>\n</body>\n</html>"


def _contents(sections: list[Section]) -> Iterator[str]:
    yield '<nav aria-label="Contents"><ul>\n<li><a href="#findings">Findings</a></li>'
    for section in sections:
        anchor = _anchor("", section)
        inner = "".join(f'<li><a href="#{_anchor(anchor, part)}">{part.title}</a></li>' for part in section.sections)
        yield f'<li><a href="#{anchor}">{section.title}</a>{inner and f"<ul>{inner}</ul>"}</li>'
    yield "</ul></nav>"


def _anchor(outer: str, section: Section) -> str:
    return "-".join(re.findall("[a-z]+", f"{outer} {section.title}".lower()))


def _findings(group: Findings) -> str:
    flag = '<li class="urgent"><strong>Needs attention:</strong> '
    items = "".join(f"\n{flag if item.urgent else '<li>'}{_text(item.text)}</li>" for item in group.items)
    heading = f"<h3>{group.subject}</h3><p>{_text(group.scope)}</p>"
    return f'<article class="card findings">{heading}{items and f"<ul>{items}</ul>"}</article>'


def _section(section: Section, level: int, outer: str) -> Iterator[str]:
    anchor = _anchor(outer, section)
    yield f'<section id="{anchor}">\n<h{level}>{section.title}</h{level}>'
    if section.intro:
        yield f'<p class="intro">{_text(section.intro)}</p>'
    if section.tables:
        yield '<div class="cards">'
        yield from (_card(table, level + 1) for table in section.tables)
        yield "</div>"
    for inner in section.sections:
        yield from _section(inner, level + 1, anchor)
    yield "</section>"


def _card(table: Table, level: int) -> str:
    heading = f'<h{level} class="title">{_text(table.title)}</h{level}>'
    paths = " ".join(f"<span><code>{escape(path).replace('.', '.<wbr>')}</code></span>" for path in table.paths)
    source = f'<p class="source">Population: {_text(table.population)}.<br>JSON: {paths}</p>'
    body = _table(table)
    if table.chart:
        body = f"{_figure(table.title, table.chart)}<details><summary>The numbers</summary>\n{body}</details>"
    body += table.note and f'<p class="note">{_text(table.note)}</p>'
    if table.folded:
        return f'<details class="card"><summary>{heading}</summary>\n{source}\n{body}</details>'
    small = table.align == "lrr" and not table.chart
    return f'<article class="card{" small" * small}">{heading}\n{source}\n{body}</article>'


def _figure(title: str, chart: Chart) -> str:
    series = chart.series if isinstance(chart, Bars) else {}
    keys = "".join(f'<li><i style="background:{charts.colour(name)}"></i>{escape(name)}</li>' for name in series)
    legend = f'<ul class="legend">{keys}</ul>' if series.keys() - {"runs"} else ""
    drawings = "".join(f'\n<div class="{size}">{charts.draw(chart, size)}</div>' for size in charts.WIDTHS)
    label = escape(f"Chart: {title}. The table below has its numbers.")
    return f'<figure role="img" aria-label="{label}">{legend}{drawings}\n</figure>\n'


def _table(table: Table) -> str:
    def cell(tag: str, text: str, side: str) -> str:
        classes = " ".join(["n"] * (side == "r") + ["zero"] * (text == "0"))
        return f'<{tag} class="{classes}">{_text(text)}</{tag}>' if classes else f"<{tag}>{_text(text)}</{tag}>"

    head, *rows = (
        f"<tr>{''.join(cell(tag, text, side) for text, side in zip(cells, table.align, strict=True))}</tr>\n"
        for tag, cells in [("th", table.header), *(("td", row) for row in table.rows)]
    )
    kind = "explained" if table.align == "lrl" else "plain"
    return (
        f'<div class="scroll"><table class="{kind}"><thead>{head}</thead><tbody>\n{"".join(rows)}</tbody></table></div>'
    )


def _text(text: str) -> str:
    return "".join(f"<code>{escape(piece)}</code>" if is_code else escape(piece) for piece, is_code in spans(text))
