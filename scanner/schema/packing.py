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
from scanner.schema.layout import declared, layouts

Digest = Callable[[bytes], int]

# How a value, {0}, becomes a cell whose null is {1}.
_OR_NULL = "({1} if {0} is None else {0})"
_HASHED = "(digest({0}.encode('utf-8', 'replace')) if {0} and {0} != MISMATCH else {1})"
_CELL: dict[Cell, str] = {
    "count": _OR_NULL,
    "offset": _OR_NULL,
    "fact": "{0} or {1}",
    "id": _HASHED,
    "short-id": f"{_HASHED} & 0xFFFFFFFF",
}

_decode_names = msgspec.json.Decoder(list[str | None]).decode
_decode_times = msgspec.json.Decoder(list[Annotated[datetime, msgspec.Meta(tz=True)] | None]).decode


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
    value = load(value) if isinstance(value, Raw) else value
    return value.encode(errors="replace").decode() if value and isinstance(value, str) and value != MISMATCH else None


def seconds_of(value: object) -> float | None:
    """Seconds since 1970, or None if this is no date. A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (TypeError, ValueError):
        return None


class Packer:
    def __init__(self, digest: Digest, private: bool) -> None:
        self._pack = functools.cache(lambda table: _packing(table, digest, private))

    def pack(self, table: str, rows: list[Any]) -> bytes:
        return self._pack(table)(rows)


def _packing(table: str, digest: Digest, private: bool) -> Callable[[list[Any]], bytes]:
    """One comprehension, written out from the schema as `dataclasses` would: a loop for each column is slower."""
    layout, cells, names, sources = layouts(private)[table], [], ["row"], ["rows"]
    for name, cell in layout.columns.items():
        value = f"row.{name}"
        if declared(table, private)[name].json:
            names.append(name)
            sources.append(f"{'times' if cell == 'time' else 'names'}([{value} for row in rows])")
            value = name
        cells.append(_CELL.get(cell, "{0}").format(value, CELLS[cell][1]))
    loop = f"for {', '.join(names)} in zip({', '.join(sources)})" if names[1:] else "for row in rows"
    scope = {"pack": layout.row, "digest": digest, "names": _names, "times": _times, "MISMATCH": MISMATCH}
    function: Callable[[list[Any]], bytes] = eval(f"lambda rows: b''.join([pack({', '.join(cells)}) {loop}])", scope)
    return function


def _names(values: list[Raw]) -> list[str | None]:
    try:
        return _decode_names(b"[%b]" % b",".join(values))
    except (ValueError, RecursionError):
        return list(map(name_of, values))


def _times(values: list[Raw]) -> list[float]:
    try:
        return [moment.timestamp() if moment else 0 for moment in _decode_times(b"[%b]" % b",".join(values))]
    except (ValueError, RecursionError):
        return [0 if value is None else seconds_of(value) or UNREADABLE_TIME for value in map(load, values)]
