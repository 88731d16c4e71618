"""Run an analysis with a progress bar and warnings."""

import os
from pathlib import Path

from scanner.cli import terminal
from scanner.errors import ScanError
from scanner.pipeline.request import Request
from scanner.pipeline.run import Analysis, analyse


def read(request: Request, *, private: bool = False, quiet: bool = False) -> Analysis:
    with terminal.warnings() as warn, terminal.progress_bar() as progress:
        return analyse(request, private=private, warn=(lambda _: None) if quiet else warn, progress=progress)


def refuse_input(output: Path, analysis: Analysis) -> None:
    """Input is never written to."""
    if not output.is_file():
        return
    inputs = [entry.path for entries in analysis.inventory.transcripts.values() for entry in entries]
    inputs += [
        path
        for table in analysis.tables.values()
        if table.captures is not None
        for path in table.captures["path"].unique()
    ]
    target = os.path.realpath(output)
    if output.name.endswith((".jsonl", ".jsonl.zst")) or any(
        path and os.path.realpath(path) == target for path in inputs
    ):
        raise ScanError(f"{output} is a transcript or a capture, and is not overwritten. Choose another name with -o")
