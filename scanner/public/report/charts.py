"""Draw the charts as inline SVG.

Lengths along the page are percentages and text keeps its size, so one drawing serves every width. Colours are the
style sheet's, so it serves light and dark too. What only fits a wide page has the class `wide`.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from scanner.public.report.blocks import Bars, Chart, Presence, unmarked

_ROW, _BAR = 26, 18  # pixels
_THIN_ROW, _THIN_BAR = 18, 13
_HEIGHT, _HEADROOM = 190, 20  # of bars that go up
_LINE = 20  # of an axis
_LETTER = 7.5  # generously
_ROOM = {"wide": 560, "narrow": 210}  # the least that bars which go up have
_PRESENCE_ROOM = {"wide": 360, "narrow": 130}


def draw(chart: Chart) -> str:
    if isinstance(chart, Presence):
        return _presence(chart)
    return _across(chart) if chart.direction == "across" else _up(chart)


def _across(chart: Bars) -> str:
    ends = _ends(chart)
    longest, bottom = max([*ends, 1]), _ROW * len(ends)
    shapes = []
    for number, tick in enumerate(_ticks(longest)):
        x = _percent(tick / longest)
        shapes += [
            f'<line x1="{x}" x2="{x}" y2="{bottom}"/>',
            _text(_short(tick), x, bottom + 15, "middle muted" + " wide" * (number % 2)),
        ]
    for at, start, count, paint in _pieces(chart):
        x, width, y = _percent(start / longest), _percent(count / longest), at * _ROW + (_ROW - _BAR) // 2
        shapes.append(f'<rect x="{x}" y="{y}" width="{width}" height="{_BAR}" {paint}</rect>')
    for at, (end, total) in enumerate(zip(ends, chart.totals, strict=True)):
        shapes.append(_text(total, _percent(end / longest), at * _ROW + 17, "end-of-bar"))
    shapes.append(_text(chart.unit, "50%", bottom + 33, "middle muted"))
    # Only a total that stands near the right edge needs room beyond it.
    beyond = max(
        _LETTER * len(total) + 6 - (1 - end / longest) * 100
        for end, total in zip([longest, *ends], ["00", *chart.totals], strict=True)
    )
    names = [(name, "row") for name in chart.categories]
    return _beside_names(names, _ROW, 0, _svg(shapes, bottom + 2 * _LINE), math.ceil(beyond))


def _up(chart: Bars) -> str:
    ends = _ends(chart)
    tallest, floor = max([*ends, 1]), _HEADROOM + _HEIGHT
    slots = max(len(ends), 5)  # a few months do not become a few slabs
    middles = [(at + 0.5 + (slots - len(ends)) / 2) / slots for at in range(len(ends))]
    shapes = [_text(chart.unit, "0", 10, "muted")]
    for tick in _ticks(tallest):
        y = round(floor + _LINE - _HEIGHT * tick / tallest)
        shapes += [f'<line x2="100%" y1="{y}" y2="{y}"/>', _text(_short(tick), "-6", y + 4, "end muted")]
    for at, start, count, paint in _pieces(chart):
        top, height = floor + _LINE - _HEIGHT * (start + count) / tallest, _HEIGHT * count / tallest
        x, width = _percent(middles[at] - 0.34 / slots), _percent(0.68 / slots)
        shapes.append(f'<rect x="{x}" y="{top:.1f}" width="{width}" height="{height:.1f}" {paint}</rect>')
    fits = [size for size, room in _ROOM.items() if room / slots > _LETTER * max(map(len, chart.totals))]
    for middle, end, total in zip(middles, ends, chart.totals, strict=True):
        if end and fits:
            y = round(floor + _LINE - _HEIGHT * end / tallest - 5)
            shapes.append(_text(total, _percent(middle), y, "middle" + " wide" * (len(fits) == 1)))
    rooms = {size: room * len(ends) / slots for size, room in _ROOM.items()}
    shapes += _column_names(chart.categories, middles, rooms, floor + _LINE + 16)
    margin = math.ceil(_LETTER * max(len(_short(tick)) for tick in _ticks(tallest))) + 10
    return f'<div class="plot" style="padding:0 22px 0 {max(margin, 26)}px">{_svg(shapes, floor + 2 * _LINE + 2)}</div>'


def _presence(chart: Presence) -> str:
    count, bottom = len(chart.columns), _LINE + _THIN_ROW * len(chart.rows)
    middles = [(at + 0.5) / count for at in range(count)]
    shapes = [shape for y in (12, bottom + 15) for shape in _column_names(chart.columns, middles, _PRESENCE_ROOM, y)]
    for at, (name, inner, columns) in enumerate(chart.rows):
        band = f'y="{_LINE + at * _THIN_ROW + 2}" height="{_THIN_BAR}"'
        shapes.append(f'<rect width="100%" {band} style="fill:var(--track)"/>')
        for _, run in itertools.groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
            first, *_, last = [column for _, column in run] * 2
            tip = f"{name}: {' to '.join(dict.fromkeys([chart.columns[first], chart.columns[last]]))}"
            x, width = _percent(first / count), _percent((last - first + 1) / count)
            shapes.append(f'<rect x="{x}" width="{width}" {band} {_paint("sky" if inner else "blue", tip)}</rect>')
    names = [(name, "muted" if inner else "outer") for name, inner, _ in chart.rows]
    return _beside_names(names, _THIN_ROW, _LINE, _svg(shapes, bottom + _LINE), 26)


def _ends(chart: Bars) -> list[int]:
    return [sum(series.counts[at] for series in chart.series) for at in range(len(chart.categories))]


def _pieces(chart: Bars) -> list[tuple[int, int, int, str]]:
    """Which bar, from where, how long, and how painted. The smallest come last, so that nothing covers them."""
    pieces = []
    for at, category in enumerate(chart.categories):
        start = 0
        for name, colour, counts in chart.series:
            if counts[at]:
                tip = f"{', '.join(filter(None, [category, name]))}: {counts[at]:,}"
                pieces.append((at, start, counts[at], _paint(colour, tip)))
                start += counts[at]
    return sorted(pieces, key=lambda piece: -piece[2])


def _paint(colour: str, tip: str) -> str:
    """The outline keeps one failure among thousands of firings visible."""
    return f'style="fill:var(--{colour});stroke:var(--{colour})"><title>{escape(unmarked(tip))}</title>'


def _ticks(most: int) -> range:
    """Up to five steps of 1, 2 or 5 times a power of ten."""
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return range(0, most + 1, next(step for step in steps if most // step <= 5))


def _column_names(names: Sequence[str], middles: Sequence[float], rooms: Mapping[str, float], y: int) -> Iterator[str]:
    """For each width: the first, the last, and as many between them as fit without touching."""
    last = len(names) - 1
    for size, room in rooms.items():
        step = math.ceil(len(names) * (_LETTER * max(map(len, names)) + 4) / room)
        gaps = last // step
        for at in sorted({round(last * number / gaps) for number in range(gaps + 1)} if gaps else {last}):
            yield _text(names[at], _percent(middles[at]), y, f"middle muted {size}")


def _beside_names(names: Sequence[tuple[str, str]], row: int, above: int, svg: str, beyond: int) -> str:
    """The browser gives the names the width that they need, and cuts those that are too long."""
    items = "".join(
        f'<li class="{kind}" title="{text}"><bdi>{text}</bdi></li>'
        for text, kind in ((escape(unmarked(name)), kind) for name, kind in names)
    )
    column = f'<ul style="line-height:{row}px;padding-top:{above}px">{items}</ul>'
    return f'<div class="plot named" style="padding-right:{beyond}px">{column}{svg}</div>'


def _svg(shapes: Sequence[str], height: int) -> str:
    return "\n".join([f'<svg height="{height}">', *filter(None, shapes), "</svg>"])


def _text(text: str, x: str, y: int, classes: str) -> str:
    return text and f'<text x="{x}" y="{y}" class="{classes}">{escape(text)}</text>'


def _percent(fraction: float) -> str:
    return f"{round(100 * fraction, 3):g}%"


def _short(count: int) -> str:
    for size, letter in ((10**15, "P"), (10**12, "T"), (10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size:
            return f"{count / size:g}{letter}"
    return str(count)
