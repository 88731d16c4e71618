"""Stack the rows of all files into data frames, in an order that depends on their content alone."""

import itertools
import struct
from dataclasses import dataclass
from typing import get_args

import msgspec
import polars as pl

from scanner.grammars import EARLIEST, LATEST, NO_NUMBER, OTHER_NUMBER
from scanner.rows import COLUMNS, OUTCOMES, Entry, Fact, Form, Part, Rank, Role, Shape, Trace, Verdict

ROLE = pl.Enum(get_args(Role))
FORM = pl.Enum(get_args(Form))
OUTCOME = pl.Enum(OUTCOMES)  # its order is that of severity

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
    entries = sorted(entries, key=_rank)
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

    tables = {name: _table(name, parts, offsets, numbers) for name in COLUMNS}
    earlier_lines = [lines for entry in entries for lines in _lines_before(entry)]
    tables["records"] = tables["records"].with_columns(
        time=_milliseconds(pl.col("time")),
        file=repeat(list(range(len(entries))), sizes),
        line=pl.col("line") + repeat(earlier_lines, [part.records for part in parts]),
    )
    tables["results"] = _spread(tables["results"], "verdict", fact_frame(facts, Verdict))
    traces = fact_frame(facts, Trace).cast({"form": FORM, "outcome": OUTCOME})
    tables["traces"] = _spread(tables["traces"], "trace", traces)
    starts = [0, *itertools.accumulate(sizes)]
    return Frames([entry.path for entry in entries], starts, tables, list(shapes.values()), notes)


def _rank(entry: Entry) -> tuple[object, ...]:
    """Originals first: a copy begins later, or else ends later. An id decides only between files alike in all else."""
    ranks = [part.rank for part in entry.parts if part.records] or [Rank()]
    first, last = ranks[0], ranks[-1]
    size = sum(part.records for part in entry.parts)
    return first.derived, first.first_time, last.last_time, size, [rank.fingerprint for rank in ranks], first.session


def repeat(values: list[int], counts: list[int]) -> pl.Series:
    """Each value as often as its count says."""
    pieces = [value.to_bytes(4, "little") * count for value, count in zip(values, counts, strict=True)]
    return _series(pieces, "I")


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


def _table(name: str, parts: list[Part], offsets: list[int], shapes: pl.Series) -> pl.DataFrame:
    holders = [
        (part.tables.pop(name), offset) for part, offset in zip(parts, offsets, strict=False) if name in part.tables
    ]
    counts = [len(columns[0]) // 4 for columns, _ in holders]
    series = {}
    for column, code in reversed(COLUMNS[name].items()):
        values = _series([columns.pop() for columns, _ in holders], code)
        if column in ("head", "body", "tool"):
            values = values.replace_strict(shapes, pl.int_range(len(shapes), dtype=pl.UInt32, eager=True)).cast(
                pl.UInt32
            )
        elif column == "record":
            values += repeat([offset for _, offset in holders], counts)
        series[column] = values.cast(pl.Boolean) if code == "B" else values
    return pl.DataFrame({column: series[column] for column in COLUMNS[name]})


def _series(pieces: list[bytes], code: str) -> pl.Series:
    data = b"".join(pieces)
    count = len(data) // struct.calcsize(f"<{code}")
    if not count:
        return pl.Series(dtype=_DTYPES[code])
    return pl.Series([data], dtype=pl.Binary).bin.reinterpret(dtype=pl.Array(_DTYPES[code], count)).explode()


def _milliseconds(seconds: pl.Expr) -> pl.Expr:
    time = (seconds * 1000).round().cast(pl.UInt64, strict=False)
    plausible = time.is_between(EARLIEST, LATEST, closed="left") | (seconds == NO_NUMBER)
    return pl.when(plausible).then(time).otherwise(OTHER_NUMBER)


def _lines_before(entry: Entry) -> list[int]:
    return [0, *itertools.accumulate(part.lines for part in entry.parts[:-1])]
