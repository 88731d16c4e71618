"""Blur a scan: drop months and exact versions, pool small rows, and round every count."""

from typing import Any

from scanner.grammars import MARKERS, OTHER
from scanner.public import nodes
from scanner.public.figures import added, complete
from scanner.public.gate import Document
from scanner.public.model import RARE

SMALL = 10  # a row that counts fewer things loses its name
FEW = 5  # stands for every count from 1 to SMALL - 1, so that something is never shown as nothing

# Sets of words whose small rows stay. Findings are read from the first two, and a field's name picks its values' words.
_ALWAYS_NAMED = frozenset({"hook_event", "hasOutput", "field"})
# One record is counted in several rows of these, so their sum is not a number of records.
_OVERLAPPING = frozenset({"key", "capture_key", "field"})


def coarsen(document: Document) -> Document:
    """The coarse form of a scan that has passed the gate. The counts of a coarse scan are not rounded again."""
    scan = complete(document)
    for name in ("input", "harnesses"):
        node = nodes.root().fields[name]
        undated = _undated(scan[name], node)
        scan[name] = undated if scan["options"]["coarse"] else _blurred(undated, node)
    scan["options"]["coarse"] = True
    return complete(scan)


def series_of(version: str) -> str:
    """The part that stays the same for many months. Before 1.0, each release raises the second number."""
    major, *rest = version.split(".")
    return major if major == "0" else f"{major}.{rest[0]}"


def rounded(count: int) -> int:
    """To the nearest ten, and to two significant digits; halves go up."""
    if count < SMALL:
        return FEW if count else 0
    step: int = 10 ** max(1, len(str(count)) - 2)
    return (count + step // 2) // step * step


def _undated(value: Any, node: nodes.Node) -> Any:
    if value is None or isinstance(node, nodes.Leaf):
        return value
    if isinstance(node, nodes.Group):
        return {name: _undated(item, node.fields[name]) for name, item in value.items()}
    if node.words == "month":
        return {}
    rows = {word: _undated(row, node.value) for word, row in value.items()}
    if node.words == "version":
        return _renamed(rows, {version: series_of(version) for version in rows.keys() - MARKERS})
    return rows


def _blurred(value: Any, node: nodes.Node) -> Any:
    """Small rows are pooled from the outside in, and counts are rounded last, so that each is rounded once."""
    if value is None or isinstance(node, nodes.Leaf):
        return value and rounded(value)
    if isinstance(node, nodes.Group):
        return {name: _blurred(item, node.fields[name]) for name, item in value.items()}
    if isinstance(node.words, str) and node.words not in _ALWAYS_NAMED:
        small = (word for word in value.keys() - MARKERS if _size(value[word], node.value) < SMALL)
        value = _renamed(value, dict.fromkeys(small, OTHER if node.words == "version" else RARE))
    return {word: _blurred(row, node.value) for word, row in value.items()}


def _size(row: Any, node: nodes.Node) -> int:
    """How many things a row stands for. In a group that is its first figure: calls or responses, not tokens."""
    if isinstance(node, nodes.Leaf):
        return int(row)
    if isinstance(node, nodes.Group):
        return int(row[next(iter(node.fields))])
    sizes = [_size(inner, node.value) for inner in row.values()]
    return max(sizes, default=0) if node.words in _OVERLAPPING else sum(sizes)


def _renamed(rows: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for word, row in rows.items():
        name = names.get(word, word)
        table[name] = added(table[name], row) if name in table else row
    return table
