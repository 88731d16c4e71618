"""Run an analysis with a progress bar and warnings."""

from scanner.cli import terminal
from scanner.pipeline.request import Request
from scanner.pipeline.run import Analysis, analyse


def read(request: Request, *, private: bool = False, quiet: bool = False) -> Analysis:
    with terminal.warnings() as warn, terminal.progress_bar() as progress:
        return analyse(request, private=private, warn=(lambda _: None) if quiet else warn, progress=progress)
