"""Spread batches over worker processes, each with pipes of its own. A death ends a pipe, and cannot hang a scan.

`multiprocessing` would import the caller's script again, and loky is too slow to start (see the benchmark).
"""

import contextlib
import itertools
import os
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import IO, NamedTuple, TypeVar

import msgspec

from scanner.errors import ScanError, argument
from scanner.pipeline.extract import Extraction, Extractor, Job, Settings
from scanner.pipeline.worker import Whereabouts, Work, extraction, receive, send, serve
from scanner.reading import spool

T = TypeVar("T")
U = TypeVar("U")

_DIED = "a worker process died (out of memory?), so the counts would be short"
_FAILED = "a worker process failed with {}, so the counts would be short"
_decode = msgspec.msgpack.Decoder(Extraction | str).decode

Done = tuple[int, int, Extraction]  # a batch's position, and the worker that read it

_START = """
import gc, sys
gc.disable()
sys.path[:] = sys.argv[1:]
from scanner.pipeline.worker import main
from {} import {} as work
main(work)
"""


class Process(NamedTuple):
    requests: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]
    wait: Callable[[], object]


def can_spread() -> bool:
    return not spool.descriptors() or spool.can_be_shared()


def read_batches(
    batches: list[list[Job]], settings: Settings, count: int, started: Callable[[], object]
) -> Generator[Done, None, None]:
    if not can_spread():
        extractor = Extractor(settings)
        yield from ((position, 0, extractor.read(batch)) for position, batch in enumerate(batches))
        return
    waiting = deque(enumerate(batches))
    finished: queue.SimpleQueue[Done | str] = queue.SimpleQueue()
    with contextlib.ExitStack() as workers:
        for number, process in enumerate(workers.enter_context(_processes(extraction, count))):
            workers.enter_context(_Worker(number, process, settings, waiting, finished))
        started()
        for _ in batches:
            done = finished.get()
            if isinstance(done, str):
                raise _stopped(done)
            yield done


def in_order(
    work: Work, settings: object, requests: Iterable[tuple[T, object]], reply: type[U], count: int
) -> Generator[tuple[T, U], None, None]:
    """Each request's label, with its reply. A worker is only one request ahead, so replies never pile up."""
    decode = msgspec.msgpack.Decoder(reply | str).decode
    waiting, asked = iter(requests), deque[tuple[T, Process]]()

    def ask(process: Process) -> None:
        for label, request in itertools.islice(waiting, 1):
            send(process.requests, request)
            asked.append((label, process))

    with _processes(work, count) as running:
        try:
            for process in running:
                send(process.requests, settings)
                ask(process)
            while asked:
                label, process = asked.popleft()
                answer = receive(process.replies)
                ask(process)
                if isinstance(decoded := decode(answer), str):
                    raise _stopped(_FAILED.format(decoded))
                yield label, decoded
        except (EOFError, OSError):
            raise _stopped(_DIED) from None


def _stopped(why: str) -> ScanError:
    return ScanError(f"{why}. {argument('jobs', 1)} reads without workers")


class _Worker:
    """A process, a thread that feeds it, and a thread that drains it."""

    def __init__(
        self,
        number: int,
        process: Process,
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
                send(self._process.requests, [(Whereabouts.of(path), start, end) for path, start, end in batch])

    def _drain(self) -> None:
        failure = _DIED
        try:
            while isinstance(reply := _decode(receive(self._process.replies)), Extraction):
                self._finished.put((self._given.get(), self._number, reply))
                self._room.release()
            failure = _FAILED.format(reply)
        except (EOFError, OSError, MemoryError, msgspec.DecodeError):
            pass
        finally:
            self._finished.put(failure)


@contextlib.contextmanager
def _processes(work: Work, count: int) -> Iterator[list[Process]]:
    """Forks where that is safe, which spares each worker its imports. All have ended once the block has."""
    processes: list[Process] = []
    try:
        for _ in range(count):
            try:
                processes.append(_forked(work, processes) if _is_alone() else _fresh(work))
            except OSError as error:
                raise _stopped(f"cannot start a worker process: {error.strerror}") from None
        yield processes
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            for pipe in (process.requests, process.replies):
                with contextlib.suppress(OSError):
                    pipe.close()
            process.wait()


def _is_alone() -> bool:
    """Whether this is Linux and no other thread runs, not even a library's: it might hold a lock."""
    return sys.platform == "linux" and os.path.isdir("/proc/self/task") and len(os.listdir("/proc/self/task")) == 1


def _fresh(work: Work) -> Process:
    process = subprocess.Popen(
        [sys.executable, "-S", "-c", _START.format(work.__module__, work.__name__), *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pass_fds=spool.descriptors(),
    )
    assert process.stdin and process.stdout
    return Process(process.stdin, process.stdout, process.kill, process.wait)


def _forked(work: Work, others: list[Process]) -> Process:
    (their_requests, requests), (replies, their_replies) = _pipe(), _pipe()
    with their_requests, their_replies:
        if not (pid := os.fork()):
            try:
                for number in (signal.SIGINT, signal.SIGTERM):  # the caller's handlers are not meant for a worker
                    signal.signal(number, signal.SIG_DFL)
                for pipe in (requests, replies, *(pipe for other in others for pipe in other[:2])):
                    pipe.close()
                serve(work, their_requests, their_replies)
            finally:
                os._exit(1)

    def kill() -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)

    def wait() -> None:
        with contextlib.suppress(ChildProcessError):  # a caller that ignores SIGCHLD has nothing to wait for
            os.waitpid(pid, 0)

    return Process(requests, replies, kill, wait)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
