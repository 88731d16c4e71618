"""The store's SQLite file. A scan is one transaction, so it is stored whole or not at all."""

import contextlib
import os
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from scanner.errors import ScanError
from scanner.rows import Part, SideKind

# A change to this schema, to Stored, or to the structs and columns of scanner.rows needs a new format and a migration.
FORMAT = 1
FILE_NAME = "store.sqlite"

_APPLICATION = 0x5353434E  # "SSCN"
_SCHEMA = (
    "CREATE TABLE secret (key BLOB NOT NULL)",
    "CREATE TABLE files (id INTEGER PRIMARY KEY, about BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE parts (file INTEGER, position INTEGER, rows BLOB NOT NULL, checksum INTEGER NOT NULL,"
    " PRIMARY KEY (file, position))",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


class Stored(msgspec.Struct, array_like=True):
    """What is remembered of a file besides its rows. All but the last four fields are keyed hashes."""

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


_decode_stored = msgspec.msgpack.Decoder(Stored).decode
_decode_part = msgspec.msgpack.Decoder(Part).decode


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.key: bytes = connection.execute("SELECT key FROM secret").fetchone()[0]

    def files(self) -> dict[int, Stored]:
        rows = self._connection.execute("SELECT id, about, checksum FROM files")
        return {id: _decode_stored(_checked(about, checksum)) for id, about, checksum in rows}

    def parts(self, id: int) -> list[Part]:
        rows = self._connection.execute("SELECT rows, checksum FROM parts WHERE file = ? ORDER BY position", (id,))
        return [_decode_part(_checked(*row)) for row in rows]

    def add(self, stored: Stored, parts: list[Part]) -> None:
        id = self._connection.execute("INSERT INTO files VALUES (NULL, ?, ?)", _sealed(stored)).lastrowid
        rows = ((id, position, *_sealed(part)) for position, part in enumerate(parts))
        self._connection.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", rows)

    def update(self, id: int, stored: Stored) -> None:
        self._connection.execute("UPDATE files SET about = ?, checksum = ? WHERE id = ?", (*_sealed(stored), id))

    def remove(self, id: int) -> None:
        self._connection.execute("DELETE FROM files WHERE id = ?", (id,))
        self._connection.execute("DELETE FROM parts WHERE file = ?", (id,))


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
        raise ScanError(f"--store {folder}: cannot make a store there: {error.strerror}") from None
    try:
        with contextlib.closing(sqlite3.connect(file, timeout=0.2, isolation_level=None)) as connection:
            _lock(connection, warn)
            _prepare(connection, folder)
            yield Database(connection)
            connection.execute("COMMIT")
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise ScanError(f"--store {folder}: {error}. The store is as it was before this scan") from None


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
    if not tables:
        for statement in _SCHEMA:
            connection.execute(statement)
        connection.execute("INSERT INTO secret VALUES (?)", (secrets.token_bytes(32),))
    elif application != _APPLICATION:
        raise ScanError(f"--store {folder}: {FILE_NAME} is not a store of sessionscan")
    elif format != FORMAT:
        raise ScanError(f"--store {folder}: the store has format {format}, which is newer: upgrade sessionscan")


def _sealed(value: Stored | Part) -> tuple[bytes, int]:
    data = msgspec.msgpack.encode(value)
    return data, zlib.crc32(data)


def _checked(data: bytes, checksum: int) -> bytes:
    """SQLite does not notice a changed byte inside a value, and here it would become a wrong count."""
    if zlib.crc32(data) != checksum:
        raise sqlite3.DatabaseError("the store is damaged; restore it from a backup, or begin a new one")
    return data
