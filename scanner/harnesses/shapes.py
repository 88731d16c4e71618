"""Fold the keys and enum values of an object into a shape, once for each outline that occurs."""

from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any, Generic, TypeVar

import msgspec

from scanner.grammars import OTHER
from scanner.reading.decoding import Record, load
from scanner.schema.facts import Catalogue, Role, Shape, Word
from scanner.vocabulary import Words

T = TypeVar("T")

CACHE_ENTRIES = 50_000
CACHE_KEY_BYTES = 2048


class Folder:
    """Turns a record's words into facts, and gives their numbers. This is the only way from the one to the other."""

    def __init__(self, words: Words, catalogue: Catalogue, keep_unknown: bool) -> None:
        self.words = words
        self._number = catalogue.number
        self._keep_unknown = keep_unknown

    def word(self, field: str, value: object) -> int:
        return self._number(Word(field, self.words.fold(field, value)))

    def shape(self, found: Iterable[tuple[str, object]], role: Role | None = None) -> int:
        """From (field, value) pairs."""
        single: dict[str, str | None] = {"type": None, "subtype": None}
        keys, values, unknown = set(), [], set()
        for field, value in found:
            word = self.words.fold(field, value)
            if field == "key":
                keys.add(word)
            elif field in single:
                single[field] = word
            elif field != "hook_event":  # events are counted by firing, not by record
                values.append((field, word))
            if word == OTHER:
                unknown.add((field, value[:100].encode(errors="replace").decode() if isinstance(value, str) else ""))
        kept = tuple(sorted(unknown)) if self._keep_unknown else ()
        return self._number(
            Shape(
                single["type"], single["subtype"], tuple(sorted(keys)), tuple(sorted(values)), role, bool(unknown), kept
            )
        )


class Outline(msgspec.Struct, frozen=True):
    """What is the same in all objects with these keys and these enum values."""

    found: tuple[tuple[str, object], ...]  # (field, value) pairs, not yet folded
    known: dict[str, Any]  # the values that the parser asked for
    shape: int


class Outliner(Generic[T]):
    """Outlines the objects that stand at one place of a record: its top level, `attachment.`, `payload.`.

    Keys are listed one level deep, and values are read only at the vocabulary's paths. Nothing else is entered,
    so a free-form object never is. `plan` turns an outline into whatever the parser wants to work out only once.
    """

    def __init__(
        self,
        folder: Folder,
        prefix: str,
        plan: Callable[[Outline, Record], T],
        wanted: Iterable[str] = (),
        skip: Iterable[str] = (),
        role: Callable[[dict[str, Any]], Role | None] = lambda _: None,
    ) -> None:
        self._folder = folder
        self._prefix = prefix
        self._plan = plan
        self._role = role
        self._paths = [
            (field, steps)
            for field, paths in folder.words.paths.items()
            for path in paths
            if path.startswith(prefix) and (steps := path.removeprefix(prefix).split("."))[0] not in skip
        ]
        self.read = {steps[0] for _, steps in self._paths} | set(wanted)  # the keys whose values are in an outline
        self._layouts: dict[tuple[str, ...], tuple[Callable[[Record], Any], dict[bytes, T]]] = {}
        self._entries = 0

    def outline(self, record: Record) -> T:
        keys = tuple(record)
        try:
            pick, outlines = self._layouts[keys]
            return outlines[b"\0".join(pick(record))]
        except KeyError:
            return self._learn(keys, record)

    def _learn(self, keys: tuple[str, ...], record: Record) -> T:
        read = [key for key in keys if key in self.read]
        known = {key: load(record[key]) for key in read}
        found: list[tuple[str, object]] = [("key", self._prefix + key) for key in keys]
        found += [(field, value) for field, steps in self._paths for value in _values_at(known, steps)]
        shape = self._folder.shape(found, self._role(known))
        outline = self._plan(Outline(tuple(found), known, shape), record)

        self._entries += 1
        if self._entries > CACHE_ENTRIES:
            self._layouts, self._entries = {}, 0
        pick = itemgetter(*read * (2 if len(read) == 1 else 1)) if read else lambda _: ()  # always a tuple
        signature = b"\0".join(pick(record))
        if len(signature) + sum(map(len, keys)) <= CACHE_KEY_BYTES:
            self._layouts.setdefault(keys, (pick, {}))[1][signature] = outline
        return outline


def _values_at(value: Any, steps: list[str]) -> Iterator[object]:
    """In a path, a last step `*` stands for the name of a variant: a string, or an object's only key."""
    if not steps:
        yield value
    elif steps == ["*"]:
        yield next(iter(value)) if isinstance(value, dict) and len(value) == 1 else value
    elif isinstance(value, dict) and steps[0] in value:
        yield from _values_at(value[steps[0]], steps[1:])
