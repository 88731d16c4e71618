"""Fetch the names and texts of chosen rows from their files."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from msgspec import Raw

from scanner.correlate.tables import Tables
from scanner.harnesses.harness import Harness
from scanner.harnesses.parser import Rows
from scanner.harnesses.recall import Recall
from scanner.reading.decoding import Record, load, text_of
from scanner.schema.packing import Digest, name_of
from scanner.schema.rows import CallRow, ItemRow

if TYPE_CHECKING:
    from scanner.actions import Action

CHANGED = "(this record changed or vanished after it was scanned)"

Lost = Literal["deleted", "changed"]  # `deleted`: only a store still knows of it


class Texts:
    def __init__(self, tables: Tables, recall: Recall, digest: Digest) -> None:
        self._tables = tables.whole
        self._recall = recall
        self._digest = digest
        self._names: dict[int, str] = {}
        self.catalogue = recall.parsers.catalogues[tables.name]  # of the facts in the rows that come back

    def records(self, positions: pl.Series) -> Iterator[tuple[int, Record | Lost]]:
        """Each distinct record once, in the order of the files."""
        wanted = positions.drop_nulls().unique().sort().to_frame("record")
        pointers = self._tables.at(wanted, "file", "offset", "length", "check").iter_rows()
        for file, group in itertools.groupby(pointers, lambda row: row[-1]):
            path, rows = self._tables.frames.paths[file], list(group)
            held = [row for row in rows if path and row[1] is not None]
            yield from ((row[0], "deleted") for row in rows if not path or row[1] is None)
            if path and held:
                for row, record in zip(held, self._recall.records(path, [row[1:4] for row in held]), strict=True):
                    yield row[0], "changed" if record is None else record

    def rows(self, table: str, positions: pl.Series, nths: pl.Series | None = None) -> list[Any]:
        """For each record, its nth row of this table as the parser makes it; or None, "deleted" or "changed"."""
        if positions.null_count() == len(positions):
            return [None] * len(positions)
        places = self._tables.at(positions.drop_nulls().unique().to_frame("record"), "key", "nested")
        about = {record: (key, nested) for record, key, nested in places.iter_rows()}
        found: dict[int | None, list[Any] | Lost] = {None: []}
        for position, record in self.records(positions):
            found[position] = record if isinstance(record, str) else self._parsed(table, record, *about[position])
        wanted = zip(map(found.__getitem__, positions), itertools.repeat(0) if nths is None else nths, strict=False)
        return [rows if isinstance(rows, str) else next(iter(rows[nth or 0 :]), None) for rows, nth in wanted]

    def names(self, table: str, column: str, hashes: pl.Series) -> pl.Series:
        """The names behind the hashes in a column of the schema. Each is read once, from any file that still has it."""
        if unknown := [digest for digest in hashes.drop_nulls().unique() if digest not in self._names]:
            self._learn(table, column, unknown)
        return pl.Series(column, list(map(self._names.get, hashes)), dtype=pl.String)

    def _learn(self, table: str, column: str, unknown: list[int]) -> None:
        rows = self._tables.rows(table)
        rows = rows.filter(pl.col(column).is_in(pl.Series(unknown, dtype=pl.UInt64).implode()))
        rows = self._tables.at(rows, "offset", "file").drop_nulls("offset")
        live = pl.Series([path is not None for path in self._tables.frames.paths], dtype=pl.Boolean)
        rows = rows.filter(live.gather(rows["file"])).unique(column, keep="first")
        for digest, row in zip(
            rows[column], self.rows(table, rows["record"], rows.get_column("nth", default=None)), strict=True
        ):
            name = None if row is None or isinstance(row, str) else name_of(getattr(row, column))
            self._names[digest] = name if name and self._digest(name.encode()) == digest else CHANGED

    def _parsed(self, table: str, record: Record, key: int | None, nested: bool) -> list[Any] | Lost:
        rows: Rows | None = self._recall.rows((self._tables.name, nested), record)
        for index, one in enumerate(rows["records"] if rows else ()):
            name = name_of(one.key)
            if rows and (name and self._digest(name.encode())) == key:
                return [one] if table == "records" else [row for row in rows[table] if row.record == index]
        return "changed"


def as_written(value: str | Raw | None) -> str | None:
    """A call's input: the text of a JSON string, and any other value as JSON."""
    if not isinstance(value, Raw):
        return value
    text = bytes(value)
    return name_of(load(value)) if text[:1] in (b'"', b"n") else text.decode(errors="replace")


def as_prose(value: str | Raw | None) -> str | None:
    return name_of("\n".join(text_of(value)) if isinstance(value, Raw) else value)


def input_of(row: CallRow | ItemRow) -> object:
    """A call's input, decoded. A harness may write it as JSON inside a string."""
    value = load(row.input) if isinstance(row.input, Raw) else row.input
    if isinstance(value, str) and value.lstrip().startswith("{"):
        inner = load(Raw(value.encode(errors="replace")))
        return inner if isinstance(inner, dict) else value
    return value


def action_in(harness: Harness, row: CallRow | ItemRow, cwd: str | None = None) -> "Action":
    """`cwd` serves where the record has none."""
    action: Action = harness.actions.action_of(row.name or "", input_of(row), as_prose(row.cwd) or cwd)
    return action
