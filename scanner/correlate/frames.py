"""Stack the rows of all files into data frames, in an order that depends on their content alone."""

import contextlib
import ctypes
import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import msgspec
import polars as pl

from scanner.correlate.ranking import originals_first
from scanner.grammars import EARLIEST, LATEST, NO_NUMBER, OTHER_NUMBER
from scanner.rows import LAYOUTS, OUTCOMES, RECORDS, Entry, Fact, Form, Layout, Part, Role, Shape, Trace, Verdict

ROLE = pl.Enum(get_args(Role))
FORM = pl.Enum(get_args(Form))
OUTCOME = pl.Enum(OUTCOMES)  # its order is that of severity

_SLAB = 4 << 20
_WORTH_TRIMMING = 16 << 20
_DTYPES = {"B": pl.UInt8, "I": pl.UInt32, "Q": pl.UInt64, "d": pl.Float64}
_decode_fact = msgspec.msgpack.Decoder(Fact).decode


@dataclass
class Frames:
    """`record` is a position in `records` in every table. `head`, `body` and `tool` are positions in `shapes`."""

    paths: list[str | None]
    starts: list[int]  # each file's first record, and then the number of records
    tables: dict[str, pl.DataFrame]
    shapes: list[Shape]
    notes: dict[int, str]


def stack(entries: list[Entry]) -> Frames:
    """Takes the rows out of the entries, so that they are not held twice."""
    entries = originals_first(entries)
    parts = [part for entry in entries for part in entry.parts]
    offsets = [0, *itertools.accumulate(part.records for part in parts)]
    sizes = [sum(part.records for part in entry.parts) for entry in entries]
    packed: dict[int, bytes] = {}
    notes: dict[int, str] = {}
    for part in parts:
        packed.update(part.facts)
        notes.update(part.notes)
        part.facts, part.notes = {}, {}
    facts: dict[int, Fact] = {number: _decode_fact(fact) for number, fact in sorted(packed.items())}
    shapes = {0: Shape(), **{number: fact for number, fact in facts.items() if isinstance(fact, Shape)}}
    numbers = pl.Series(list(shapes), dtype=pl.UInt64)

    tables = {name: _table(layout, parts, offsets, numbers) for name, layout in LAYOUTS.items()}
    earlier_lines = [lines for entry in entries for lines in _lines_before(entry.parts)]
    tables["records"] = tables["records"].with_columns(
        file=repeat(list(range(len(entries))), sizes),
        line=pl.col("line") + repeat(earlier_lines, [part.records for part in parts]),
    )
    tables["results"] = _spread(tables["results"], "verdict", fact_frame(facts, Verdict))
    traces = fact_frame(facts, Trace).cast({"form": FORM, "outcome": OUTCOME})
    tables["traces"] = _spread(tables["traces"], "trace", traces)
    starts = [0, *itertools.accumulate(sizes)]
    return Frames([entry.path for entry in entries], starts, tables, list(shapes.values()), notes)


def repeat(values: list[int], counts: list[int]) -> pl.Series:
    """Each value as often as its count says."""
    pieces = [value.to_bytes(4, "little") * count for value, count in zip(values, counts, strict=True) if count]
    return _series(b"".join(pieces), "I")


def at(frame: pl.DataFrame, records: pl.DataFrame, *columns: str, by: str = "record") -> pl.DataFrame:
    """The frame, with these columns of the record that each row stands in."""
    return frame.with_columns(records[column].gather(frame[by]) for column in columns)


def fact_frame(facts: dict[int, Fact], kind: type[Verdict] | type[Trace]) -> pl.DataFrame:
    """A row for each fact of this kind. Words are categories, which cost four bytes a row once spread."""
    types: dict[object, pl.DataType] = {bool: pl.Boolean(), int: pl.UInt32()}
    schema = {field.name: types.get(field.type, pl.Categorical()) for field in msgspec.structs.fields(kind)}
    rows = [(number, *msgspec.structs.astuple(fact)) for number, fact in facts.items() if isinstance(fact, kind)]
    return pl.DataFrame(rows, {"fact": pl.UInt64(), **schema}, orient="row")


def _spread(frame: pl.DataFrame, column: str, facts: pl.DataFrame) -> pl.DataFrame:
    positions = facts["fact"].search_sorted(frame[column])
    return frame.drop(column).hstack(facts.drop("fact")[positions])


def _table(layout: Layout, parts: list[Part], offsets: list[int], shapes: pl.Series) -> pl.DataFrame:
    pieces = [part.tables.pop(layout.name, b"") for part in parts]
    counts = [len(piece) // layout.size for piece in pieces]
    slabs: dict[str, list[pl.Series]] = {name: [] for name in layout.columns}
    for slab in _slabs(pieces):
        for name, code in layout.columns.items():
            slabs[name].append(_narrowed(name, _series(layout.column(slab, name).tobytes(), code), shapes))
    if sum(counts) * layout.size > _WORTH_TRIMMING:
        _trim_heap()
    frame = pl.DataFrame({name: pl.concat(slabs.pop(name)).rechunk() for name in layout.columns})
    return frame if layout is RECORDS else frame.with_columns(pl.col("record") + repeat(offsets[:-1], counts))


def _narrowed(name: str, values: pl.Series, shapes: pl.Series) -> pl.Series:
    if name in ("head", "body", "tool"):
        positions = pl.int_range(len(shapes), dtype=pl.UInt32, eager=True)
        return values.replace_strict(shapes, positions).cast(pl.UInt32)
    if name == "time":
        return values.to_frame("seconds").select(_milliseconds(pl.col("seconds"))).to_series()
    return values.cast(pl.Boolean) if values.dtype == pl.UInt8 else values


def _trim_heap() -> None:
    """glibc keeps the memory of the freed rows for this process, and polars, with its own allocator, cannot use it."""
    with contextlib.suppress(AttributeError, OSError, TypeError):  # any other C library
        ctypes.CDLL(None).malloc_trim(0)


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


def _series(data: bytes, code: str) -> pl.Series:
    count = len(data) // struct.calcsize(f"<{code}")
    if not count:
        return pl.Series(dtype=_DTYPES[code])
    return pl.Series([data], dtype=pl.Binary).bin.reinterpret(dtype=pl.Array(_DTYPES[code], count)).explode()


def _milliseconds(seconds: pl.Expr) -> pl.Expr:
    time = (seconds * 1000).round().cast(pl.UInt64, strict=False)
    plausible = time.is_between(EARLIEST, LATEST, closed="left") | (seconds == NO_NUMBER)
    return pl.when(plausible).then(time).otherwise(OTHER_NUMBER)


def _lines_before(parts: list[Part]) -> list[int]:
    return [0, *itertools.accumulate(part.lines for part in parts[:-1])] if len(parts) > 1 else [0]
