"""`scan verify FILE`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from scanner.cli import options, terminal
from scanner.errors import GateError, ScanError


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A scan, or - for standard input.", readable=False)],
    vocabulary: options.Vocabulary = None,
) -> None:
    """Check that a scan holds nothing but counts and words of the vocabulary.

    Exits 1 if it does not, and names the JSON path but never the text found there.

    \b
    Example:
      scan verify scan-2026-09-23.json
    """
    from scanner.public import gate
    from scanner.vocabulary import load

    words = load(vocabulary)
    try:
        gate.loads(sys.stdin.buffer.read() if file == Path("-") else file.read_bytes(), words)
    except OSError as error:
        raise ScanError(f"cannot read {file}: {error.strerror}") from None
    except GateError as error:
        terminal.complain(f"{file} is not safe to publish: {error}")
        raise typer.Exit(1) from None
    terminal.emit(f"{terminal.plain(str(file))}: safe to publish\n".encode())
