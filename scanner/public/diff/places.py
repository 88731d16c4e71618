"""The places in a scan at which words are counted, each with the total that its shares are shares of."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from scanner.grammars import ABSENT
from scanner.public.figures import dig, records_of

Kind = Literal[
    "type", "subtype", "key", "value", "capture key", "model", "tool", "denial cause", "hook outcome", "mode", "sandbox"
]

# The other kinds tell how a harness was used, not what it writes.
FORMAT_KINDS: frozenset[Kind] = frozenset({"type", "subtype", "key", "value", "capture key"})
# Under which calls ran, each with its field of the vocabulary. A scan may not record them.
_SETTINGS: dict[Kind, str] = {"mode": "permission_mode", "sandbox": "sandbox"}

Address = tuple[Kind, tuple[str, ...]]  # the kind of word, and the words that it stands under


class Place(NamedTuple):
    path: str
    field: str  # of the vocabulary; empty where the words are the scanner's own
    counts: dict[str, int]
    total: int
    versions: dict[str, dict[str, int]]  # word -> version -> count


def places(harness: dict[str, Any]) -> dict[Address, Place]:
    """From the outside in: a type comes before its subtypes, and a subtype before its keys."""
    return dict(_places(harness))


def owner(address: Address) -> tuple[Address, str] | None:
    """The place and the word that a place lies under."""
    kind, under = address
    if kind == "key" and under[1] != ABSENT:
        return ("subtype", under[:1]), under[1]
    return (("type", ()), under[0]) if kind in ("key", "subtype") else None


def _places(harness: dict[str, Any]) -> Iterator[tuple[Address, Place]]:
    def place(field: str, *path: str, total: int | None = None) -> Place:
        counts = dig(harness, *path)
        whole = sum(counts.values()) if total is None else total
        return Place(".".join(path), field, counts, whole, dig(harness["by_version"], *path))

    yield ("type", ()), place("type", "types")
    for kind in harness["subtypes"]:
        yield ("subtype", (kind,)), place("subtype", "subtypes", kind)
    for kind, subtypes in harness["keys"].items():
        for subtype in subtypes:
            yield (
                ("key", (kind, subtype)),
                place("key", "keys", kind, subtype, total=records_of(harness, kind, subtype)),
            )
    for field in harness["values"]:
        yield ("model", ()) if field == "model" else ("value", (field,)), place(field, "values", field)
    for event, counts in dig(harness, "captures", "by_event").items():
        path = ("captures", "by_event", event, "keys")
        yield ("capture key", (event,)), place("capture_key", *path, total=counts["fired"])
    calls = {tool: counts["calls"] for tool, counts in harness["tools"]["by_tool"].items() if counts["calls"]}
    yield ("tool", ()), Place("tools.by_tool", "tool", calls, sum(calls.values()), {})
    yield ("denial cause", ()), place("", "denials", "by_cause")
    for setting, field in _SETTINGS.items():
        if harness["tools"].get(f"by_{setting}") is not None:
            yield (setting, ()), place(field, "tools", f"by_{setting}")
    for event in harness["hooks"]["by_event"]:
        yield ("hook outcome", (event,)), place("", "hooks", "by_event", event)
