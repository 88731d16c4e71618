"""Make the output folder appear whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from scanner.errors import ScanError, argument
from scanner.sanitizer.names import CAPTURES, SIDECAR, TRANSCRIPTS


def refuse_unfit(output: Path, inputs: Iterable[str]) -> None:
    target = Path(os.path.realpath(output))
    advice = f"Name a new or empty folder with {argument('output')}"
    if os.path.lexists(target) and not target.is_dir():
        raise ScanError(f"{output} is a file. {advice}")
    existing = [folder for folder in (target, *target.parents) if folder.exists()]
    for path in filter(os.path.isdir, inputs):
        if any(folder.samefile(path) for folder in existing):
            raise ScanError(f"{output} lies in {path}, and input is never written to. {advice}, outside it")
    if target.is_dir() and any(target.iterdir()):
        raise ScanError(f"{output} is not empty, and nothing is overwritten. {advice}")


@contextlib.contextmanager
def drafted(output: Path) -> Iterator[Path]:
    """Yields a folder that only its owner can reach. If the block ends well, its content becomes that of `output`."""
    target = Path(os.path.realpath(output))
    # An existing folder is filled and not replaced: it may be a mount, or the one that the shell stands in.
    beside = None if target.exists() else next(folder for folder in target.parents if folder.exists())
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".sanitizing-", dir=beside)
    except OSError as error:
        raise _unwritable(output, error) from None
    with scratch:
        draft = Path(scratch.name, "draft")
        draft.mkdir()
        yield draft
        try:
            if target.exists():
                refuse_unfit(output, ())
                _fill(target, draft)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.rename(target)
        except OSError as error:
            raise _unwritable(output, error) from None


def _fill(target: Path, draft: Path) -> None:
    """The sidecar comes last, so a folder that has one is whole."""
    try:
        for name in (TRANSCRIPTS, CAPTURES, SIDECAR):
            if (draft / name).exists():
                shutil.move(draft / name, target / name)
    except BaseException:
        for name in (TRANSCRIPTS, CAPTURES):
            shutil.rmtree(target / name, ignore_errors=True)
        (target / SIDECAR).unlink(missing_ok=True)
        raise


def _unwritable(output: Path, error: OSError) -> ScanError:
    return ScanError(f"cannot write {output}: {error.strerror or 'the write failed'}")
