"""Read and add the figures of scans that have passed the gate."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from scanner.errors import ScanError
from scanner.grammars import ABSENT, MARKERS
from scanner.public import model, nodes
from scanner.public.gate import MAX_COUNT, Document


def complete(document: Document) -> Document:
    """A copy with every field that the document left out, and without the rows that count nothing.

    Documents that mean the same are equal once they are complete.
    """
    filled: Document = msgspec.to_builtins(_without_empty_rows(msgspec.convert(document, model.Scan)), order="sorted")
    return filled


def added(left: Any, right: Any) -> Any:
    """The sum of two counts or two nested tables. If either was not recorded, the sum is not known."""
    if left is None or right is None:
        return None
    if isinstance(left, dict):
        return left | {key: added(left[key], item) if key in left else item for key, item in right.items()}
    if left + right > MAX_COUNT:
        raise ScanError("the counts are too large to add up")
    return left + right


def unrecorded(harness: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """The paths that are null in one harness's section and not in another's, without those in rows of a table."""

    def paths(one: Any, two: Any, node: nodes.Node, path: str) -> Iterator[str]:
        if one is None and two is not None:
            yield path.lstrip(".")
        elif one and two and isinstance(node, nodes.Group):
            for name in sorted(one.keys() & two.keys()):
                yield from paths(one[name], two[name], node.fields[name], f"{path}.{name}")

    harnesses = nodes.root().fields["harnesses"]
    assert isinstance(harnesses, nodes.Breakdown)
    return list(paths(harness, other, harnesses.value, ""))


def dig(table: Any, *keys: str) -> Any:
    """The table under these keys, which is empty if one of them is absent or was not recorded."""
    for key in keys:
        table = table.get(key) or {}
    return table


def records_of(harness: dict[str, Any], kind: str, subtype: str) -> int:
    """The records that `keys.<kind>.<subtype>` describes. Those with no subtype at all are filed under <absent>."""
    subtypes = dig(harness["subtypes"], kind)
    if subtype != ABSENT:
        return int(subtypes.get(subtype, 0))
    return max(0, int(harness["types"].get(kind, 0) - sum(subtypes.values()) + subtypes.get(ABSENT, 0)))


def in_order(versions: Iterable[str]) -> list[str]:
    """Versions from the oldest to the newest, without markers."""
    return sorted(set(versions) - MARKERS, key=lambda version: (tuple(map(int, version.split("."))), version))


def span(ordered: list[str]) -> str:
    """The first and the last."""
    return " to ".join(dict.fromkeys(ordered[:1] + ordered[-1:]))


def release(version: str) -> str:
    """As it is shown. A coarse scan has `0` for every version before 1.0."""
    return "0.x" if version == "0" else version


def releases(versions: Iterable[str]) -> str:
    """The oldest and the newest, as they are shown."""
    return span([release(version) for version in in_order(versions)])


def percent(part: int, whole: int) -> str:
    """Never 0% for something, nor 100% for less than everything."""
    if not whole:
        return ""
    if not 0 < part < whole:
        return "100%" if part else "0%"
    share = 100 * part / whole
    return "under 0.1%" if share < 0.1 else "over 99.9%" if share > 99.9 else f"{share:.1f}%"


def _without_empty_rows(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        for name in value.__struct_fields__:
            setattr(value, name, _without_empty_rows(getattr(value, name)))
    elif isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _without_empty_rows(item))}
    return value
