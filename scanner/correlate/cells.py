"""Turn packed rows into a data frame. The numbers that stand for null in a cell end here."""

import contextlib
import ctypes
import struct
from collections.abc import Container, Iterator

import polars as pl

from scanner.grammars import EARLIEST, LATEST
from scanner.schema.columns import CELLS, Cell
from scanner.schema.layout import Layout

_SLAB = 1 << 20
_WORTH_TRIMMING = 8 << 20
_DTYPES = {"B": pl.UInt8, "I": pl.UInt32, "Q": pl.UInt64, "d": pl.Float64}


def frame_of(layout: Layout, pieces: list[bytes], narrow: Container[str] = ()) -> pl.DataFrame:
    """Empties the pieces as it goes, so that the rows are not held twice.

    A time becomes milliseconds. Where it was there but is no plausible date, `<name>_unreadable` says so.
    The `narrow` columns get the smallest type that holds their values.
    """
    large = sum(map(len, pieces)) > _WORTH_TRIMMING
    cells: dict[str, list[bytes]] = {name: [] for name in layout.columns}
    for number, slab in enumerate(_slabs(pieces)):
        for name, column in cells.items():
            column.append(layout.column(slab, name).tobytes())
        if large and number % 8 == 7:
            _trim_heap()
    columns: list[pl.Series] = []
    for name, cell in layout.columns.items():
        # A slab at a time, so that the passing copies are small and their memory is used again.
        packed = (_series(slab, CELLS[cell][0]).to_frame(name) for slab in _slabs(cells.pop(name)))
        frame = pl.concat([chunk.select(_decoded(name, cell)) for chunk in packed], rechunk=False)
        if large:
            _trim_heap()
        columns += (frame.select(frame[name].shrink_dtype()) if name in narrow else frame).rechunk().get_columns()
    return pl.DataFrame(columns)


def repeat(values: list[int], counts: list[int]) -> pl.Series:
    """Each value as often as its count says."""
    pieces = [value.to_bytes(4, "little") * count for value, count in zip(values, counts, strict=True) if count]
    return _series(b"".join(pieces), "I")


def _decoded(name: str, cell: Cell) -> Iterator[pl.Expr]:
    column = pl.col(name)
    if cell == "position":
        yield column
    elif cell == "flag":
        yield column.cast(pl.Boolean)
    elif cell == "time":
        time = (column * 1000).round().cast(pl.Int64, strict=False)
        plausible = time.is_between(EARLIEST, LATEST, closed="left").fill_null(False)
        yield pl.when(plausible).then(time).alias(name)
        yield (~plausible & (column != CELLS[cell][1])).alias(f"{name}_unreadable")
    else:
        yield pl.when(column != CELLS[cell][1]).then(column)


def _slabs(pieces: list[bytes]) -> Iterator[bytes]:
    """The pieces, joined a few at a time and then let go of. There is always at least one slab."""
    start = size = 0
    for end, piece in enumerate(pieces, 1):
        size += len(piece)
        if size >= _SLAB:
            yield b"".join(pieces[start:end])
            pieces[start:end] = [b""] * (end - start)
            start, size = end, 0
    yield b"".join(pieces[start:])
    pieces.clear()


def _series(data: bytes, code: str) -> pl.Series:
    count = len(data) // struct.calcsize(f"<{code}")
    if not count:
        return pl.Series(dtype=_DTYPES[code])
    return pl.Series([data], dtype=pl.Binary).bin.reinterpret(dtype=pl.Array(_DTYPES[code], count)).explode()


def _trim_heap() -> None:
    """glibc keeps the memory of the freed rows for this process, and polars, with its own allocator, cannot use it."""
    with contextlib.suppress(AttributeError, OSError, TypeError):  # any other C library
        ctypes.CDLL(None).malloc_trim(0)
