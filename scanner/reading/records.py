"""Split an open file into records, and count whatever is not one."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator

from scanner.reading.decoding import Record, encode, strict_record
from scanner.reading.recovery import Salvage
from scanner.reading.streams import ExpansionError, Source

MAX_LINE = 256 << 20
SURE_DEPTH = 500  # past this, the decoder may run out of stack
MAX_WARNINGS = 3

_BLOCK = 1 << 20
_INDENTED = re.compile(rb'\s*(?:\[[ \t\r]*\n)?([ \t]*)\{[ \t\r]*\n\1[ \t]+"')
_ARRAY = re.compile(rb'\s*\[\s*\{\s*"')
_UNINDENTED = re.compile(rb'\s*\{[ \t\r]*\n"')
_MESSAGES = {
    "recovered": "damaged line; its whole records were recovered",
    "lost": "damaged line; no record could be recovered",
}


class RecordReader:
    """Yields (line number, record) for the lines that begin within a range of bytes. Numbers count from the range."""

    def __init__(
        self, source: Source, is_record: Callable[[Record], bool], start: int = 0, end: int = sys.maxsize
    ) -> None:
        self.damage: Counter[str] = Counter()
        self.warnings: list[tuple[int, str]] = []
        self.lines = 0
        self.patience = sys.maxsize  # reading ends after so many damaged lines
        self._source = source
        self._is_record = is_record
        self._start = start
        self._end = end

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        head = self._source.stream.peek(1024)[:1024]
        indented = _INDENTED.match(head)
        array = _ARRAY.match(head)
        streamed = array or _UNINDENTED.match(head)
        if indented or streamed or not self._source.seekable:
            if self._start:  # such a file cannot be entered in the middle, so its first range reads all of it
                return iter(())
            self._end = sys.maxsize
        if indented:
            return self._indented(indented[1])
        return self._streamed("item" if array else "") if streamed else self._one_per_line()

    def _one_per_line(self) -> Iterator[tuple[int, Record]]:
        stream = self._source.stream
        position = stream.tell() if self._source.seekable else 0
        if self._start:
            position = stream.seek(self._start - 1)
            position += self._skip_line(self._end - position)
        readline, end, number = stream.readline, self._end, 0
        while position < end and (line := readline(MAX_LINE + 1)):
            position += len(line)
            number += 1
            try:
                record = strict_record(line)
            except (ValueError, RecursionError):
                if self._too_long(line, number):
                    position += self._skip_line()
                else:
                    yield from self._salvage(line, number)
                if self.damage.total() > self.patience:
                    break
            else:
                yield number, record
        self._finish(number)

    def _indented(self, indent: bytes) -> Iterator[tuple[int, Record]]:
        """Pretty-printed records, alone or in an array: each begins at a brace with the first one's indentation."""
        text, first, number = bytearray(), 0, 0
        opening, closing = indent + b"{", indent + b"}"
        while self.damage.total() <= self.patience and (line := self._source.stream.readline(MAX_LINE + 1)):
            number += 1
            if line.startswith(opening):
                yield from self._whole(text, first)
                text, first = bytearray(), number
            elif not text:
                if line.strip() in (b"", b"[", b"]", b"]["):
                    continue
                first = number
            if len(text) <= MAX_LINE:
                text += line
            if line.startswith(closing):
                yield from self._whole(text.rstrip().removesuffix(b",") + b"\n", first)
                text = bytearray()
        yield from self._whole(text.rstrip(), first)
        self._finish(number)

    def _whole(self, text: bytearray, number: int) -> Iterator[tuple[int, Record]]:
        if not self._too_long(text, number):
            try:
                yield number, strict_record(bytes(text))
            except (ValueError, RecursionError):
                yield from self._salvage(bytes(text), number)

    def _streamed(self, prefix: str) -> Iterator[tuple[int, Record]]:
        """JSON whose lines say nothing about its records, such as an array on one line."""
        import ijson

        from scanner.reading.feed import Feed, TooLargeError

        feed = Feed(self._source.stream, MAX_LINE)
        try:
            for item in ijson.items(feed, prefix, multiple_values=True, buf_size=feed.block):
                feed.reset()
                self._source.count_lines()
                if isinstance(item, dict):
                    yield 1, strict_record(encode(item))
                else:
                    self._count("lost", 1, "an element of the array is not a record")
        except ExpansionError:
            pass
        except TooLargeError:
            self._count("over_limit", 1, f"a record is past the limit of {MAX_LINE >> 20} MiB; the rest is skipped")
        except RecursionError:
            self.too_deep(1)
        except (ijson.JSONError, ValueError, ArithmeticError):
            self._count("lost", 1, "the JSON is damaged; nothing after the damage could be read")
        self._finish(1)

    def _salvage(self, line: bytes, number: int) -> Iterator[tuple[int, Record]]:
        if not line.strip().removeprefix(b"\xef\xbb\xbf"):
            return
        terminated = line.endswith(b"\n")
        salvage = Salvage(line, self._is_record, terminated, self._source.count_lines)
        try:
            for record in salvage:
                yield number, record
        except RecursionError:
            self.too_deep(number)
            return
        except ExpansionError:
            return
        if salvage.count:
            if not salvage.intact:
                self._count("recovered", number)
        elif terminated or not line.lstrip().startswith(b"{"):
            self._count("lost", number)
        elif not self._source.fault:
            self._count("incomplete_tail", number)

    def _too_long(self, line: bytes | bytearray, number: int) -> bool:
        if len(line) <= MAX_LINE or line.endswith(b"\n", MAX_LINE, MAX_LINE + 1):
            return False
        self._count("over_limit", number, f"the line is past the limit of {MAX_LINE >> 20} MiB and is skipped")
        return True

    def too_deep(self, number: int) -> None:
        self._count("over_limit", number, f"the line nests past the limit of {SURE_DEPTH} levels and is skipped")

    def _skip_line(self, most: int = sys.maxsize) -> int:
        skipped = 0
        while skipped < most and (block := self._source.stream.readline(_BLOCK)):
            skipped += len(block)
            if block.endswith(b"\n"):
                break
        return skipped

    def _finish(self, lines: int) -> None:
        self.lines = lines
        if self._source.fault:
            kind, message = self._source.fault
            self._count(kind, lines, message)

    def _count(self, kind: str, number: int, message: str | None = None) -> None:
        self.damage[kind] += 1
        message = message or _MESSAGES.get(kind)
        if message and self.damage[kind] <= MAX_WARNINGS:
            self.warnings.append((number, message))
