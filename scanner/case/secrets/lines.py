"""The secrets in a stream of bytes, each with its line."""

import io
import re
from collections.abc import Iterator

from scanner.case.secrets.rules import REACH, Secret, secrets_in, suspects
from scanner.reading.records import MAX_LINE

_BLOCK = 1 << 20
_PIECE = 1 << 23  # a longer line is searched in pieces
_KEY_EDGE = re.compile(rb"-----(BEGIN|END)[ A-Z0-9]*PRIVATE KEY(?: BLOCK)?-----")
# A line of a private key in plain text, which may have a number or a file's name before it.
_KEY_LINE = re.compile(rb"(?:\S{0,200}[:-]|[^A-Za-z\n]{0,24})(?:[A-Za-z0-9+/=]*|[\w-]{1,20}: .*)\r?\n")


def secrets_by_line(stream: io.BufferedIOBase, longest_line: float = MAX_LINE) -> Iterator[tuple[int, Secret]]:
    line = 1
    for block, is_cut in _blocks(stream, longest_line):
        counted = done = 0
        for start, end in suspects(block, b"\n"):
            if start >= done:
                start, done = _with_whole_key(block, start, end, done)
                line, counted = line + block.count(b"\n", counted, start), start
                found = secrets_in(block[start:done])
                yield from ((line, secret) for secret in found if not (is_cut and block.endswith(secret.value)))
        line += block.count(b"\n", counted)


def _blocks(stream: io.BufferedIOBase, longest_line: float) -> Iterator[tuple[bytes, bool]]:
    """Whole lines, or else a piece that is cut and that the next overlaps. What is past `longest_line` is skipped."""
    while block := stream.read(_BLOCK):
        if b"-----BEGIN" in block[-REACH:]:
            block += stream.read(REACH)
        length = 0
        while len(piece := stream.readline(_PIECE)) == _PIECE and not piece.endswith(b"\n"):
            length += _PIECE
            if length <= longest_line:
                yield block + piece, True
            block = piece[-REACH:]
        yield (block + piece if length <= longest_line else b"\n"), False


def _with_whole_key(block: bytes, start: int, end: int, earliest: int) -> tuple[int, int]:
    """In a file of plain text, a private key goes over many lines."""
    edges = _KEY_EDGE.findall(block, start, end)
    if edges[-1:] == [b"BEGIN"]:
        while following := _KEY_LINE.match(block, end):
            end = following.end()
        if block.find(b'"', end, last := block.find(b"\n", end) + 1 or len(block)) < 0:
            end = last
    elif edges == [b"END"]:
        while start > earliest and _KEY_LINE.match(block, before := block.rfind(b"\n", 0, start - 1) + 1):
            start = before
    return start, end
