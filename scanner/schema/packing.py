"""Turn a parser's rows into cells, many at once. This is where ids are hashed and text is left behind."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw
from xxhash import xxh3_64_intdigest

from scanner.reading.decoding import MISMATCH, load
from scanner.schema.columns import CELLS, UNREADABLE_TIME, Cell
from scanner.schema.layout import Layout, layouts

Digest = Callable[[bytes], int]

# How a value, {0}, becomes a cell whose null is {1}.
_OR_NULL = "({1} if {0} is None else {0})"
_HASHED = "(digest({0}.encode({2})) if {0} and {0} != MISMATCH else {1})"
_CELL: dict[Cell, str] = {
    "count": _OR_NULL,
    "offset": _OR_NULL,
    "fact": "{0} or {1}",
    "time": f"({{1}} if {{0}} is None else {{0}}.timestamp() or {UNREADABLE_TIME})",
    "id": _HASHED,
    "short-id": f"{_HASHED} & 0xFFFFFFFF",
}

Moment = Annotated[datetime, msgspec.Meta(tz=True)]

_UNREADABLE = datetime.fromtimestamp(UNREADABLE_TIME, UTC)
_decode_name = msgspec.json.Decoder(str | None).decode
_decode_time = msgspec.json.Decoder(Moment | None).decode


def digester(key: bytes | None) -> Digest:
    """A function from bytes to 64 bits. A store hashes under its own key."""
    if key is None:
        return xxh3_64_intdigest
    import hashlib

    keyed = hashlib.blake2b(key=key, digest_size=8)

    def digest(data: bytes) -> int:
        state = keyed.copy()
        state.update(data)
        return int.from_bytes(state.digest())

    return digest


def name_of(value: object) -> str | None:
    """The value, if it can be an id or a name."""
    if isinstance(value, Raw):
        try:
            name: str | None = _decode_name(value)
            return name if name and name != MISMATCH else None
        except ValueError:
            value = load(value)
    return value.encode(errors="replace").decode() if value and isinstance(value, str) and value != MISMATCH else None


def time_in(raw: Raw) -> datetime | None:
    """A record's time. Any value but null gives one, if only the time that stands for an unreadable one."""
    try:
        time: datetime | None = _decode_time(raw)
        return time
    except ValueError:
        return _moment(load(raw)) or _UNREADABLE


def seconds_of(value: object) -> float | None:
    """Seconds since 1970, or None if this is no date."""
    moment = _moment(value)
    return moment.timestamp() if moment else None


def _moment(value: object) -> datetime | None:
    """A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    except (TypeError, ValueError):
        return None


class Packer:
    def __init__(self, digest: Digest, private: bool) -> None:
        self._packing = functools.cache(lambda table, errors: _packing(layouts(private)[table], digest, errors))

    def pack(self, table: str, rows: list[Any]) -> bytes:
        try:
            return self._packing(table, "")(rows)
        except UnicodeEncodeError:  # a lone surrogate. Naming a handler makes every `encode` three times as slow
            return self._packing(table, "errors='replace'")(rows)


def _packing(layout: Layout, digest: Digest, errors: str) -> Callable[[list[Any]], bytes]:
    """One comprehension, written out from the schema as `dataclasses` would: a loop for each column is slower."""
    cells = (
        _CELL.get(cell, "{0}").format(f"row.{name}", CELLS[cell][1], errors) for name, cell in layout.columns.items()
    )
    scope = {"pack": layout.row, "digest": digest, "MISMATCH": MISMATCH}
    function: Callable[[list[Any]], bytes] = eval(
        f"lambda rows: b''.join([pack({', '.join(cells)}) for row in rows])", scope
    )
    return function
