"""Put a diff in words."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from scanner.grammars import ABSENT, OTHER
from scanner.public.diff.changes import Change, Diff, HarnessDiff, Share
from scanner.public.figures import in_order, percent, releases
from scanner.public.summary import NAMES, counted

MOST_SHOWN = 10  # of a listing that is not drift


class Listing(NamedTuple):
    title: str
    drift: bool
    rows: list[tuple[str, str, str, str]]  # kind, name, figures, versions
    left_out: int


# (title, causes, events)
_LISTINGS = (
    ("Appeared", {"format"}, {"appeared"}),
    ("Vanished", {"format"}, {"vanished"}),
    (f"More {OTHER}; `scan unknown` names the words", {"format"}, {"grew"}),
    (f"Not drift: named by one vocabulary, {OTHER} to the other", {"vocabulary"}, {"appeared", "vanished", "grew"}),
    ("Not drift: may be too rare to name in the other scan", {"rounding"}, {"appeared", "vanished"}),
    ("Not drift: tools, models and modes in use", {"use"}, {"appeared", "vanished", "grew"}),
    ("Not drift: shifts in shares", {"use"}, {"shifted"}),
)


def verdict(diff: Diff) -> str:
    if not diff.harnesses:
        return "The scans have no harness in common, so there is nothing to compare."
    changes = [change for harness in diff.harnesses.values() for change in harness.changes]
    if not diff.drift:
        return "No format drift." if changes else "No format drift, and no other change."
    events = [change.event for change in changes if change.cause == "format"]
    parts = [
        f"{counted(count, 'word')} {event}" for event in ("appeared", "vanished") if (count := events.count(event))
    ]
    parts += [f"{OTHER} grew in {counted(count, 'place')}" for count in [events.count("grew")] if count]
    return f"Format drift: {', '.join(parts)}."


def heading(name: str, harness: HarnessDiff) -> str:
    old, new = (releases(versions) or "no version" for versions in (harness.old_versions, harness.new_versions))
    return f"{NAMES[name]}: OLD has {old}, NEW has {new}"


def listings(harness: HarnessDiff, *, everything: bool) -> Iterator[Listing]:
    """No drift is ever left out."""
    for title, causes, events in _LISTINGS:
        changes = [change for change in harness.changes if change.cause in causes and change.event in events]
        drift = causes == {"format"}
        if not drift:
            changes.sort(key=lambda change: -abs(change.new.ratio - change.old.ratio))
        elif not everything and events != {"grew"}:
            changes = _gathered(changes)
        shown = changes if drift or everything else changes[:MOST_SHOWN]
        if shown:
            yield Listing(title, drift, [_row(change, drift) for change in shown], len(changes) - len(shown))


def _gathered(changes: list[Change]) -> list[Change]:
    """A key that came to several subtypes of one type, or left them, is one row."""
    groups: dict[object, list[Change]] = {}
    for position, change in enumerate(changes):
        groups.setdefault((change.under[0], change.word) if change.kind == "key" else position, []).append(change)
    return [group[0] if len(group) == 1 else _together(group) for group in groups.values()]


def _together(group: list[Change]) -> Change:
    return replace(
        group[0],
        under=(group[0].under[0], f"({len(group)} subtypes)"),
        old=Share(sum(change.old.count for change in group), 0),
        new=Share(sum(change.new.count for change in group), 0),
        versions=in_order(version for change in group for version in change.versions),
    )


def _row(change: Change, drift: bool) -> tuple[str, str, str, str]:
    under = "/".join(word for word in change.under if word != ABSENT)
    joint = {"subtype": "/", "value": " = "}.get(change.kind, " ")
    name = f"{under}{joint}{change.word}" if under else change.word
    if change.event in ("grew", "shifted"):
        figures = " -> ".join(percent(share.count, share.of) or "none" for share in (change.old, change.new))
    elif drift:
        figures = f"{change.old.count + change.new.count:,}"
    else:
        figures = f"{change.old.count:,} -> {change.new.count:,}"
    return change.kind, name, figures, "" if change.event == "shifted" else releases(change.versions)
