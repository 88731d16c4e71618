"""Find what changed between two scans, and whether the data or only the vocabulary is the cause."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from scanner.grammars import MARKERS, OTHER
from scanner.public.coarse import SMALL, coarsen
from scanner.public.diff.places import FORMAT_KINDS, Address, Kind, Place, owner, places
from scanner.public.figures import complete, dig, in_order, unrecorded
from scanner.public.gate import Document
from scanner.public.model import RARE
from scanner.public.summary import NAMES
from scanner.vocabulary import Vocabulary

GROWTH = 1.25  # <other> grew if its share is this many times what it was
COARSE_GROWTH = 2.5  # rounding a count and its total can double a share
SHIFT = 0.05  # a share shifted if it moved by this much,
SHIFT_FLOOR = 50  # and each scan has this many things to take shares of

Event = Literal["appeared", "vanished", "grew", "shifted"]
# `format` is drift. `use`: tools, models and shares. `vocabulary`, `rounding`: the other scan may hold it unnamed.
Cause = Literal["format", "use", "vocabulary", "rounding"]


class Share(Struct, frozen=True):
    count: int
    of: int

    @property
    def ratio(self) -> float:
        return min(1.0, self.count / self.of) if self.of else 0.0


class Change(Struct, frozen=True):
    event: Event
    cause: Cause
    kind: Kind
    under: tuple[str, ...]
    word: str
    path: str
    old: Share
    new: Share
    versions: list[str]  # in which NEW has the word; OLD, if it vanished


class HarnessDiff(Struct, frozen=True):
    old_versions: list[str]
    new_versions: list[str]
    changes: list[Change]


class Diff(Struct, frozen=True):
    drift: bool
    notes: list[str]
    harnesses: dict[str, HarnessDiff]  # those that both scans have records of


def compare(old: Document, new: Document, vocabulary: Vocabulary, *, ignore_vanished: bool = False) -> Diff:
    """Both scans have passed the gate, and every string in the result is one of theirs or is written here."""
    old, new = complete(old), complete(new)
    notes = [*_notes(old, new), *["Words that vanished are left out."] * ignore_vanished]
    if old["options"]["coarse"] or new["options"]["coarse"]:
        old, new = coarsen(old), coarsen(new)
    harnesses = {}
    for name in sorted(_found(old) & _found(new)):
        before, after = _Compared(old, name, vocabulary), _Compared(new, name, vocabulary)
        changes = [change for change in _changes(before, after) if not (ignore_vanished and change.event == "vanished")]
        harnesses[name] = HarnessDiff(before.versions, after.versions, changes)
    drift = any(change.cause == "format" for harness in harnesses.values() for change in harness.changes)
    return Diff(drift, notes, harnesses)


def _found(scan: Document) -> set[str]:
    return {name for name, harness in scan["harnesses"].items() if harness["records"] or harness["types"]}


def _notes(old: Document, new: Document) -> Iterator[str]:
    for label, one, other in (("OLD", old, new), ("NEW", new, old)):
        for name in sorted(_found(one) - _found(other)):
            yield f"Only {label} has {NAMES[name]} records, so they are not compared."
        for name in sorted(_found(one) & _found(other)):
            if paths := unrecorded(one["harnesses"][name], other["harnesses"][name]):
                yield f"Not recorded in {label} for {NAMES[name]}, and so not compared: {', '.join(paths)}."
    if old["vocabulary"] != new["vocabulary"]:
        yield f"The vocabulary changed, from {_described(old['vocabulary'])} to {_described(new['vocabulary'])}."
    if old["options"]["coarse"] != new["options"]["coarse"]:
        yield "One scan is coarse, so the other was made coarse too. Counts are rounded, and 5 stands for 1 to 9."
    elif old["options"]["coarse"]:
        yield "The scans are coarse: counts are rounded, and 5 stands for 1 to 9."
    if old["options"]["keep_copies"] != new["options"]["keep_copies"]:
        yield "Only one scan counts copied history, so words are compared and shares are not."


def _described(used: dict[str, Any]) -> str:
    extra = f" with {used['extra_words']:,} extra word{'s' * (used['extra_words'] > 1)}" if used["extra_words"] else ""
    return f"{'several up to ' * used['mixed']}revision {used['revision']}{extra}"


class _Compared:
    """One harness of one scan."""

    def __init__(self, scan: Document, name: str, vocabulary: Vocabulary) -> None:
        self.options, self.used = scan["options"], scan["vocabulary"]
        self.places = places(scan["harnesses"][name])
        self.versions = in_order(scan["harnesses"][name]["versions"])
        self.extra = {(field, word) for harness, field, word in vocabulary.extra if harness == name}

    def at(self, address: Address, like: Place) -> Place:
        return self.places.get(address) or like._replace(counts={}, total=0, versions={})

    def has(self, address: Address, word: str) -> bool:
        return address in self.places and word in self.places[address].counts

    def may_not_know(self, field: str, word: str, other: "_Compared") -> bool:
        """Whether a word that the other scan names may be missing from this one's vocabulary."""
        if self.used["mixed"] or self.used["revision"] < other.used["revision"]:
            return True
        return self.used["extra_words"] < other.used["extra_words"] and (field, word) in self.extra


def _changes(old: _Compared, new: _Compared) -> Iterator[Change]:
    for address, like in (old.places | new.places).items():
        if _comparable(address, old, new):
            yield from _at_place(address, old.at(address, like), new.at(address, like), old, new)


def _comparable(address: Address, old: _Compared, new: _Compared) -> bool:
    """What lies under a type that appeared or vanished is part of that change, and no change of its own."""
    kind, under = address
    same_words = old.used == new.used and not old.used["mixed"]
    if RARE in under or (OTHER in under and not same_words):
        return False
    if kind in ("capture key", "key", "mode", "sandbox"):  # not captured, no such records, or not recorded
        return address in old.places and address in new.places and _owned(address, old, new)
    return _owned(address, old, new)


def _owned(address: Address, old: _Compared, new: _Compared) -> bool:
    above = owner(address)
    return above is None or (old.has(*above) and new.has(*above))


def _at_place(address: Address, before: Place, after: Place, old: _Compared, new: _Compared) -> Iterator[Change]:
    kind, under = address
    data: Cause = "format" if kind in FORMAT_KINDS else "use"
    same_counting = old.options["keep_copies"] == new.options["keep_copies"]
    unnamed_now = 0  # of OLD: things that NEW's vocabulary would have counted as <other>

    def change(event: Event, cause: Cause, word: str) -> Change:
        was, now = (Share(place.counts.get(word, 0), place.total) for place in (before, after))
        versions = in_order(dig((before if event == "vanished" else after).versions, word))
        return Change(event, cause, kind, under, word, after.path, was, now, versions)

    for word in sorted((before.counts.keys() | after.counts.keys()) - {OTHER, RARE}):
        if word not in before.counts and after.field:
            yield change("appeared", _why_unseen(word, after, new, before, old) or data, word)
        elif word not in after.counts and after.field:
            cause = _why_unseen(word, before, old, after, new) or data
            unnamed_now += before.counts[word] if cause == "vocabulary" else 0
            yield change("vanished", cause, word)
        elif same_counting and min(before.total, after.total) >= SHIFT_FLOOR:
            shift = change("shifted", "use", word)
            if round(abs(shift.new.ratio - shift.old.ratio), 9) >= SHIFT:
                yield shift

    growth = change("grew", data, OTHER)
    if _grew(growth.old, growth.new, old.options["coarse"], same_counting):
        fair = Share(growth.old.count + unnamed_now, growth.old.of)
        unread = not before.counts and old.may_not_know(after.field, OTHER, new)
        explained = unread or not _grew(fair, growth.new, old.options["coarse"], same_counting)
        yield change("grew", "vocabulary", OTHER) if explained else growth


def _grew(old: Share, new: Share, coarse: bool, same_counting: bool) -> bool:
    if not old.count or not new.count:
        return new.count > old.count
    excess = new.count - old.ratio * new.of
    factor, least = (COARSE_GROWTH, SMALL) if coarse else (GROWTH, 1)
    return same_counting and new.ratio >= old.ratio * factor > 0 and excess >= least


def _why_unseen(word: str, seen: Place, knowing: _Compared, unseen: Place, other: _Compared) -> Cause | None:
    """Why a scan that does not name a word may hold it all the same. None: it does not hold it."""
    if word not in MARKERS and unseen.counts.get(RARE):
        return "rounding"
    if not other.may_not_know(seen.field, word, knowing):
        return None
    if not unseen.counts:  # a field that the older vocabulary may not have read at all
        return "vocabulary" if seen.path.startswith("values.") and not knowing.extra & {(seen.field, word)} else None
    if word in MARKERS or OTHER not in unseen.counts:
        return None
    # The word is not what was unnamed if the scan that knows it has those same versions, and does not find it there.
    unnamed_in, seen_in = (set(dig(place.versions, key)) for place, key in ((unseen, OTHER), (seen, word)))
    ruled_out = unnamed_in and seen_in and not unnamed_in & seen_in and unnamed_in <= set(knowing.versions)
    return None if ruled_out else "vocabulary"
