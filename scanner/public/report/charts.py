"""Draw the charts. Each is drawn for a wide page and for a narrow one, so that its text stays legible."""

import itertools
import math
from collections.abc import Sequence

from scanner.public.report.blocks import Bars, Chart, Presence
from scanner.public.report.plotting import Drawing, drawing

WIDTHS = {"wide": 800, "narrow": 320}

_LETTER = 7.5  # pixels, generously
_LONGEST_LABEL = {"wide": 36, "narrow": 20}


def colour(name: str) -> str:
    return f"var(--{name.replace(' ', '-')})"


def draw(chart: Chart, size: str) -> str:
    """An <svg> element, for one of WIDTHS."""
    if isinstance(chart, Presence):
        height = 18 * len(chart.rows) + 56
    else:
        height = 26 * len(chart.categories) + 48 if chart.direction == "across" else 240
    with drawing(WIDTHS[size], height) as sheet:
        sheet.axes.spines[:].set_visible(False)
        sheet.axes.set_axisbelow(True)
        sheet.axes.tick_params(length=0, pad=6, labelcolor=sheet.colour(colour("muted")))
        if isinstance(chart, Presence):
            _presence(sheet, chart, size)
        else:
            _bars(sheet, chart, size)
        return sheet.svg()


def _bars(sheet: Drawing, chart: Bars, size: str) -> None:
    axes, across = sheet.axes, chart.direction == "across"
    ends = [0.0] * len(chart.categories)
    for name, counts in chart.series.items():
        paint = sheet.colour(colour(name))
        for at, count in enumerate(counts):
            if count:
                # The outline keeps one failure among thousands of firings visible.
                tip = sheet.tip(f"{chart.categories[at]}, {name}: {count:,}")
                add = axes.barh if across else axes.bar
                layer = 2 + 1 / (1 + count)
                add(at, float(count), 0.68, ends[at], color=paint, edgecolor=paint, linewidth=1, gid=tip, zorder=layer)
                ends[at] += count

    longest, ink = max([*ends, 1]), sheet.colour(colour("text"))
    room = (WIDTHS[size] - 70) / len(ends)
    for at, (end, label) in enumerate(zip(ends, chart.labels, strict=True)):
        if label and across:
            axes.annotate(label, (end, at), (5, 0), textcoords="offset points", va="center", color=ink)
        elif label and room > _LETTER * max(map(len, chart.labels)):
            axes.annotate(label, (at, end), (0, 4), textcoords="offset points", ha="center", color=ink)

    counts_axis = axes.xaxis if across else axes.yaxis
    counts_axis.set_label_text(chart.unit, color=sheet.colour(colour("muted")))
    counts_axis.grid(color=sheet.colour(colour("line")), linewidth=1)
    counts_axis.set_major_formatter(lambda count, _: _short(count))
    axes.locator_params("x" if across else "y", integer=True, nbins=3 if across and size == "narrow" else 6)
    if across:
        axes.set(xlim=(0, longest * 1.02), ylim=(len(ends) - 0.5, -0.5))
        axes.set_yticks(range(len(ends)), [_cut(name, size) for name in chart.categories], color=ink)
    else:
        spare = max(0, WIDTHS[size] / 100 - len(ends)) / 2  # a few months do not become a few slabs
        axes.set(ylim=(0, longest * 1.12), xlim=(-0.6 - spare, len(ends) - 0.4 + spare))
        _label_columns(sheet, chart.categories, (WIDTHS[size] - 70) * len(ends) / (len(ends) + 2 * spare))


def _presence(sheet: Drawing, chart: Presence, size: str) -> None:
    axes = sheet.axes
    for at, (label, inner, columns) in enumerate(chart.rows):
        axes.barh(at, len(chart.columns), 0.7, -0.5, color=sheet.colour(colour("track")))
        for _, run in itertools.groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
            first, *_, last = [column for _, column in run] * 2
            tip = sheet.tip(f"{label}: {' to '.join(dict.fromkeys([chart.columns[first], chart.columns[last]]))}")
            paint = sheet.colour(colour("subtype" if inner else "type"))
            axes.barh(at, last - first + 1, 0.7, first - 0.5, color=paint, gid=tip)
    labels = [_cut(label, size) for label, _, _ in chart.rows]
    axes.set(xlim=(-0.5, len(chart.columns) - 0.5), ylim=(len(labels) - 0.5, -0.5))
    axes.set_yticks(range(len(labels)), labels, fontsize=11)
    for text, (_, inner, _) in zip(axes.get_yticklabels(), chart.rows, strict=True):
        if not inner:
            text.set(color=sheet.colour(colour("text")), fontweight="bold")
    axes.tick_params("x", labeltop=True)
    axes.xaxis.grid(color=sheet.colour(colour("pale")), linewidth=1)
    _label_columns(sheet, chart.columns, WIDTHS[size] - _LETTER * max(map(len, labels), default=0) - 30)


def _label_columns(sheet: Drawing, names: Sequence[str], width: float) -> None:
    """The first, the last, and as many between them as fit without touching."""
    step = math.ceil(len(names) * (_LETTER * max(map(len, names)) + 4) / width)
    last = len(names) - 1
    gaps = max(1, last // step)
    shown = sorted({round(last * number / gaps) for number in range(gaps + 1)})
    sheet.axes.set_xticks(shown, [names[at] for at in shown])


def _cut(label: str, size: str) -> str:
    most = _LONGEST_LABEL[size]
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-most // 2 :]}"


def _short(count: float) -> str:
    return f"{count:,.0f}" if count < 10_000 else f"{count / 1e3:g}k" if count < 1e6 else f"{count / 1e6:g}M"
