"""The errors that a caller can act on. Their messages never quote a record."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

# Any other argument's flag is its name, with hyphens.
_FLAGS = {"kinds": "--in", "labels": "--label", "output": "-o", "sections": "--section", "text": "--show-text"}
_in_command = False


class ScanError(Exception):
    """The scan could not be made: bad arguments, no transcript, a worker that died."""


class NothingFoundError(ScanError):
    """The paths hold no transcript."""


class GateError(ScanError):
    """A document is not a scan that is safe to publish."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.path}: {self.problem}"


def argument(name: str, value: object = None) -> str:
    """An argument, for a message, as the caller would write it: `jobs=1` in a program and `--jobs 1` in a command."""
    if not _in_command:
        return f"`{name}`" if value is None else f"{name}={value!r}"
    flag = _FLAGS.get(name) or f"--{name.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {value}"


@contextlib.contextmanager
def arguments_as_flags() -> Iterator[None]:
    """For as long as a command runs, and in all its threads."""
    global _in_command
    before, _in_command = _in_command, True
    try:
        yield
    finally:
        _in_command = before


def unforeseen(error: BaseException | None) -> str:
    """Print where it was raised, and return a message. Its own could quote a record."""
    import traceback

    traceback.print_tb(error.__traceback__ if error else None)
    return f"internal error ({type(error).__name__}). Please report the lines in the terminal"


def hide_messages_of_threads(complain: Callable[[str], None]) -> None:
    """For a command: Python would print the whole of an exception that nothing can catch."""
    threading.excepthook = lambda failure: complain(unforeseen(failure.exc_value))
    sys.unraisablehook = lambda failure: complain(unforeseen(failure.exc_value))
