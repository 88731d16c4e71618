"""`record`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from probes.cli.shared import HarnessName, HarnessOption, out
from probes.errors import ProbeError
from probes.harnesses import HARNESSES
from probes.record import Recorder


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


def record(
    switch: Annotated[Switch, typer.Argument(metavar="on|off")],
    harness: HarnessOption = HarnessName.CLAUDE_CODE,
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="The project. Default: the current folder."),
    ] = None,
    user: Annotated[bool, typer.Option("--user", help="Use your own settings, for every project.")] = False,
    captures: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the captures go.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Keep whole payloads, with prompts and tool text.")] = False,
) -> None:
    """Capture the hook firings of your everyday work."""
    if user and project:
        raise ProbeError("Pass --user or --project, not both.")
    recorder = Recorder.of(HARNESSES[harness], None if user else project or Path.cwd())
    if switch == Switch.OFF:
        was_on = recorder.off()
        out.print(f"Recording {'is now off' if was_on else 'was not on'} in {recorder.file}")
        if was_on:
            out.print("The captures were kept.")
        return
    folder = (captures or recorder.default_captures).absolute()
    recorder.on(folder, full)
    out.print(f"Recording {len(recorder.events)} events, wired in {recorder.file}")
    out.print(
        "Captures keep whole payloads, with prompts and tool text." if full else "Captures keep only ids and enums."
    )
    out.print(recorder.harness.adoption)
    out.print(f"Then: scan hooks --captures {shlex.quote(str(folder))}")
