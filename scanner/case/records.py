"""The one way back from a row to its record, for the names and texts that rows do not hold."""

from collections import OrderedDict
from dataclasses import dataclass, field

import polars as pl

from scanner.actions import Action
from scanner.case.gone import Gone
from scanner.case.rereading import Pointer, R, Rereader, input_of, nth_row, own_folder
from scanner.correlate.tables import Tables
from scanner.reading.decoding import Record
from scanner.schema.packing import Digest, name_of
from scanner.schema.rows import TABLES, CallRow, ItemRow, OwnerRow, Row
from scanner.vocabulary import Vocabulary

_TABLE_OF = {kind: table for table, kind in TABLES.items()}
_REMEMBERED = 24 << 20  # bytes of the records that were read last
_OVERHEAD = 4 << 10  # what remembering one costs besides its bytes


@dataclass(slots=True)
class _Decoded:
    record: Record
    rows: list[Row]
    size: int
    actions: dict[tuple[type, int], Action] = field(default_factory=dict)


class Records:
    """One harness's records, by their position in its tables. Those read last are not decoded or parsed again.

    Reading in the order of the positions is quickest. It serves one thread at a time.
    """

    def __init__(self, tables: Tables, vocabulary: Vocabulary, digest: Digest) -> None:
        self._tables, self._digest = tables.whole, digest
        self._reader = Rereader(tables.name, vocabulary, digest)
        self.catalogue = self._reader.catalogue  # of the facts in the rows that come back
        self._pointers = tables.records.select("span", "offset", "length", "checksum", "key")
        self._spans = tables.spans.select("file", "nested", "record").rows()
        self._recent: OrderedDict[int, _Decoded] = OrderedDict()
        self._size = 0
        self._names: dict[int, str | Gone] = {}
        self._bearers: dict[tuple[type, str], dict[int, tuple[int, int]]] = {}
        self._folders: dict[int, str | None] = {}

    def record(self, position: int) -> Record | Gone:
        """The whole line. For a nested record, that is the one in which it lies."""
        decoded = self._decoded(position)
        return decoded if isinstance(decoded, Gone) else decoded.record

    def rows(self, position: int) -> list[Row] | Gone:
        """All that the parser makes of the record."""
        decoded = self._decoded(position)
        return decoded if isinstance(decoded, Gone) else decoded.rows

    def row(self, kind: type[R], position: int, nth: int = 0) -> R | Gone:
        """The record's nth row of this kind, as the parser makes it, with its names and texts."""
        decoded = self._decoded(position)
        if isinstance(decoded, Gone):
            return decoded
        row = nth_row(decoded.rows, kind, nth)
        return Gone("changed") if row is None else row

    def action(self, kind: type[CallRow] | type[ItemRow], position: int, nth: int) -> Action | Gone:
        decoded = self._decoded(position)
        if isinstance(decoded, Gone):
            return decoded
        if (kind, nth) not in decoded.actions:
            row = self.row(kind, position, nth)
            if not isinstance(row, CallRow | ItemRow):
                return Gone("changed")
            action_of = self._tables.harness.actions.action_of
            decoded.actions[kind, nth] = action_of(row.name or "", input_of(row), self.folder(row, position))
        return decoded.actions[kind, nth]

    def folder(self, row: CallRow | ItemRow, position: int) -> str | None:
        """The working folder of a call: its own, or else the one in which its thread began."""
        own = own_folder(row)
        return self.first_folder(self._pointers.row(position)[0]) if own is None else own

    def first_folder(self, span: int) -> str | None:
        if span not in self._folders:
            announced = self._spans[span][2]
            owner = None if announced is None else self.row(OwnerRow, announced)
            cwd: str | Gone | None = owner.cwd if isinstance(owner, OwnerRow) else None
            if cwd is None and "cwd" in self._tables.spans.columns:  # an earlier owner may have named it
                cwd = self.name(self._tables.spans["cwd"][span], (OwnerRow, "cwd"))
            self._folders[span] = None if isinstance(cwd, Gone) else cwd
        return self._folders[span]

    def name(self, digest: int | None, *columns: tuple[type[Row], str]) -> str | Gone | None:
        """The name behind a hash that stands in one of these columns, from any file that still has it."""
        if digest is None:
            return None
        for kind, column in () if digest in self._names else columns:
            if bearer := self._bearers_of(kind, column).get(digest):
                row = self.row(kind, *bearer)
                name = None if isinstance(row, Gone) else name_of(getattr(row, column))
                self._names[digest] = name if name and self._digest(name.encode()) == digest else Gone("changed")
                break
        return self._names.get(digest) or Gone("deleted")

    def close(self) -> None:
        self._reader.close()
        self._recent.clear()
        self._size = 0

    def _bearers_of(self, kind: type[Row], column: str) -> dict[int, tuple[int, int]]:
        """For each hash in the column, the first row on disk that bears it."""
        if (kind, column) not in self._bearers:
            rows = self._tables.rows(_TABLE_OF[kind])
            rows = rows.select(column, "record", nth="nth" if "nth" in rows.columns else 0).drop_nulls(column)
            rows = self._tables.at(rows, "offset", "file").drop_nulls("offset")
            live = pl.Series([path is not None for path in self._tables.frames.paths], dtype=pl.Boolean)
            rows = rows.filter(live.gather(rows["file"])).unique(column, keep="first")
            self._bearers[kind, column] = dict(zip(rows[column], rows.select("record", "nth").rows(), strict=True))
        return self._bearers[kind, column]

    def _decoded(self, position: int) -> _Decoded | Gone:
        if known := self._recent.get(position):
            self._recent.move_to_end(position)
            return known
        span, offset, length, checksum, key = self._pointers.row(position)
        file, nested, _ = self._spans[span]
        path = self._tables.frames.paths[file]
        if path is None or offset is None:
            return Gone("deleted")
        if not (found := self._reader.read(path, Pointer(offset, length, checksum, key, nested))):
            return Gone("changed")
        decoded = self._recent[position] = _Decoded(*found, length + _OVERHEAD)
        self._size += decoded.size
        while self._size > _REMEMBERED and len(self._recent) > 1:
            self._size -= self._recent.popitem(last=False)[1].size
        return decoded
