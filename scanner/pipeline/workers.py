"""Worker processes. Each has a pipe of its own, so a death shows as the end of that pipe and can never hang a scan."""

import contextlib
import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from multiprocessing import connection
from typing import Any

import msgspec

from scanner.errors import ScanError
from scanner.harnesses.parser import Settings
from scanner.pipeline.extract import Extractor, Job
from scanner.rows import Part

# A worker holds its next batch while it reads one, so that it never waits for this process. Only a batch's
# position is sent, which always fits the pipe: if both ends blocked on a write, neither would read.
_AHEAD = 2
_DIED = "a worker process died (out of memory?), so the counts would be short. --jobs 1 reads without workers"


def read_batches(batches: list[list[Job]], settings: Settings, count: int) -> Iterator[tuple[int, list[Part]]]:
    """Yields (position of the batch, its parts) as they are finished."""
    context = multiprocessing.get_context("spawn")
    waiting = deque(range(len(batches)))
    given: dict[Any, deque[int]] = {}
    processes = []

    def give(pipe: Any) -> None:
        if waiting:
            given[pipe].append(waiting.popleft())
            pipe.send(given[pipe][-1])

    try:
        with _interrupts_held():
            for _ in range(count):
                ours, theirs = context.Pipe()
                process = context.Process(target=_work, args=(theirs,), daemon=True)
                process.start()
                processes.append(process)
                theirs.close()
                given[ours] = deque()
        for pipe in given:
            pipe.send((settings, batches))
        for pipe in list(given) * _AHEAD:
            give(pipe)
        while busy := [pipe for pipe, positions in given.items() if positions]:
            for pipe in connection.wait(busy):
                assert not isinstance(pipe, int)
                reply = _REPLY.decode(pipe.recv_bytes())  # type: ignore[union-attr]
                if isinstance(reply, str):
                    raise ScanError(f"a worker process failed with {reply}, so the counts would be short")
                give(pipe)
                yield given[pipe].popleft(), reply
    except (EOFError, OSError):
        raise ScanError(_DIED) from None
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.join()
        for pipe in given:
            pipe.close()


_REPLY = msgspec.msgpack.Decoder(list[Part] | str)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the mask, so Ctrl-C reaches only this process, even while they start."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(pipe: connection.Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # reading makes no cycles, and collections would walk every row
    with contextlib.suppress(EOFError, OSError):
        settings, batches = pipe.recv()
        extractor = Extractor(settings)
        while True:
            batch = batches[pipe.recv()]
            reply: list[Part] | str
            try:
                reply = [extractor.read(job) for job in batch]
            except Exception as error:  # only the name is passed on: a message could quote a record
                reply = type(error).__name__
            pipe.send_bytes(msgspec.msgpack.encode(reply))
