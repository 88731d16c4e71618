"""The `scan-probe` command."""

import io
import signal
import sys
from typing import Annotated

import typer

from probes.cli import bisecting, matrices, recording, replaying, testing, trying
from probes.cli.shared import errors, out, say
from probes.errors import ProbeError
from scanner.cli.usage import MaskingGroup
from scanner.errors import ScanError, hide_messages_of_threads, unforeseen
from scanner.version import __version__

app = typer.Typer(
    cls=MaskingGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("try")(trying.try_hook)
app.command("test")(testing.run_suite)
app.command("replay")(replaying.replay)
app.command("record")(recording.record)
app.command("run")(matrices.run)
app.command("bisect")(bisecting.find_release)
app.command("list")(matrices.list_scenarios)
app.command("diff")(matrices.diff)


def _print_version(wanted: bool) -> None:
    if wanted:
        out.print(f"scan-probe {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Test your guards, and find out what hooks really do, in the real Claude Code or Codex. It needs no login."""


def _complain(message: str) -> None:
    from scanner.case.secrets.masking import masked_message  # which --help does not need

    say(f"scan-probe: {masked_message(message)}", errors)


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind as for Ctrl-C, so that temp folders are removed
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a case's name may not fit the terminal's encoding
    hide_messages_of_threads(_complain)
    try:
        app(prog_name="scan-probe")
    except (ProbeError, ScanError) as error:
        _complain(str(error))
        sys.exit(2)
    except UnicodeError:
        errors.print("scan-probe: an argument or a path is not valid UTF-8.")
        sys.exit(2)
    except OSError as error:
        _complain(f"{error.filename or 'error'}: {error.strerror}.")
        sys.exit(2)
    except Exception as error:
        _complain(unforeseen(error))
        sys.exit(2)
