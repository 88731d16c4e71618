"""Start worker processes, each with pipes of its own. A death shows as the end of a pipe, and cannot hang a scan.

`multiprocessing` would import the caller's script again.
"""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from scanner.pipeline.worker import serve
from scanner.reading import spool

_START = "import sys; sys.path[:] = sys.argv[1:]; from scanner.pipeline.worker import main; main()"


class Process(NamedTuple):
    requests: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]
    wait: Callable[[], object]


@contextlib.contextmanager
def started(count: int) -> Iterator[list[Process]]:
    """Forks where that is safe, which spares each worker its imports. All have ended once the block has."""
    processes: list[Process] = []
    try:
        for _ in range(count):
            processes.append(_forked(processes) if _is_alone() else _fresh())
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


def _fresh() -> Process:
    process = subprocess.Popen(
        [sys.executable, "-S", "-c", _START, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pass_fds=spool.descriptors(),
    )
    assert process.stdin and process.stdout
    return Process(process.stdin, process.stdout, process.kill, process.wait)


def _forked(others: list[Process]) -> Process:
    (their_requests, requests), (replies, their_replies) = _pipe(), _pipe()
    with their_requests, their_replies:
        if not (pid := os.fork()):
            try:
                for number in (signal.SIGINT, signal.SIGTERM):  # the caller's handlers are not meant for a worker
                    signal.signal(number, signal.SIG_DFL)
                for pipe in (requests, replies, *(pipe for other in others for pipe in other[:2])):
                    pipe.close()
                serve(their_requests, their_replies)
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
