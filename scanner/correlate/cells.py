"""Turn cells into the columns of a data frame. The numbers that stand for null in a cell end here."""

import contextlib
import ctypes
import struct
from collections.abc import Iterator
from typing import Any

import polars as pl

from scanner.grammars import EARLIEST, LATEST
from scanner.schema.columns import CELLS, Cell

_SLAB = 1 << 17  # cells
_RUN = 1 << 13  # bytes
_WORTH_TRIMMING = 4  # slabs
_DTYPES = {"B": pl.UInt8, "I": pl.UInt32, "Q": pl.UInt64, "d": pl.Float64}


def columns_of(name: str, cell: Cell, pieces: "list[memoryview[Any]]", narrow: bool) -> list[pl.Series]:
    """Empties the pieces, so that the cells are not held twice.

    A time becomes milliseconds. Where it was there but is no plausible date, `<name>_unreadable` says so.
    A `narrow` column gets the smallest type that holds its values.
    """
    decoded = list(_decoded(name, cell))
    # A slab at a time, so that the passing copies are small and their memory is used again.
    slabs = [_series(slab, CELLS[cell][0]).to_frame(name).select(decoded) for slab in _slabs(pieces)]
    if len(slabs) > _WORTH_TRIMMING:
        _trim_heap()
    columns = pl.concat(slabs, rechunk=False).get_columns()
    return [(column.shrink_dtype() if narrow else column).rechunk() for column in columns]


def repeat(values: list[int], counts: list[int]) -> pl.Series:
    """Each value as often as its count says."""
    frame = pl.DataFrame({"value": values, "count": counts}, {"value": pl.UInt32, "count": pl.UInt32})
    return frame.filter(pl.col("count") > 0).select(pl.col("value").repeat_by("count").explode()).to_series()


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


def _slabs(pieces: "list[memoryview[Any]]") -> Iterator[bytes]:
    """The pieces, joined a few at a time. There is always at least one slab."""
    start = size = 0
    for end, piece in enumerate(pieces):
        if size >= _SLAB:
            yield b"".join(pieces[start:end])
            start, size = end, 0
        size += len(piece)
    yield b"".join(pieces[start:])
    pieces.clear()


def _series(data: bytes, code: str) -> pl.Series:
    """In runs of equal length: polars takes three times the time, and six times the memory, for one long value."""
    if not data:
        return pl.Series(dtype=_DTYPES[code])
    width, run = struct.calcsize(f"<{code}"), min(len(data), _RUN)
    runs = pl.Series([data[start : start + run].ljust(run) for start in range(0, len(data), run)], dtype=pl.Binary)
    cells = runs.bin.reinterpret(dtype=pl.Array(_DTYPES[code], run // width)).reshape((-1,))
    return cells.head(len(data) // width)


def _trim_heap() -> None:
    """glibc keeps the memory of the freed rows for this process, and polars, with its own allocator, cannot use it."""
    with contextlib.suppress(AttributeError, OSError, TypeError):  # any other C library
        ctypes.CDLL(None).malloc_trim(0)
