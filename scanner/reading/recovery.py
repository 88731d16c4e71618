"""Find the whole records in a line that is not one valid record. The work is linear in the line's length."""

import json
import re
from collections.abc import Callable, Iterator

from scanner.reading.decoding import Record, encode, lenient, strict_record

# Each failed attempt costs one pass over the line, so their number is bounded.
MAX_ATTEMPTS = 32

_SPACE = re.compile(r"[\s\ufeff]*")
_OPENING = re.compile(r'\{\s*"')
_PIECE = re.compile(r"[^\0]+")
_BACKWARDS = re.compile(r'"\\*|[{}]')


class Salvage:
    """Iterate for the whole records. Afterwards, `intact` says that the line was one record and nothing else.

    An object in a fragment may be a record that was appended to it, or a value of the fragment's own. Where the
    syntax cannot tell, `is_record` decides. A last line that is still being written had nothing appended to it.
    `step` is called for each piece of the line, and may end the work by raising.
    """

    def __init__(
        self,
        line: bytes,
        is_record: Callable[[Record], bool],
        terminated: bool,
        step: Callable[[], None] = lambda: None,
    ) -> None:
        self._step = step
        self._text = line.decode("utf-8", "replace")
        self._is_record = is_record
        self._terminated = terminated
        self._attempts = 0
        self._skipped = False
        self.count = 0

    @property
    def intact(self) -> bool:
        return self.count == 1 and not self._skipped and "\0" not in self._text

    def __iter__(self) -> Iterator[Record]:
        for piece in _PIECE.finditer(self._text):
            self._step()
            for record in self._records(piece[0]):
                self.count += 1
                yield record

    def _records(self, text: str) -> Iterator[Record]:
        position, in_step = _skip_space(text, 0), True
        while position < len(text) and self._attempts < MAX_ATTEMPTS:
            if position:
                self._step()
            record, end = _decode_at(text, position)
            if record is not None and self._stands_alone(record, text, position, end, in_step):
                yield record
                position, in_step = _skip_space(text, end), True
                continue
            if record is None:
                self._attempts += 1
                yield from self._ending_at(text, position, end)
                end = max(position + 1, end - 2)  # a cut string swallows the next record's `{"`
            self._skipped = True
            opening = _OPENING.search(text, end)
            position, in_step = opening.start() if opening else len(text), False
        if position < len(text):
            yield from self._ending_at(text, position - 1, len(text))

    def _ending_at(self, text: str, after: int, end: int) -> Iterator[Record]:
        """The record that a fragment swallowed as a value, if one ends where decoding failed."""
        fragment = text[after + 1 : end].rstrip()
        start = _matching_brace(fragment) if fragment.endswith("}") else None
        if start is not None:
            record, stop = _decode_at(fragment, start)
            if record is not None and stop == len(fragment):
                start += after + 1
                if self._stands_alone(record, text, start, end):
                    yield record

    def _stands_alone(self, record: Record, text: str, start: int, end: int, in_step: bool = False) -> bool:
        """`in_step`: it begins the line, or follows a whole record."""
        following = _skip_space(text, end)
        if text[following : following + 1] in (",", "]", "}"):
            return in_step and self._is_record(record)
        if in_step or not record:
            return in_step
        if text[max(0, start - 64) : start].rstrip().endswith((":", ",", "[")):
            return (self._terminated or following < len(text)) and self._is_record(record)
        return True


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _decode_at(text: str, position: int) -> tuple[Record | None, int]:
    """The object that starts here and its end, or None and the place where decoding failed."""
    if text[position] != "{":
        return None, position
    try:
        value, end = lenient.raw_decode(text, position)
    except json.JSONDecodeError as error:
        return None, error.pos
    return strict_record(encode(value)), end


def _matching_brace(text: str) -> int | None:
    """Where the object that ends the text begins."""
    depth, in_string = 0, False
    for token in _BACKWARDS.finditer(text[::-1]):
        if token[0][0] == '"':
            in_string ^= len(token[0]) % 2 == 1  # an odd run of backslashes escapes the quote
        elif not in_string:
            depth += 1 if token[0] == "}" else -1
            if not depth:
                return len(text) - token.end()
    return None
