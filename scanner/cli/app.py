"""Pick the command, run it, and turn whatever goes wrong into a message and an exit code."""

import contextlib
import gc
import importlib
import os
import sys
from typing import NoReturn

from scanner.cli.terminal import complain
from scanner.errors import ScanError

# Each is the function `command` of the module with its name.
COMMANDS = {
    "hooks": "Private: which hook failed, is slow, or let calls through",
    "denials": "Private: who denied which call, why, and where",
    "timeline": "Private: one session, in order",
    "unknown": "Private: the words that were counted as <other>",
    "export": "Private: calls, denials and firings as Parquet or CSV",
    "settings": "Private: the hooks and rules in force, and their mistakes",
    "verify": "Check that a scan is safe to publish",
    "report": "Turn a scan, or several side by side, into Markdown or HTML",
    "diff": "Show how the format drifted between two scans",
    "merge": "Add up the scans of several machines or people",
    "sanitize": "Copy transcripts without anything private",
}


def run(arguments: list[str]) -> int:
    import typer

    name = arguments[0] if arguments and arguments[0] in COMMANDS else None
    module = importlib.import_module(f"scanner.cli.{name or 'scan'}")
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    listing = "\n".join(f"  scan {command:<10}{purpose}" for command, purpose in COMMANDS.items())
    app.command(
        epilog=None if name else f"\b\nOther commands, each with its own --help:\n{listing}",
        context_settings={"help_option_names": ["-h", "--help"]},
    )(module.command)
    try:
        app(arguments[1:] if name else arguments, prog_name=f"scan {name}" if name else "scan")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except ScanError as error:
        complain(str(error))
        return 2
    return 0


def main() -> NoReturn:
    gc.disable()  # a short run that makes next to no cycles; collecting would slow every import
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 0
    except MemoryError:
        complain("out of memory. Try --jobs 1, or scan fewer files at once and merge the scans")
        code = 2
    except OSError as error:
        complain(f"{error.filename or 'input or output'}: {error.strerror}")
        code = 2
    except BaseException as error:
        import traceback

        # An exception's message could quote a record, so only its name and place are shown.
        traceback.print_tb(error.__traceback__)
        complain(f"internal error ({type(error).__name__}). Please report the lines above")
        code = 2
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(code)  # freeing the tables one by one would only cost time
