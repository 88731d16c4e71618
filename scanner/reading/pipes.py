"""Read standard input, or a pipe that was named as a path, into the spool."""

import os
import stat
import sys

from scanner.errors import ScanError
from scanner.reading import spool

STANDARD, STANDARD_NAME = "-", "(standard input)"

_BLOCK = 1 << 20
_WAIT = 1.0  # seconds, for a named pipe to get a writer


def is_pipe(path: str) -> bool:
    try:
        return path == STANDARD or stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return False


def drain(path: str) -> spool.Held:
    if path == STANDARD:
        if sys.stdin is None or sys.stdin.isatty():
            raise ScanError("- stands for standard input, but nothing is piped to it")
        return spool.add(iter(lambda: sys.stdin.buffer.read(_BLOCK), b""))
    import selectors

    # A plain `open` would wait for ever on a pipe that nobody writes to. This way it reads as empty.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as pipe:
        with selectors.PollSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            selector.select(_WAIT)
        os.set_blocking(pipe.fileno(), True)
        return spool.add(iter(lambda: pipe.read(_BLOCK), b""))
