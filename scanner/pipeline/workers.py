"""Spread batches over worker processes."""

import contextlib
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator

import msgspec

from scanner.errors import ScanError, argument
from scanner.pipeline import processes
from scanner.pipeline.extract import Extractor, Job, Reply, Settings
from scanner.pipeline.worker import receive, send
from scanner.reading import spool

_DIED = "a worker process died (out of memory?), so the counts would be short"
_decode = msgspec.msgpack.Decoder(Reply | str).decode

Done = tuple[int, int, Reply]  # a batch's position, and the worker that read it


def read_batches(
    batches: list[list[Job]], settings: Settings, count: int, started: Callable[[], object]
) -> Generator[Done, None, None]:
    if spool.descriptors() and not spool.can_be_shared():
        extractor = Extractor(settings)
        yield from ((position, 0, extractor.read(batch)) for position, batch in enumerate(batches))
        return
    waiting = deque(enumerate(batches))
    finished: queue.SimpleQueue[Done | str] = queue.SimpleQueue()
    with contextlib.ExitStack() as workers:
        try:
            running = workers.enter_context(processes.started(count))
        except OSError as error:
            raise _stopped(f"cannot start a worker process: {error.strerror}") from None
        for number, process in enumerate(running):
            workers.enter_context(_Worker(number, process, settings, waiting, finished))
        started()
        for _ in batches:
            done = finished.get()
            if isinstance(done, str):
                raise _stopped(done)
            yield done


def _stopped(why: str) -> ScanError:
    return ScanError(f"{why}. {argument('jobs', 1)} reads without workers")


class _Worker:
    """A process, a thread that feeds it, and a thread that drains it."""

    def __init__(
        self,
        number: int,
        process: processes.Process,
        settings: Settings,
        waiting: deque[tuple[int, list[Job]]],
        finished: "queue.SimpleQueue[Done | str]",
    ) -> None:
        self._number, self._process = number, process
        self._settings, self._waiting, self._finished = settings, waiting, finished
        self._given: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._room = threading.Semaphore(2)  # it holds its next batch while it reads one, and so never waits
        self._threads = [threading.Thread(target=target, daemon=True) for target in (self._feed, self._drain)]

    def __enter__(self) -> None:
        for thread in self._threads:
            thread.start()

    def __exit__(self, *_: object) -> None:
        self._waiting.clear()
        self._process.kill()
        self._room.release()
        for thread in self._threads:
            thread.join()

    def _feed(self) -> None:
        with contextlib.suppress(IndexError, OSError):  # no batch is left, or the other thread reports the death
            send(self._process.requests, self._settings)
            while self._room.acquire():
                position, batch = self._waiting.popleft()
                self._given.put(position)
                jobs = [(os.fsencode(job.path), job.start, job.end, spool.held.get(job.path)) for job in batch]
                send(self._process.requests, jobs)

    def _drain(self) -> None:
        failure = _DIED
        try:
            while isinstance(reply := _decode(receive(self._process.replies)), Reply):
                self._finished.put((self._given.get(), self._number, reply))
                self._room.release()
            failure = f"a worker process failed with {reply}, so the counts would be short"
        except (EOFError, OSError, MemoryError, msgspec.DecodeError):
            pass
        finally:
            self._finished.put(failure)
