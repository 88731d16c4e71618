"""Look for secrets in every byte of some files."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec

from scanner.case.secrets.lines import secrets_by_line
from scanner.case.secrets.rules import Secret
from scanner.pipeline.collect import BATCH, OPEN_COST, cores
from scanner.pipeline.pool import can_spread, in_order
from scanner.pipeline.worker import Whereabouts
from scanner.reading.streams import open_source

WORTH_A_WORKER = 128 << 20  # bytes; each takes half a second to load the rules

_Found = list[tuple[int, Secret]] | None  # by line; None if the file cannot be read


class Sighting(NamedTuple):
    secret: Secret
    file: str
    line: int


def search(paths: Sequence[str], jobs: int | None) -> tuple[list[Sighting], list[str]]:
    """Every sighting, in the order of the paths, and the paths that could not be read."""
    files = {path: Whereabouts.of(path) for path in paths}
    count = min(jobs or cores(), sum(file.size for file in files.values()) // WORTH_A_WORKER)
    if count and jobs != 1 and can_spread():
        found = dict(_in_workers(files, count))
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


def _in_workers(files: dict[str, Whereabouts], count: int) -> Iterator[tuple[str, _Found]]:
    """Threads would share Python's lock, which only RE2 gives up."""
    batches: list[list[str]] = []
    room = 0
    for path in sorted(files, key=lambda path: files[path].size, reverse=True):
        if room <= 0:
            batches.append([])
            room = BATCH
        batches[-1].append(path)
        room -= files[path].size + OPEN_COST
    requests = ((batch, [files[path] for path in batch]) for batch in batches)
    for batch, found in in_order(work, None, requests, list[_Found], count):
        yield from zip(batch, found, strict=True)


def work(_: bytes) -> Callable[[bytes], list[_Found]]:
    decode = msgspec.msgpack.Decoder(list[Whereabouts]).decode
    return lambda request: [_in_file(file.adopted()) for file in decode(request)]
