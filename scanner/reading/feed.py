"""Feed ijson, which is strict and unbounded, with what it can take."""

import codecs
import io
import re
from collections import deque

# Strings are matched so that nothing inside them is taken for a number. One that the block cuts runs to its end.
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+("|\\?\Z)|-?Infinity|NaN|-?[0-9][0-9.eE+-]*+', re.DOTALL)
_ESCAPE = re.compile(rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)|\\.", re.DOTALL)
_PLAIN_NUMBER = re.compile(rb"-?[0-9]{1,18}")


class TooLargeError(Exception):
    pass


class Feed:
    """A stream of valid UTF-8 without lone surrogates, in which every number is a small integer.

    It refuses to hand out more than `limit` bytes between two calls of `reset`.
    """

    block = 1 << 20

    def __init__(self, stream: io.BufferedReader, limit: int) -> None:
        self._stream = stream
        self._limit = limit
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = b""
        self._given = 0

    def reset(self) -> None:
        self._given = 0

    def read(self, size: int) -> bytes:
        """Blocks end between tokens, so ijson never sees a string in pieces, which it joins in quadratic time."""
        while size:
            fresh = self._stream.read(max(size, len(self._held)))
            self._given += len(fresh)
            text = self._held + self._decoder.decode(fresh).encode()
            end = _last_boundary(text) if fresh else len(text)
            self._held = text[end:]
            if max(len(self._held), self._given - 2 * len(fresh)) > self._limit:
                raise TooLargeError
            if end or not fresh:
                return _TOKEN.sub(_mend, text[:end])
        return b""


def _last_boundary(text: bytes) -> int:
    """The start of the last string or number: whatever stands before it is whole."""
    last = deque(_TOKEN.finditer(text), maxlen=1)
    return last[0].start() if last else 0


def _mend(token: re.Match[bytes]) -> bytes:
    text = token[0]
    if token[1] is not None:
        return _ESCAPE.sub(lambda escape: b"?" if escape[1] else escape[0], text) if b"\\u" in text else text
    if _PLAIN_NUMBER.fullmatch(text):
        return text
    try:
        number = float(text[:100])
        return b"%d" % number if abs(number) < 1e18 else b"-1"
    except ValueError:
        return text
