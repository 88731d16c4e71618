"""Read one record again, and make its rows with their names and texts. It needs no tables, so workers can do it."""

from typing import Any, NamedTuple, TypeVar

from msgspec import Raw

from scanner.harnesses.parser import OtherHarnessError
from scanner.harnesses.parsers import Parsers
from scanner.reading.decoding import Record, load, text_of
from scanner.reading.ranges import RangeReader
from scanner.reading.records import record_in
from scanner.schema.packing import Digest, name_of
from scanner.schema.rows import CallRow, ItemRow, Row
from scanner.vocabulary import Vocabulary

R = TypeVar("R", bound=Row)
Json = dict[str, Any] | list[Any] | str | int | float | bool | None


class Pointer(NamedTuple):
    offset: int
    length: int
    checksum: int
    key: int | None
    nested: bool
    """The record lies inside the one that stands there."""


class Rereader:
    def __init__(self, harness: str, vocabulary: Vocabulary, digest: Digest) -> None:
        self._harness, self._digest = harness, digest
        self._parsers = Parsers(vocabulary, keep_unknown=True)
        self.catalogue = self._parsers.catalogues[harness]
        self._files = RangeReader()
        self.close = self._files.close

    def read(self, path: str, pointer: Pointer) -> tuple[Record, list[Row]] | None:
        """The whole line, and the rows that a scan made of the record. None if it is no longer the same."""
        offset, length, checksum, key, nested = pointer
        parser, wanted = self._parsers.by_harness[self._harness], self._parsers.by_stream[self._harness, nested]
        parser.begin(path)
        try:
            if not (record := record_in(self._files.read(path, offset, length), checksum, self._parsers.is_record)):
                return None
            parser.add(record, 0, 0, 0, 0)
        except (OSError, OtherHarnessError, RecursionError):
            return None
        for index, head in enumerate(wanted.records):
            name = name_of(head.key)
            if (name and self._digest(name.encode())) == key:
                others = [rows for rows in wanted.rows.values() if rows and rows is not wanted.records]
                return record, [head] + [row for rows in others for row in rows if row.record == index]
        return None


def nth_row(rows: list[Row], kind: type[R], nth: int) -> R | None:
    fitting = [row for row in rows if isinstance(row, kind)]
    return fitting[nth] if nth < len(fitting) else None


def as_written(value: str | Raw | None) -> str | None:
    """A call's input: the text of a JSON string, and any other value as JSON."""
    if not isinstance(value, Raw):
        return value
    text = bytes(value)
    return name_of(load(value)) if text[:1] in (b'"', b"n") else text.decode(errors="replace")


def as_prose(value: str | Raw | None) -> str | None:
    return name_of("\n".join(text_of(value)) if isinstance(value, Raw) else value)


def input_of(row: CallRow | ItemRow) -> Json:
    """A call's input, decoded. A harness may write it as JSON inside a string."""
    value: Json = load(row.input) if isinstance(row.input, Raw) else row.input
    if isinstance(value, str) and value.lstrip().startswith("{"):
        inner = load(Raw(value.encode(errors="replace")))
        return inner if isinstance(inner, dict) else value
    return value


def own_folder(row: CallRow | ItemRow) -> str | None:
    """A call's working folder, if its record names one."""
    return own.removeprefix("file://") if (own := as_prose(row.cwd)) else None
