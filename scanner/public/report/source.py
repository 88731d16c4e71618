"""A part of the scan, and the tables that can be made of it. Populations come from the model, never from here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from scanner.public import model, nodes
from scanner.public.coarse import FEW, SMALL, rounded
from scanner.public.figures import percent
from scanner.public.model import RARE
from scanner.public.report.blocks import Table, code
from scanner.public.summary import counted
from scanner.rows import Cause, Evidence, Next, Outcome

# The tree of nodes has literals in alphabetical order, and these have an order that means something.
_ORDERS = {
    frozenset(words): words for words in map(get_args, (Cause, Evidence, Next, Outcome, model.Milliseconds, model.Few))
}


@dataclass(frozen=True)
class Source:
    """A place in a complete scan. `source / "denials" / "by_cause"` goes further in."""

    value: Any
    node: nodes.Node
    coarse: bool
    path: str = ""
    population: str = ""

    def __truediv__(self, key: str) -> "Source":
        assert not isinstance(self.node, nodes.Leaf)
        node = self.node.fields[key] if isinstance(self.node, nodes.Group) else self.node.value
        value = self.value.get(key, 0 if isinstance(node, nodes.Leaf) else {})
        population = getattr(node, "population", "") or self.population
        return Source(value, node, self.coarse, f"{self.path}.{key}".lstrip("."), population)

    def number(self, count: int | None) -> str:
        if count is None:
            return "not recorded"
        return f"1 to {SMALL - 1}" if self.coarse and count == FEW else f"{count:,}"

    def total(self, counts: Iterable[int]) -> str:
        """A sum, which claims no more than its rounded parts allow."""
        parts = [count for count in counts if count]
        if not self.coarse or not parts:
            return f"{sum(parts):,}"
        if set(parts) == {FEW}:
            return f"{len(parts)} to {len(parts) * (SMALL - 1)}"
        return f"about {rounded(sum(parts)) if len(parts) > 1 else parts[0]:,}"

    def amount(self, noun: str, *counts: int) -> str:
        return f"{self.total(counts)} {noun}s" if self.coarse else counted(sum(counts), noun)

    def counting(self, counts: Iterable[int]) -> str:
        """The population, and its size if that is known."""
        return self.population if self.coarse else f"{self.population} ({sum(counts):,} in all)"

    def share(self, part: int, whole: int) -> str:
        if not self.coarse or not whole:
            return percent(part, whole)
        if part == FEW:
            return ""
        share = min(100, round(100 * part / whole))
        return f"about {share}%" if share else "under 1%"

    def words(self) -> list[str]:
        """The keys of a table: in the model's order if it has one, else by name for months, else the largest first."""
        assert isinstance(self.node, nodes.Breakdown)
        if order := _ORDERS.get(frozenset(self.node.words)):
            return [word for word in order if word in self.value]
        if self.node.words == "month":
            return sorted(self.value)
        sizes = {word: _size(row, self.node) for word, row in self.value.items()}
        return sorted(sizes, key=lambda word: (-sizes[word], word))

    def transposed(self) -> "Source":
        """A table of tables, by its inner key first."""
        assert isinstance(self.node, nodes.Breakdown) and isinstance(self.node.value, nodes.Breakdown)
        value: dict[str, dict[str, int]] = {}
        for outer, row in self.value.items():
            for inner, count in row.items():
                value.setdefault(inner, {})[outer] = count
        node = nodes.Breakdown(self.node.value.words, nodes.Breakdown(self.node.words, self.node.value.value))
        return Source(value, node, self.coarse, self.path, self.population)

    def figures(self, title: str, population: str, names: Sequence[str] = ()) -> Table:
        """The single counts of a group, each with what it counts."""
        assert isinstance(self.node, nodes.Group)
        leaves = [(name, self / name) for name in names or self.node.fields]
        rows = [[code(name), self.number(leaf.value), leaf.population] for name, leaf in leaves]
        return Table(title, population, [self.path], ["Figure", "Count", "What it counts"], rows, "lrl")

    def counts(self, title: str, heading: str, unit: str, words: Sequence[str] = ()) -> Table:
        """A table of counts, each with its share of their sum."""
        whole = sum(self.value.values())
        cells = [(word, self.value[word]) for word in words or self.words()]
        rows = [[code(word), self.number(count), self.share(count, whole)] for word, count in cells]
        return Table(title, self.counting(self.value.values()), [self.path], [heading, unit, "Share"], rows, "lrr")

    def crossed(self, title: str, heading: str) -> Table:
        """A table of tables, with a column for each inner key. Rounded counts are not added up."""
        columns, rows = self.transposed().words(), []
        for word in self.words():
            row = self.value[word]
            maybe_folded = self.value.get(RARE, {}).keys() - row.keys()
            cells = [f"0 to {SMALL - 1}" if key in maybe_folded else self.number(row.get(key, 0)) for key in columns]
            rows.append([code(word), *cells, *[self.total(row.values())] * (not self.coarse)])
        header = [heading, *map(code, columns), *["Sum"] * (not self.coarse)]
        population = self.counting(count for row in self.value.values() for count in row.values())
        return Table(title, population, [self.path], header, rows, "l".ljust(len(header), "r"))

    def grouped(self, title: str, heading: str, population: str, names: Sequence[str]) -> Table:
        """A table of groups, with a column for each of these figures."""
        rows = [[code(word), *(self.number(self.value[word][name]) for name in names)] for word in self.words()]
        note = " ".join(f"{code(name)}: {(self / '' / name).population}." for name in names)
        return Table(title, population, [self.path], [heading, *map(code, names)], rows, "l" + "r" * len(names), note)


def _size(row: Any, table: nodes.Breakdown) -> int:
    if isinstance(table.value, nodes.Group):
        return int(row[next(iter(table.value.fields))])
    return sum(row.values()) if isinstance(row, dict) else int(row)
