"""Read and write for the commands that take scans, not transcripts."""

import sys
from collections.abc import Sequence
from pathlib import Path

from scanner import output
from scanner.cli import terminal
from scanner.errors import GateError, ScanError
from scanner.public import gate
from scanner.vocabulary import Vocabulary

STANDARD = Path("-")
_TRANSCRIPTS = (".jsonl", ".jsonl.zst")


def read(files: Sequence[Path], vocabulary: Vocabulary) -> list[gate.Document]:
    """Each scan, through the gate."""
    if files.count(STANDARD) > 1:
        raise ScanError("standard input holds one scan, so give - only once")
    return [_read(file, vocabulary) for file in files]


def write(data: bytes, target: Path | None, inputs: Sequence[Path | None]) -> None:
    """To the target, or else to standard output. Input is never written to."""
    if target is None or target == STANDARD:
        terminal.emit(data)
        return
    if target.is_file():
        is_input = any(file and file.exists() and target.samefile(file) for file in inputs)
        if is_input or target.resolve().name.endswith(_TRANSCRIPTS):
            what = "an input" if is_input else "a transcript or a capture"
            raise ScanError(f"{target} is {what}, and is not overwritten. Choose another name with -o")
    output.write(target, data)


def _read(file: Path, vocabulary: Vocabulary) -> gate.Document:
    if file.is_dir() or file.name.endswith(_TRANSCRIPTS):
        raise ScanError(f"{file} is not a scan. Make one first: scan {file} -o scan.json")
    try:
        return gate.loads(sys.stdin.buffer.read() if file == STANDARD else file.read_bytes(), vocabulary)
    except OSError as error:
        raise ScanError(f"cannot read {file}: {error.strerror}") from None
    except GateError as error:
        raise ScanError(f"cannot use {'standard input' if file == STANDARD else file} as a scan: {error}") from None
