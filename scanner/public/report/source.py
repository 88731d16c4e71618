"""A place in a scan, and how its counts are said. A rounded count never claims more than the scan holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from scanner.public import nodes
from scanner.public.coarse import FEW, SMALL, rounded
from scanner.public.figures import complete, percent
from scanner.public.gate import Document
from scanner.public.report.plain import Terms
from scanner.public.summary import counted

NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Source:
    """`source / "denials" / "by_cause"` goes further in. Under a null, everything is None."""

    value: Any
    node: nodes.Node
    coarse: bool
    path: str = ""

    @classmethod
    def of(cls, scan: Document) -> "Source":
        filled = complete(scan)
        return cls(filled, nodes.root(), filled["options"]["coarse"])

    def __truediv__(self, key: str) -> "Source":
        assert not isinstance(self.node, nodes.Leaf)
        node = self.node.fields[key] if isinstance(self.node, nodes.Group) else self.node.value
        value = None if self.value is None else self.value.get(key, 0 if isinstance(node, nodes.Leaf) else {})
        return Source(value, node, self.coarse, f"{self.path}.{key}".lstrip("."))

    def counts(self, pattern: str = "") -> list[int] | None:
        """Every count at or under a dotted path, in which a key may be `*` or `{one,another}`. None: not recorded."""
        places = [self]
        for step in filter(None, pattern.split(".")):
            if any(place.value is None for place in places):
                return None
            keys = step.strip("{}").split(",")
            places = [place / key for place in places for key in (place.value if step == "*" else keys)]
        found = [count for place in places for count in _leaves(place.value)]
        return None if None in found else found

    def sum(self, pattern: str = "") -> int:
        """0 where nothing was recorded: for ordering and for asking whether there is any, never for showing."""
        return sum(self.counts(pattern) or ())

    def number(self, count: int | None) -> str:
        if count is None:
            return NOT_RECORDED
        return f"1 to {SMALL - 1}" if self.coarse and count == FEW else f"{count:,}"

    def total(self, counts: Iterable[int] | None) -> str:
        """A sum, which claims no more than its rounded parts allow."""
        if counts is None:
            return NOT_RECORDED
        parts = [count for count in counts if count]
        if not self.coarse or not parts:
            return f"{sum(parts):,}"
        few = parts.count(FEW)
        if 2 * few * FEW > sum(parts):  # mostly guesses
            rest = sum(parts) - few * FEW
            return f"{'about ' * bool(rest)}{rest + few:,} to {rest + few * (SMALL - 1):,}"
        return f"about {rounded(sum(parts)) if len(parts) > 1 else parts[0]:,}"

    def amount(self, noun: str, pattern: str = "") -> str:
        """As in "3 calls"."""
        counts = self.counts(pattern)
        return f"{self.total(counts)} {noun}s" if self.coarse or counts is None else counted(sum(counts), noun)

    def share(self, part: int, whole: int) -> str:
        """Empty if it cannot be known."""
        if not self.coarse or not whole or not part:
            return percent(part, whole)
        if part < SMALL:
            return ""
        share = min(100, round(100 * part / whole))
        return f"about {share}%" if share else "under 1%"

    def words(self, terms: Terms | None = None) -> list[str]:
        """The keys of a breakdown: those of `terms` in their order, months by name, and others from the largest."""
        if not self.value:
            return []
        assert isinstance(self.node, nodes.Breakdown)
        if self.node.words == "month":
            return sorted(self.value)
        sizes = {word: _size(row, self.node.value) for word, row in self.value.items()}
        known = [word for word in terms or () if word in sizes]
        return known + sorted(sizes.keys() - known, key=lambda word: (-sizes[word], word))

    def transposed(self) -> "Source":
        """A breakdown of breakdowns, by its inner key first."""
        assert isinstance(self.node, nodes.Breakdown) and isinstance(self.node.value, nodes.Breakdown)
        value: dict[str, dict[str, int]] = {}
        for outer, row in self.value.items():
            for inner, count in row.items():
                value.setdefault(inner, {})[outer] = count
        node = nodes.Breakdown(self.node.value.words, nodes.Breakdown(self.node.words, self.node.value.value))
        return replace(self, value=value, node=node)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for item in value.values():
            yield from _leaves(item)
    else:
        yield value


def _size(row: Any, node: nodes.Node) -> int:
    return int(row[next(iter(node.fields))]) if isinstance(node, nodes.Group) else sum(_leaves(row))
