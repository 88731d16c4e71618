"""Decode a harness's commonest lines in one pass, and still know every key that they have.

As a `Record`, a line is passed over twice: once to list its keys, and once more for the value that a parser enters.
Here it is decoded into a Struct that refuses other keys. The keys are learned from the input, so a new version's lines
are as quick as an old one's. A line that does not fit is read as a record, with the same result.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import UNSET, Raw

from scanner.harnesses.shapes import CACHE_ENTRIES, CACHE_KEY_BYTES, Outliner
from scanner.reading.decoding import Record, strict_record

L = TypeVar("L", bound=msgspec.Struct)
T = TypeVar("T")

_MOST_KEYS = 96
_RARE = 128  # each field slows every line, so a key that only one line in so many has is not worth one


class _Object(msgspec.Struct, gc=False):
    """Any object. Its values are passed over."""


_WORD = str | bool | None  # no number: as keys of a dict, 1 and true are one
_ANYTHING = str | bool | float | None | _Object | list[Raw]


class Lines(Generic[L, T]):
    """`kind` has the fields that the parser reads. One that a line lacks is UNSET."""

    decode: Callable[[bytes], L]  # raises ValueError or RecursionError
    signature: Callable[[L], Hashable]  # equal only for lines with one outline
    outlines: dict[Hashable, T]  # by signature

    def __init__(self, kind: type[L], outliner: Outliner[T]) -> None:
        self.seen = 0  # lines so far, as the parser counts them
        self._kind, self._outliner = kind, outliner
        self._learned: dict[str, object] = {}  # key -> type
        self._missed: Counter[str] = Counter()
        self._usual: set[str] = set()  # a signature notes how a line's keys differ from these, which is quickest
        self.decode = self._rebuild

    def admit(self, record: Record) -> None:
        """Let lines with this record's keys fit, once they have proved common."""
        if len(self._learned) >= _MOST_KEYS or len(self._missed) > CACHE_ENTRIES:  # common keys will come back
            self._learned, self._missed = {}, Counter()
        for key in record:
            if key in self._learned or key in self._kind.__struct_fields__ or not _is_plain(key):
                continue
            self._missed[key] += 1
            if self._missed[key] * _RARE > self.seen and len(self._learned) < _MOST_KEYS:
                is_word = bytes(record[key])[:1] in b'"tfn'
                self._learned[key] = _ANYTHING if key not in self._outliner.read else _WORD if is_word else Raw
                self._usual, self.decode = self._usual or set(record), self._rebuild

    def learn(self, line: L, text: bytes) -> T:
        """The outline of a line whose signature is new."""
        outline, signature = self._outliner.outline(strict_record(text)), self.signature(line)
        if len(self.outlines) > CACHE_ENTRIES:
            self.outlines = {}
        if len(repr(signature)) <= CACHE_KEY_BYTES:
            self.outlines[signature] = outline
        return outline

    def _rebuild(self, text: bytes) -> L:
        """No key of the input enters the code that is written here: a learned field is named by its number."""
        keys = {f"_{number}": key for number, key in enumerate(self._learned)}
        types = {name: self._learned[key] for name, key in keys.items()}
        fields: list[Any] = [(name, type_, UNSET) for name, type_ in types.items()]
        kind: Any = msgspec.defstruct("Line", fields, bases=(self._kind,), rename=keys, forbid_unknown_fields=True)
        source, values = ["def signature(line):", " odd = 0"], ["odd"]
        for bit, name in enumerate(kind.__struct_fields__):
            key = keys.get(name, name)
            if key in self._outliner.read:
                values.append(f"line.{name} and bytes(line.{name})" if types.get(name) is Raw else f"line.{name}")
            else:
                source.append(f" if line.{name} is {'' if key in self._usual else 'not'} UNSET: odd += {1 << bit}")
        scope: dict[str, Any] = {"UNSET": UNSET}
        exec("\n".join([*source, f" return {', '.join(values)}"]), scope)
        self.decode, self.signature, self.outlines = msgspec.json.Decoder(kind).decode, scope["signature"], {}
        return self.decode(text)


def _is_plain(key: str) -> bool:
    return len(key) < 64 and key.isidentifier()
