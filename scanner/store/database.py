"""The store's SQLite file. A scan is one transaction, so it is stored whole or not at all."""

import contextlib
import json
import os
import sqlite3
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from scanner.errors import ScanError, argument
from scanner.schema.columns import Cell
from scanner.schema.facts import Fact, SideKind
from scanner.schema.layout import Layout, Layouts, layouts
from scanner.schema.parts import Change, Part
from scanner.store.migrations import APPLICATION, FORMAT, migrate
from scanner.store.sealing import checked, sealed

FILE_NAME = "store.sqlite"

_PAIR = struct.Struct("<QQ")


class Extent(msgspec.Struct, frozen=True, gc=False):
    """How far a file has been read, so that reading can go on from there."""

    digest: int  # of all its bytes
    settled: int  # the bytes up to its last line break
    parts: int = 0  # the parts that hold those


class Stored(msgspec.Struct, omit_defaults=True, gc=False):
    """What is remembered of a file besides its rows. The first six fields are keyed hashes."""

    places: list[int]  # its path, and then the folders above it
    stamp: int  # of its size, times and inode
    reader: int  # of the release and the vocabulary that read it
    content: int  # equal after a move or a compression
    owner: int  # its session or subagent; equal after any change
    opening: int  # its first record
    size: int
    side: SideKind | None
    counts: bool  # a transcript or a side file
    gone: bool = False
    extent: Extent | None = None
    changes: tuple[Change, ...] = ()


class Batch(msgspec.Struct):
    """The facts that one scan added to a harness's catalogue."""

    harness: str
    extra_words: bool  # they may hold words of a user's vocabulary
    facts: list[Fact]


_decode_stored = msgspec.msgpack.Decoder(Stored).decode
_decode_part = msgspec.msgpack.Decoder(Part).decode


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self.key: bytes = self._execute("SELECT key FROM secret").fetchone()[0]
        self._layouts: dict[int, Layouts] = {}
        for id, *value in self._execute("SELECT id, columns, checksum FROM layouts"):
            described = msgspec.msgpack.decode(checked(*value), type=dict[str, dict[str, Cell]])
            self._layouts[id] = {table: Layout(columns) for table, columns in described.items()}
        present = sealed({table: layout.columns for table, layout in layouts(True).items()})
        found = self._execute("SELECT id FROM layouts WHERE columns = ?", present[:1]).fetchone()
        self._present = (
            found[0] if found else self._execute("INSERT INTO layouts VALUES (NULL, ?, ?)", present).lastrowid
        )

    def files(self) -> dict[int, Stored]:
        rows = self._execute("SELECT id, about, checksum FROM files")
        return {id: _decode_stored(checked(about, checksum)) for id, about, checksum in rows}

    def parts(self, ids: Iterable[int]) -> defaultdict[int, list[Part]]:
        """By file, in the present layout: a column that they were stored without is null."""
        parts = defaultdict(list)
        for id, rows, checksum, layout in self._execute(
            "SELECT file, rows, checksum, layout FROM parts WHERE file IN (SELECT value FROM json_each(?))"
            " ORDER BY file, position",
            (json.dumps(list(ids)),),
        ):
            part = _decode_part(checked(rows, checksum))
            for section in part.sections if layout != self._present else ():
                section.tables = {
                    table: layouts(True)[table].pack_cells(self._layouts[layout][table].cells(rows))
                    for table, rows in section.tables.items()
                    if table in layouts(True)
                }
            parts[id].append(part)
        return parts

    def save(self, id: int | None, stored: Stored, parts: list[Part], kept: int = 0) -> None:
        """The first `kept` parts are stored already."""
        id = self._execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (id, *sealed(stored))).lastrowid
        self._execute("DELETE FROM parts WHERE file = ? AND position >= ?", (id, kept))
        for position, part in enumerate(parts[kept:], kept):
            self._execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?)", (id, position, *sealed(part), self._present))

    def update(self, id: int, stored: Stored) -> None:
        self._execute("UPDATE files SET about = ?, checksum = ? WHERE id = ?", (*sealed(stored), id))

    def remove(self, id: int) -> None:
        self._execute("DELETE FROM files WHERE id = ?", (id,))
        self._execute("DELETE FROM parts WHERE file = ?", (id,))

    def facts(self) -> list[Batch]:
        rows = self._execute("SELECT batch, checksum FROM facts ORDER BY id")
        return [msgspec.msgpack.decode(checked(*row), type=Batch) for row in rows]

    def add_facts(self, batch: Batch) -> None:
        self._execute("INSERT INTO facts VALUES (NULL, ?, ?)", sealed(batch))

    def retries(self) -> set[tuple[int, int]]:
        """The hashed ids of denied calls and their retries. Finding one needs text, which may be deleted later."""
        return {_PAIR.unpack(pair) for (pair,) in self._execute("SELECT pair FROM retries")}

    def add_retries(self, pairs: Iterable[tuple[int, int]]) -> None:
        for pair in pairs:
            self._execute("INSERT OR IGNORE INTO retries VALUES (?)", (_PAIR.pack(*pair),))


@contextlib.contextmanager
def transaction(folder: Path, warn: Callable[[str], None]) -> Iterator[Database]:
    """Holds the store's write lock throughout: a second scan waits, and then sees all that the first has stored."""
    file = folder / FILE_NAME
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Only if missing: closing a file drops the locks that other threads of this process hold on it.
        with contextlib.suppress(FileExistsError):
            os.close(os.open(file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        raise ScanError(f"{argument('store', str(folder))}: cannot make a store there: {error.strerror}") from None
    try:
        with contextlib.closing(sqlite3.connect(file, timeout=0.2, isolation_level=None)) as connection:
            _lock(connection, warn)
            _prepare(connection, folder)
            yield Database(connection)
            connection.execute("COMMIT")
    except msgspec.ValidationError:
        raise ScanError(f"the store in {folder} holds rows of a newer release: upgrade sessionscan") from None
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise ScanError(f"the store in {folder}: {error}. The store is as it was before this scan") from None


def _lock(connection: sqlite3.Connection, warn: Callable[[str], None]) -> None:
    """Short waits, because SQLite's own cannot be interrupted."""
    waited = False
    while True:
        try:
            connection.execute("BEGIN EXCLUSIVE")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        if not waited:
            warn("waited for another scan that was using the store")
        waited = True


def _prepare(connection: sqlite3.Connection, folder: Path) -> None:
    (application,), (format,), (tables,) = (
        connection.execute(query).fetchone()
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if tables and application != APPLICATION:
        raise ScanError(f"{folder / FILE_NAME} is not a store of sessionscan")
    if format > FORMAT:
        raise ScanError(f"the store in {folder} has format {format}, which is newer: upgrade sessionscan")
    migrate(connection, format if tables else 0)
