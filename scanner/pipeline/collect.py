"""Read files into their entries, in this process or in workers."""

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator

from scanner.pipeline.classify import FileRules
from scanner.pipeline.extract import Extraction, Extractor, Job, Settings
from scanner.reading.find import COMPRESSED, File
from scanner.schema.facts import Catalogue
from scanner.schema.layout import layouts
from scanner.schema.parts import Entry, Part, Task

RANGE = 32 << 20  # a larger file is read in ranges of this size, whatever the number of workers
BATCH = 8 << 20
OPEN_COST = 16 << 10  # opening a file costs about as much as reading so many bytes
WORTH_WORKERS = 24 << 20

Progress = Callable[[int, int], None]  # (bytes read, bytes in all)
Done = tuple[int, int, Extraction]  # a batch's position, and the extractor that read it
_Work = tuple[int, Job, Entry, int]  # its cost, and where its part goes


class Collector:
    """`jobs=None` uses every core, if there is enough to read. `started` is called once any workers are at work."""

    def __init__(
        self,
        settings: Settings,
        jobs: int | None = 1,
        progress: Progress | None = None,
        started: Callable[[], object] = lambda: None,
    ) -> None:
        self.settings = settings
        self.catalogues = {name: Catalogue() for name in settings.vocabulary.harnesses}
        self._jobs = jobs
        self._progress = progress
        self._started = started

    def collect(self, files: list[File], arrived: Callable[[Part], object] = lambda part: None) -> list[Entry]:
        """An entry for each file, in the same order."""
        entries = list(map(FileRules().entry, files))
        self.read([Task(entry) for entry, wanted in entries if wanted], arrived)
        return [entry for entry, _ in entries]

    def read(self, tasks: list[Task], arrived: Callable[[Part], object] = lambda part: None) -> None:
        """Add the parts that each task asks for to its entry."""
        work: list[_Work] = []
        for task in tasks:
            for cost, job in _jobs(task):
                work.append((cost, job, task.entry, len(task.entry.parts)))
                task.entry.parts.append(Part())
        done, total = 0, sum(item[0] for item in work)
        count = self._jobs or max(1, min(cores(), total // (WORTH_WORKERS // 2)))
        batches = _batches(work, total, count)
        numbers: defaultdict[tuple[int, str], list[int]] = defaultdict(lambda: [0])  # from an extractor's to ours
        packed_as = layouts(self.settings.private)
        jobs = [[item[1] for item in batch] for batch in batches]
        # Closing ends the workers at once, should anything interrupt this loop.
        with contextlib.closing(self._replies(jobs, min(count, len(jobs)))) as replies:
            for index, extractor, reply in replies:
                for harness, facts in reply.facts.items():
                    numbers[extractor, harness] += map(self.catalogues[harness].number, facts)
                for (cost, _, entry, position), part in zip(batches[index], reply.parts, strict=True):
                    for section in part.sections:
                        ours = numbers[extractor, section.harness]
                        section.harness = sys.intern(section.harness)
                        section.tables = {
                            sys.intern(name): packed_as[name].renumbered(rows, ours)
                            for name, rows in section.tables.items()
                        }
                    entry.parts[position] = part
                    arrived(part)
                    done += cost
                if self._progress:
                    self._progress(done, total)

    def _replies(self, batches: list[list[Job]], count: int) -> Generator[Done, None, None]:
        if count > 1:
            from scanner.pipeline.pool import read_batches

            yield from read_batches(batches, self.settings, count, self._started)
        elif batches:
            extractor = Extractor(self.settings)
            yield from ((index, 0, extractor.read(batch)) for index, batch in enumerate(batches))


def _batches(work: list[_Work], total: int, count: int) -> list[list[_Work]]:
    batches: list[list[_Work]] = []
    room, left = 0, total
    for item in sorted(work, key=lambda item: item[0], reverse=True):
        if room <= 0:
            batches.append([])
            room = min(BATCH, left // (4 * count))  # smaller towards the end, so that the workers finish together
        batches[-1].append(item)
        room -= item[0]
        left -= item[0]
    return batches


def _jobs(task: Task) -> Iterator[tuple[int, Job]]:
    path, size = task.entry.path, task.entry.size
    assert path
    if path.endswith(COMPRESSED):
        yield size * 8 + OPEN_COST, Job(path)
        return
    for start in range(task.start, min(task.end, size), RANGE):
        end = start + RANGE if start + RANGE < min(task.end, size) else task.end
        yield min(end, size) - start + OPEN_COST, Job(path, start, end)
    if task.tail > task.end:
        yield task.tail - task.end + OPEN_COST, Job(path, task.end, task.tail)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
