"""Read records back by their pointers, for the names and texts that rows do not hold."""

from collections.abc import Iterable, Iterator

from scanner.harnesses.parser import OtherHarnessError, Rows
from scanner.harnesses.parsers import Parsers
from scanner.reading.decoding import Record
from scanner.reading.records import record_in
from scanner.reading.streams import Source, open_source
from scanner.schema.parts import Stream
from scanner.vocabulary import Vocabulary

Pointer = tuple[int, int, int]  # offset, length, check

_BLOCK = 1 << 20


class Recall:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.parsers = Parsers(vocabulary, keep_unknown=True)

    def records(self, path: str, pointers: list[Pointer]) -> Iterator[Record | None]:
        """A record for each pointer, or None where the bytes are not those that were scanned. Offsets must ascend."""
        given = 0
        try:
            with open_source(path) as source:
                for text, (_, _, check) in zip(_texts(source, pointers), pointers, strict=True):
                    given += 1
                    yield record_in(text, check, self.parsers.is_record)
        except OSError:
            yield from [None] * (len(pointers) - given)

    def rows(self, stream: Stream, record: Record) -> Rows | None:
        """The rows that a scan made of this record, with their names and texts. They last until the next call."""
        parser, wanted = self.parsers.by_harness[stream[0]], self.parsers.by_stream[stream]
        parser.begin()
        try:
            parser.add(record, 0, 0, 0, 0)
        except (OtherHarnessError, RecursionError):
            return None
        return wanted.rows


def _texts(source: Source, pointers: Iterable[Pointer]) -> Iterator[bytes]:
    stream, position, last, text = source.stream, 0, -1, b""
    for offset, length, _ in pointers:
        if offset != last:
            if source.seekable:
                stream.seek(offset)
            else:
                while position < offset and (skipped := len(stream.read(min(_BLOCK, offset - position)))):
                    position += skipped
            text, last = stream.read(length), offset
            position += len(text)
        yield text
