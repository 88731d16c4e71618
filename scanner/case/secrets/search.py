"""Look for secrets in every byte of some files."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec

from scanner.case.secrets.rules import REACH, Secret, secrets_in, suspects
from scanner.pipeline.collect import BATCH, OPEN_COST, cores
from scanner.pipeline.pool import can_spread, in_order
from scanner.pipeline.worker import Whereabouts
from scanner.reading.records import MAX_LINE
from scanner.reading.streams import open_source

WORTH_A_WORKER = 128 << 20  # bytes; each takes half a second to load the rules
_BLOCK = 1 << 20
_PIECE = 1 << 23  # a longer line is searched in pieces
_KEY_EDGE = re.compile(rb"-----(BEGIN|END)[ A-Z0-9]*PRIVATE KEY(?: BLOCK)?-----")
# A line of a private key in plain text, which may have a number or a file's name before it.
_KEY_LINE = re.compile(rb"(?:\S{0,200}[:-]|[^A-Za-z\n]{0,24})(?:[A-Za-z0-9+/=]*|[\w-]{1,20}: .*)\r?\n")


_Found = list[tuple[int, Secret]] | None  # by line; None if the file cannot be read


class Sighting(NamedTuple):
    secret: Secret
    file: str
    line: int


def search(paths: Sequence[str], jobs: int | None) -> tuple[list[Sighting], list[str]]:
    """Every sighting, in the order of the paths, and the paths that could not be read."""
    sizes = {path: Whereabouts.of(path).size for path in paths}
    count = min(jobs or cores(), sum(sizes.values()) // WORTH_A_WORKER)
    if count and jobs != 1 and can_spread():
        found = dict(_in_workers(sizes, count))
    else:
        threads = ThreadPoolExecutor(jobs or cores())
        try:
            found = dict(zip(paths, threads.map(_in_file, paths), strict=True))
        finally:
            threads.shutdown(cancel_futures=True)
    sightings = [Sighting(secret, path, line) for path in paths for line, secret in found[path] or ()]
    return sightings, [path for path in paths if found[path] is None]


def _in_file(path: str) -> _Found:
    try:
        with open_source(path) as source:
            found = dict.fromkeys(secrets_by_line(source.stream))
    except OSError:
        return None
    return [(line, secret) for line, secret in found if secret.after is None]


def _in_workers(sizes: dict[str, int], count: int) -> Iterator[tuple[str, _Found]]:
    """More than half of the work holds Python's lock, so threads gain little."""
    batches: list[list[str]] = []
    room = 0
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if room <= 0:
            batches.append([])
            room = BATCH
        batches[-1].append(path)
        room -= sizes[path] + OPEN_COST
    requests = ((batch, list(map(Whereabouts.of, batch))) for batch in batches)
    for batch, found in in_order(work, None, requests, list[_Found], count):
        yield from zip(batch, found, strict=True)


def work(_: bytes) -> Callable[[bytes], list[_Found]]:
    decode = msgspec.msgpack.Decoder(list[Whereabouts]).decode
    return lambda request: [_in_file(file.adopted()) for file in decode(request)]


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
