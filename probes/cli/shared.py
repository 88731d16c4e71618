"""Options and consoles that several commands use."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from probes import install
from probes.harnesses import Harness
from probes.rig.launch import Rig

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class HarnessName(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"


HarnessOption = Annotated[HarnessName, typer.Option("--harness", help="Which CLI.")]
CliOption = Annotated[
    Path | None, typer.Option("--cli", metavar="PATH", help="The CLI to drive. Default: the one on PATH.")
]
VersionOption = Annotated[
    str | None, typer.Option("--cli-version", metavar="X", help="Install this version from npm into a cache instead.")
]
TimeLimitOption = Annotated[int, typer.Option(min=1, metavar="SECONDS", help="The time limit of one run of the CLI.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_rig(harness: Harness, cli: Path | None, version: str | None, time_limit: int) -> Rig:
    return Rig(harness, install.locate(harness, cli, version, errors.print), time_limit)


def printable(text: str) -> str:
    """Text from a hook or a file, with control characters spelled out so that they cannot drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)
