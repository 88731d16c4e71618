"""Decide what each file is, and read the ones that may be transcripts."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Generator, Iterator

from scanner.harnesses.parser import Settings
from scanner.harnesses.registry import REGISTRY, side_kind
from scanner.pipeline.extract import Extractor, Job
from scanner.reading.find import COMPRESSED, File
from scanner.rows import Entry, Part

RANGE = 32 << 20  # a larger file is read in ranges of this size, whatever the number of workers
BATCH = 8 << 20
OPEN_COST = 16 << 10  # opening a file costs about as much as reading so many bytes
WORTH_WORKERS = 24 << 20

Progress = Callable[[int, int], None]  # (bytes read, bytes in all)


def collect(
    files: list[File],
    settings: Settings,
    jobs: int | None,
    progress: Progress | None,
    started: Callable[[], object] = lambda: None,
) -> list[Entry]:
    """An entry for each file, in the same order. `jobs=None` uses every core, if there is enough to read.

    `started` is called once the workers, if there are any, are at work.
    """
    entries = [Entry(file.path, file.size, [], side_kind(file.path, file.root)) for file in files]
    off_limits = _OffLimits()
    work = [
        (cost, job, entry, position)
        for file, entry in zip(files, entries, strict=True)
        if not entry.side and file.size and not off_limits.covers(file)
        for position, (cost, job) in enumerate(_jobs(file))
    ]
    for _, _, entry, _ in work:
        entry.parts.append(Part())
    work.sort(key=lambda item: item[0], reverse=True)
    total = sum(item[0] for item in work)
    if jobs is None:
        jobs = max(1, min(_cores(), total // (WORTH_WORKERS // 2)))

    batches: list[list[tuple[int, Job, Entry, int]]] = []
    room, left = 0, total
    for item in work:
        if room <= 0:
            batches.append([])
            room = min(BATCH, left // (4 * jobs))  # smaller towards the end, so that the workers finish together
        batches[-1].append(item)
        room -= item[0]
        left -= item[0]

    done = 0
    facts: dict[int, bytes] = {}  # most parts have the same ones, which are then held once
    # Closing ends the workers at once, should anything interrupt this loop.
    with contextlib.closing(_read([[item[1] for item in batch] for batch in batches], settings, jobs)) as finished:
        for index, parts in finished:
            if not done:
                started()
            for (cost, _, entry, position), part in zip(batches[index], parts, strict=True):
                part.facts = {number: facts.setdefault(number, fact) for number, fact in part.facts.items()}
                entry.parts[position] = part
                done += cost
            if progress:
                progress(done, total)
    return entries


def _read(batches: list[list[Job]], settings: Settings, jobs: int) -> Generator[tuple[int, list[Part]], None, None]:
    if min(jobs, len(batches)) > 1:
        from scanner.pipeline.workers import read_batches

        return read_batches(batches, settings, min(jobs, len(batches)))
    extractor = Extractor(settings)
    return ((index, [extractor.read(job) for job in batch]) for index, batch in enumerate(batches))


def _jobs(file: File) -> Iterator[tuple[int, Job]]:
    if file.path.endswith(COMPRESSED):
        yield file.size * 8 + OPEN_COST, Job(file.path)
        return
    for start in range(0, file.size, RANGE):
        end = start + RANGE
        yield min(RANGE, file.size - start) + OPEN_COST, Job(file.path, start, end if end < file.size else sys.maxsize)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _OffLimits:
    """What a configuration folder holds besides transcripts, such as credentials, is counted but not opened."""

    def __init__(self) -> None:
        self._names = frozenset().union(*(harness.never_opened for harness in REGISTRY.values()))
        self._under = functools.cache(self._is_under)

    def covers(self, file: File) -> bool:
        return self._is_under(file.path, file.root)

    def _is_under(self, path: str, root: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        if path == root or not folder:
            return False
        if name in self._names and (name.endswith(".json") or self._is_listed(folder, name)):
            return True
        return self._under(folder, root)

    @staticmethod
    def _is_listed(folder: str, name: str) -> bool:
        return any(
            name in harness.never_opened and os.path.isdir(os.path.join(folder, harness.marker))
            for harness in REGISTRY.values()
        )
