"""Decode JSON strictly, which is fast, and leniently when that fails."""

import json
import math
from collections.abc import Callable
from types import UnionType
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import inspect

T = TypeVar("T")

# An object whose values are still JSON text, so that nobody pays for the values that nobody reads.
Record = dict[str, msgspec.Raw]
strict_record = msgspec.json.Decoder(Record).decode

# What a string field holds when the record had another JSON type there. It is a word of no vocabulary.
MISMATCH = "\0mismatch"

_MAX_DIGITS = 100


def _float(text: str) -> float:
    number = float(text) if len(text) < _MAX_DIGITS else math.inf
    return number if math.isfinite(number) else 1e308


lenient = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: 1e308,
    parse_float=_float,
    parse_int=lambda text: int(text) if len(text) < _MAX_DIGITS else 1e308,
)


def encode(value: object) -> bytes:
    """JSON that the strict decoder accepts: lone surrogates become question marks."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")


def load(raw: msgspec.Raw) -> Any:
    """Any value of a record as plain Python."""
    try:
        return msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        try:
            return lenient.decode(bytes(raw).decode("utf-8", "replace"))
        except (ValueError, RecursionError):
            return MISMATCH


class Typed(Generic[T]):
    """Decodes a value into a type. A part that does not fit costs only that part, never the record.

    Every field of the Structs involved needs a default.
    """

    def __init__(self, kind: type[T] | UnionType) -> None:
        self._kind = kind
        self._strict: Callable[[Any], T] = msgspec.json.Decoder(kind).decode

    def decode(self, raw: msgspec.Raw) -> T:
        try:
            return self._strict(raw)
        except (ValueError, RecursionError):
            info = inspect.type_info(self._kind)
            try:
                return self._strict(encode(_conform(load(raw), info)))
            except (ValueError, RecursionError):
                return self._strict(encode(_conform(MISMATCH, info)))


def _conform(value: Any, kind: inspect.Type) -> Any:
    """The value, with whatever does not fit the type replaced by a neutral value that does."""
    options = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
    for option in options:
        match option, value:
            case inspect.StructType(fields=fields), dict():
                return {f.encode_name: _conform(value[f.encode_name], f.type) for f in fields if f.encode_name in value}
            case inspect.ListType(item_type=item), list():
                return [_conform(element, item) for element in value]
            case (
                (inspect.RawType(), _)
                | (inspect.DictType(), dict())
                | (inspect.StrType(), str())
                | (inspect.BoolType(), bool())
                | (inspect.NoneType(), None)
            ):
                return value
            case inspect.IntType(ge=low, le=high), int() | float() if not isinstance(value, bool):
                if (low is None or low <= value) and (high is None or value <= high):
                    return int(value)
    neutral: dict[type, object] = {
        inspect.StrType: MISMATCH,
        inspect.NoneType: None,
        inspect.StructType: {},
        inspect.DictType: {},
        inspect.ListType: [],
        inspect.BoolType: False,
        inspect.IntType: 0,
    }
    present = {type(option) for option in options}
    return next(fallback for option, fallback in neutral.items() if option in present)


def text_of(raw: msgspec.Raw) -> list[str]:
    """The texts of a value that is a string or a list of text blocks."""
    value = load(raw)
    if isinstance(value, str):
        return [value]
    blocks = value if isinstance(value, list) else ()
    return [block["text"] for block in blocks if isinstance(block, dict) and isinstance(block.get("text"), str)]
