"""Split JSON whose lines say nothing about its records, such as an array on one line."""

import io
import json
import re
from collections.abc import Iterator

from scanner.reading.decoding import lenient

BLOCK = 1 << 20

_BETWEEN = {True: re.compile(r"[ \t\r\n,\[\]]*"), False: re.compile(r"[ \t\r\n]*")}
_LONGEST_TOKEN = 16  # a number, a constant or an escape that a block may have cut


class TooLargeError(Exception):
    pass


def values(stream: io.BufferedReader, in_array: bool, limit: int) -> Iterator[tuple[int, int, bytes]]:
    """(line, offset from the stream's position, bytes) of each value. Raises ValueError at damage.

    The text is held as Latin-1, so that a position in it is one in the bytes. A value that is not yet whole doubles
    the text, which keeps the work in proportion to the size.
    """
    text, start, position, line, ended = "", 0, 0, 1, False
    while True:
        between = _BETWEEN[in_array].match(text, position)
        first = between.end() if between else position
        line += text.count("\n", position, first)
        position = first
        end = _end_of_value(text, position, ended) if position < len(text) else None
        if end is None and ended:
            return
        if (len(text) if end is None else end) - position > limit:
            raise TooLargeError
        if end is None:
            held = len(text) - position
            fresh = stream.read(max(BLOCK, min(held, limit + 1 - held)))
            text, start, position, ended = text[position:] + fresh.decode("latin-1"), start + position, 0, not fresh
        else:
            yield line, start + position, text[position:end].encode("latin-1")
            line += text.count("\n", position, end)
            position = end


def _end_of_value(text: str, position: int, ended: bool) -> int | None:
    """None if more text may complete it."""
    try:
        end = lenient.raw_decode(text, position)[1]
    except json.JSONDecodeError as error:
        if ended or not (error.msg.startswith("Unterminated") or error.pos > len(text) - _LONGEST_TOKEN):
            raise
        return None
    return end if ended or text[position] == "{" or end < len(text) - _LONGEST_TOKEN else None
