"""Run the command, and turn whatever goes wrong into a message and an exit code."""

import contextlib
import errno
import gc
import os
import sys
from typing import NoReturn

from scanner.cli.terminal import complain, emit, stand_in_for_closed_streams
from scanner.errors import ScanError, arguments_as_flags, hide_messages_of_threads, unforeseen
from scanner.reading import spool


def run(arguments: list[str]) -> int:
    from scanner.cli import commands  # typer, which `main` imports with the collector off

    code = 0
    try:
        with arguments_as_flags(), spool.kept():
            try:
                commands.Commands(name="scan", rich_markup_mode=None).main(arguments, "scan")
            except SystemExit as stop:
                code = stop.code if isinstance(stop.code, int) else 0
        emit(b"")
    except ScanError as error:
        complain(str(error))
        code = 2
    if code == 2 and (meant := commands.suggestion(arguments)):
        complain(f"did you mean `scan {meant}`?")
    return code


def main() -> NoReturn:
    gc.disable()  # a short run that makes next to no cycles; collecting would slow every import
    # polars' allocator: one arena, which gives large blocks back at once, holds less memory and is no slower.
    allocator = "narenas:1,muzzy_decay_ms:0,background_thread:false,oversize_threshold:4194304"
    os.environ.setdefault("_RJEM_MALLOC_CONF", allocator)
    stand_in_for_closed_streams()
    hide_messages_of_threads(complain)
    try:
        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 0
    except MemoryError:
        complain("out of memory. Try --jobs 1, or scan fewer files at once and merge the scans")
        code = 2
    except OSError as error:
        closed = error.errno == errno.EBADF
        complain("standard output is closed" if closed else f"{error.filename or 'input or output'}: {error.strerror}")
        code = 2
    except BaseException as error:
        complain(unforeseen(error))
        code = 2
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(code)  # freeing the tables one by one would only cost time
