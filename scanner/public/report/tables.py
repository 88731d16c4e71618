"""The shapes of table that a report has. Each says where the JSON holds its numbers, and under which keys."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from scanner.public.coarse import SMALL
from scanner.public.figures import in_order, release
from scanner.public.model import RARE
from scanner.public.report.blocks import Bars, ReportTable, Series, code
from scanner.public.report.plain import Term, Terms, name_of
from scanner.public.report.source import NOT_RECORDED, Source

MAYBE_RARE = f"0 to {SMALL - 1}"
NO_TERMS: Terms = {}


class Axis(NamedTuple):
    """The rows of a table: their heading, and the plain names of their words."""

    heading: str
    terms: Terms = NO_TERMS


class Figure(NamedTuple):
    name: str
    path: str  # as Source.counts takes it
    of: str = ""  # it is shown as a share of this
    needs: str = ""  # where this is null, the log cannot show the figure either

    def shown(self, source: Source) -> str:
        counts = None if self.needs and source.counts(self.needs) is None else source.counts(self.path)
        if self.of and counts is not None:
            return source.share(sum(counts), source.sum(self.of)) or "-"
        return source.number(counts[0]) if counts and len(counts) == 1 else source.total(counts)


def figures(title: str, about: str, columns: Mapping[str, Source], shown: Sequence[Figure]) -> ReportTable:
    """A row for each figure, and a column for each harness or scan."""
    rows = [[figure.name, *(figure.shown(source) for source in columns.values())] for figure in shown]
    places = " and ".join(map(code, dict.fromkeys(source.path for source in columns.values())))
    paths = ", ".join(" of ".join(map(code, filter(None, (figure.path, figure.of)))) for figure in shown)
    return ReportTable(title, about, f"under {places}, row by row: {paths}", ["", *columns], rows, _sides(len(columns)))


def shares(source: Source, title: str, about: str, axis: Axis, unit: str) -> ReportTable:
    """A row for each word, with its count and its share of their sum."""
    words, whole = source.words(axis.terms), source.sum()
    rows = [
        [name_of(word, axis.terms), source.number(source.value[word]), source.share(source.value[word], whole)]
        for word in words
    ]
    header, keys = [axis.heading, unit, "Share"], _keys(source, (words, axis.terms))
    return ReportTable(title, _sized(about, source), keys, header, rows, "lrr", meanings(words, axis.terms))


def by_version(source: Source, title: str, about: str, unit: str) -> ReportTable:
    oldest_first = {version: Term(code(release(version))) for version in in_order(source.value)}
    return shares(source, title, about, Axis("Version", oldest_first), unit)


def crossed(
    source: Source, title: str, about: str, axis: Axis, across: Terms = NO_TERMS, *, zeros: bool = False
) -> ReportTable:
    """A breakdown of breakdowns, with a column for each inner word. Rounded counts are not added up.

    With `zeros`, each of `across` has a column even if it was never seen.
    """
    words, inner = source.words(axis.terms), list(across) if zeros else source.transposed().words(across)
    summed = not source.coarse and len(inner) > 1
    rows = [
        [
            name_of(word, axis.terms),
            *(cell(source, word, key) for key in inner),
            *[f"{(source / word).sum():,}"] * summed,
        ]
        for word in words
    ]
    header = [axis.heading, *(name_of(key, across) for key in inner), *["All"] * summed]
    keys = _keys(source, (words, axis.terms), (inner, across))
    return ReportTable(title, _sized(about, source), keys, header, rows, _sides(len(header) - 1))


def cell(source: Source, word: str, key: str) -> str:
    """In a coarse scan, what a row lacks may be among the rare."""
    row = source.value.get(word, {})
    maybe_rare = key not in row and (RARE in row or key in source.value.get(RARE, {}))
    return MAYBE_RARE if maybe_rare else source.number(row.get(key, 0))


def grouped(source: Source, title: str, about: str, heading: str, columns: Mapping[str, str]) -> ReportTable:
    """A breakdown of groups. `columns` has the heading of each of their fields that is shown."""
    rows = [[code(word), *(source.number((source / word / key).value) for key in columns)] for word in source.words()]
    keys = f"{code(source.path)}, column by column: {', '.join(map(code, columns))}"
    return ReportTable(title, about, keys, [heading, *columns.values()], rows, _sides(len(columns)))


def beside(title: str, about: str, axis: Axis, columns: Mapping[str, Source], inner: str = "") -> ReportTable:
    """One breakdown in several places, with a column for each. `inner` is the path of the count within a row."""
    sizes: dict[str, int] = {}
    for source in columns.values():
        for word in source.words():
            sizes[word] = sizes.get(word, 0) + (source / word).sum(inner)
    known = [word for word in axis.terms if word in sizes]
    words = [word for word in known + sorted(sizes.keys() - known, key=lambda w: (-sizes[w], w)) if sizes[word]]

    def shown(source: Source, word: str) -> str:
        if source.value is None:
            return NOT_RECORDED
        if word not in source.value:
            return MAYBE_RARE if RARE in source.value else "0"
        return Figure("", inner).shown(source / word)

    rows = [[name_of(word, axis.terms), *(shown(source, word) for source in columns.values())] for word in words]
    paths = ", ".join(
        code(f"{path}.*.{inner}" if inner else path) for path in dict.fromkeys(s.path for s in columns.values())
    )
    keys = paths + _renamed((words, axis.terms))
    return ReportTable(
        title, about, keys, [axis.heading, *columns], rows, _sides(len(columns)), meanings(words, axis.terms)
    )


def stacked(
    bars: Mapping[str, Source], terms: Terms, unit: str, direction: Literal["across", "up"] = "across"
) -> Bars | None:
    """A bar for each of these breakdowns, with a colour for each word."""
    seen = {word for source in bars.values() for word in source.words()}
    words = [word for word in terms if word in seen] + sorted(seen - terms.keys())
    series = [
        Series(name_of(word, terms), terms.get(word, Term("")).colour, [(bar / word).sum() for bar in bars.values()])
        for word in words
    ]
    totals = [bar.total(bar.counts()) for bar in bars.values()]
    return Bars(list(bars), series, totals, unit, direction) if series else None


def one_bar_each(source: Source, words: Iterable[str], terms: Terms, unit: str, colour: str = "") -> Bars | None:
    """Without a `colour`, each word has its own. Counts that are all "1 to 9" have no lengths to compare."""
    counts = {word: (source / word).sum() for word in words}
    if source.coarse and max(counts.values(), default=0) < SMALL:
        return None
    colours = {word: colour or terms.get(word, Term("")).colour for word in counts}
    series = [
        Series("", paint, [count * (colours[word] == paint) for word, count in counts.items()])
        for paint in dict.fromkeys(colours.values())
    ]
    return Bars([name_of(word, terms) for word in counts], series, list(map(source.number, counts.values())), unit)


def meanings(words: Iterable[str], terms: Terms) -> str:
    explained = ((name_of(word, terms), terms[word].meaning) for word in words if word in terms)
    return " ".join(f"{name[0].upper()}{name[1:]}: {meaning}." for name, meaning in explained if meaning)


def _sides(numbers: int) -> str:
    return "l" + "r" * numbers


def _sized(about: str, source: Source) -> str:
    """With the denominator, unless it would be a sum of rounded counts."""
    return about if source.coarse else f"{about} In all: {source.sum():,}.".lstrip()


def _keys(source: Source, *axes: tuple[Sequence[str], Terms]) -> str:
    return code(source.path) + _renamed(*axes)


def _renamed(*axes: tuple[Sequence[str], Terms]) -> str:
    """The keys that a reader could not tell from their plain names."""
    pairs = [
        f"{code(word)} = {name}"
        for words, terms in axes
        for word in words
        if not word[0].isdigit() and word.replace("-", " ") not in (name := name_of(word, terms)).replace("-", " ")
    ]
    return f" ({', '.join(pairs)})" if pairs else ""
