"""Write a file whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from scanner.errors import ScanError


@contextlib.contextmanager
def staged(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yields an empty file to fill, which then takes the place of `path`. `private`: only its owner may read it."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600 if private else 0o666))
        try:
            yield draft
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ScanError(f"cannot write {path}: {error.strerror or 'the write failed'}") from None


def write(path: Path, data: bytes, *, private: bool = False) -> None:
    if path.exists() and not path.is_file() and not path.is_dir():  # /dev/null or a pipe, which must not be replaced
        with path.open("wb") as stream:
            stream.write(data)
        return
    with staged(path, private=private) as draft:
        draft.write_bytes(data)


def unused_name(path: Path) -> Path:
    """The path, or else the first of name-2, name-3... that is free."""
    number, candidate = 1, path
    while os.path.lexists(candidate):
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate
