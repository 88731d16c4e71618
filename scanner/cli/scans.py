"""Read and write for the commands that take scans, not transcripts."""

import contextlib
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scanner import output
from scanner.cli import terminal
from scanner.errors import GateError, ScanError
from scanner.public import gate

STANDARD = Path("-")
_TRANSCRIPTS = (".jsonl", ".jsonl.zst")


def read(files: Sequence[Path]) -> list[gate.Document]:
    """Each file's JSON, for a function of the library, which puts it through the gate."""
    if files.count(STANDARD) > 1:
        raise ScanError("standard input holds one scan, so give - only once")
    return [_read(file) for file in files]


def refuse_one_file_twice(files: Sequence[Path]) -> None:
    for one, other in itertools.combinations((file for file in files if file.is_file()), 2):
        if one.samefile(other):
            raise ScanError(f"{one} and {other} are the same scan, in the same file. Leave one out")


def write(data: bytes, target: Path | None, inputs: Sequence[Path | None]) -> None:
    """To the target, or else to standard output. Input is never written to."""
    if target is None or target == STANDARD:
        terminal.emit(data)
        return
    from scanner.pipeline.overwriting import refuse_overwriting

    refuse_overwriting(target, inputs)
    output.write(target, data)


def bytes_of(file: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if file == STANDARD else file.read_bytes()
    except OSError as error:
        raise ScanError(f"cannot read {file}: {error.strerror}") from None


@contextlib.contextmanager
def naming_files(files: Sequence[Path], arguments: Sequence[str] = ()) -> Iterator[None]:
    """An error of the library names the file, in place of the one of its `arguments` that held the scan."""
    try:
        yield
    except GateError as error:
        argument, dot, path = error.path.partition(".")
        names = arguments or [f"scans[{at}]" for at in range(len(files))]
        raise _unusable(files[names.index(argument)], GateError(f"${dot}{path}", error.problem)) from None


def _read(file: Path) -> Any:
    if file.is_dir() or file.name.endswith(_TRANSCRIPTS):
        raise ScanError(f"{file} is not a scan. Make one first: scan {file} -o scan.json")
    try:
        return gate.parse(bytes_of(file))
    except GateError as error:
        raise _unusable(file, error) from None


def _unusable(file: Path, error: GateError) -> ScanError:
    name = "standard input" if file == STANDARD else file
    return ScanError(f"cannot use {name} as a scan: {error}")
