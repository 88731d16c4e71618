"""Turn a parser's rows into cells, a column at a time. This is where ids are hashed and text is left behind."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from operator import attrgetter
from typing import Annotated, Any

import msgspec
from msgspec import Raw
from xxhash import xxh3_64_intdigest

from scanner.reading.decoding import MISMATCH, load
from scanner.schema.columns import CELLS, UNREADABLE_TIME, Column
from scanner.schema.layout import declared, layouts
from scanner.schema.rows import Row

Digest = Callable[[bytes], int]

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
        self._digest = digest
        self._tables = {
            table: (layout, [(attrgetter(name), declared(table, private)[name]) for name in layout.columns])
            for table, layout in layouts(private).items()
        }

    def pack(self, table: str, rows: list[Row]) -> bytes:
        layout, columns = self._tables[table]
        return layout.pack([self._cells(list(map(get, rows)), column) for get, column in columns])

    def _cells(self, values: list[Any], column: Column) -> Iterable[Any]:
        assert column.cell
        if column.cell == "time":
            return _times(values)
        if column.cell == "id":
            return self._ids(_names(values) if column.json else values)
        if column.cell == "short-id":
            return [digest & 0xFFFFFFFF for digest in self._ids(_names(values))]
        null = CELLS[column.cell][1]
        return [null if value is None else value for value in values]

    def _ids(self, names: list[str | None]) -> list[int]:
        digest = self._digest
        return [digest(name.encode("utf-8", "replace")) if name and name != MISMATCH else 0 for name in names]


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
