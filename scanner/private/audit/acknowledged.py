"""The file of acknowledged findings: an id at the start of each line, and anything after it."""

import os
import re
from pathlib import Path

from scanner import output
from scanner.errors import ScanError

_ID = re.compile(r"^\W*([0-9a-f]{10})\b", re.IGNORECASE)


def default_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "sessionscan" / "acknowledged.txt"


def read(file: Path) -> set[str]:
    lines = (line for line in _text(file).splitlines() if not line.lstrip().startswith("#"))
    return {found[1].lower() for line in lines if (found := _ID.match(line))}


def add(file: Path, notes: dict[str, str]) -> None:
    """`notes` says, by id, what each finding is."""
    known = read(file)
    lines = [*_text(file).splitlines(), *(f"{id}  {note}" for id, note in notes.items() if id not in known)]
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ScanError(f"cannot write {file}: {error.strerror}") from None
    output.write(file, "".join(f"{line}\n" for line in lines).encode(), private=True)


def _text(file: Path) -> str:
    try:
        text = file.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ScanError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise ScanError(f"cannot read {file}: it is not UTF-8") from None
    return text
