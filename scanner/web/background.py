"""Work that takes too long for a page to wait for. It stands still while a page is made."""

import contextlib
import ctypes
import gc
import platform
import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from scanner.errors import ScanError, unforeseen

Source = TypeVar("Source")
Result = TypeVar("Result")

_LONGEST_PAUSE = 2.0  # seconds


class Turns:
    """Pages are made one at a time, and tasks stand still meanwhile: they would share one core with the page."""

    def __init__(self) -> None:
        self._lock, self._idle = threading.Lock(), threading.Event()
        self._idle.set()
        self._began = 0.0

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        with self._lock:
            self._began = time.monotonic()
            self._idle.clear()
            try:
                yield
            finally:
                self._idle.set()

    def let_tasks_run(self) -> None:
        """For the rest of this turn."""
        self._idle.set()

    def give_way(self) -> None:
        """Never for long, because the page may be waiting for a lock that this task holds."""
        if not self._idle.is_set():
            self._idle.wait(self._began + _LONGEST_PAUSE - time.monotonic())


class Task(Generic[Source, Result]):
    """Works something out, in a thread, and again when its source has changed. Until then the old result stands."""

    def __init__(self, work: Callable[[Source], Result]) -> None:
        self._work = work
        self._thread: threading.Thread | None = None
        self._version: int | None = None
        self.result: Result | None = None
        self.failure: str | None = None

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def is_done(self, version: int) -> bool:
        return self._version == version

    def start(self, source: Source, version: int) -> None:
        """A run is never cut short, or there would be no result while an agent keeps writing."""
        if not self.is_running and not self.is_done(version):
            self._thread = threading.Thread(target=self._run, args=(source, version), daemon=True)
            self._thread.start()

    def wait(self, seconds: float | None) -> None:
        if self._thread:
            self._thread.join(seconds)

    def _run(self, source: Source, version: int) -> None:
        try:
            self.result, self.failure = self._work(source), None
        except KeyboardInterrupt:  # polars raises it in every thread that runs a query
            self.result, self.failure = None, "interrupted"
        except BaseException as error:  # a panic of polars is no Exception
            self.result, self.failure = None, described(error)
        self._version = version


def release_memory() -> None:
    """A case refers to itself, and is too large to wait for the collector. glibc keeps what each thread has freed."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def described(error: BaseException) -> str:
    """For a page."""
    return str(error) if isinstance(error, ScanError) else unforeseen(error)
