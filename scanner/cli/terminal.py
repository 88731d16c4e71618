"""Write to the terminal. Text from a file or its name is shown as text, and never acts on the terminal."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator

MAX_WARNINGS = 20


def plain(text: str) -> str:
    """Control, format and other unprintable characters become escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def shown(message: str) -> str:
    from scanner.case.secrets.masking import masked_message  # which a run without a warning does not need

    return plain(masked_message(message))


def complain(message: str) -> None:
    with contextlib.suppress(OSError):
        print(f"scan: {shown(message)}", file=sys.stderr)


def emit(data: bytes) -> None:
    """Write to standard output. A reader that has gone away changes neither the work nor the exit code."""
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def stand_in_for_closed_streams() -> None:
    """Or the next file that is opened would take the stream's number. Writing to standard output still fails."""
    for name, mode, flags in (("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode, errors="backslashreplace"))


@contextlib.contextmanager
def warnings() -> Iterator[Callable[[str], None]]:
    """Collects warnings, and prints the first few once the progress bar is gone. Later ones are printed at once."""
    messages: list[str] = []
    collecting = True
    try:
        yield lambda message: messages.append(message) if collecting else complain(f"warning: {message}")
    finally:
        collecting = False
        for message in messages[:MAX_WARNINGS]:
            complain(f"warning: {message}")
        if len(messages) > MAX_WARNINGS:
            complain(f"and {len(messages) - MAX_WARNINGS:,} more warnings")


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """The bar has a thread, so it appears only with the first report: workers are forked before that."""
    with contextlib.ExitStack() as stack:
        bar = functools.cache(lambda: stack.enter_context(_bar()))
        yield (lambda done, total: bar()(done, total)) if sys.stderr.isatty() else None


@contextlib.contextmanager
def _bar() -> Iterator[Callable[[int, int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("Reading"), progress.BarColumn(), progress.TaskProgressColumn())
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
