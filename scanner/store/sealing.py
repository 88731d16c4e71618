"""Guard stored values with a checksum: SQLite does not notice a changed byte, which would become a wrong count."""

import sqlite3

import msgspec
from xxhash import xxh3_64_intdigest

DAMAGED = "the store is damaged; restore it from a backup, or begin a new one"


def sealed(value: object) -> tuple[bytes, int]:
    data = msgspec.msgpack.encode(value)
    return data, xxh3_64_intdigest(data) >> 1


def checked(data: bytes, checksum: int) -> bytes:
    if not isinstance(data, bytes) or xxh3_64_intdigest(data) >> 1 != checksum:
        raise sqlite3.DatabaseError(DAMAGED)
    return data
