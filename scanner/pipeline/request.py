"""What a caller asks of a scan, checked once for the library and the command alike."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Literal

from scanner.errors import ScanError
from scanner.vocabulary import HARNESSES

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath] | None
When = str | date | None

STORE_VARIABLE = "SESSIONSCAN_STORE"

_AGO = re.compile(r"([0-9]{1,4})([hdw])")
_MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")
_HOURS = {"h": 1, "d": 24, "w": 168}


@dataclass(frozen=True)
class Request:
    paths: Paths = None
    since: When = None
    until: When = None
    harness: str | None = None
    keep_copies: bool = False
    captures: StrPath | None = None
    vocabulary: StrPath | None = None
    store: StrPath | Literal[False] | None = None  # None: the one that the environment names, if any
    jobs: int | None = 1  # None: one for each core

    def __post_init__(self) -> None:
        if self.harness is not None and self.harness not in HARNESSES:
            raise ScanError(f"--harness must be {' or '.join(HARNESSES)}")
        if self.jobs is not None and self.jobs < 1:
            raise ScanError("--jobs must be at least 1")

    def store_folder(self) -> Path | None:
        folder = self.store or os.environ.get(STORE_VARIABLE) if self.store is not False else None
        return Path(folder).expanduser() if folder else None

    def roots(self) -> list[str] | None:
        """None if no path was given, and the harnesses' own folders are meant."""
        if self.paths is None:
            return None
        paths = [self.paths] if isinstance(self.paths, str | os.PathLike) else self.paths
        return [os.path.expanduser(path) for path in paths]

    def period(self) -> tuple[int, int] | None:
        """(first millisecond, first millisecond after), if a period was asked for."""
        if self.since is None and self.until is None:
            return None
        start = 0 if self.since is None else _bounds(self.since, "--since")[0]
        end = 2**62 if self.until is None else _bounds(self.until, "--until")[1]
        if start >= end:
            raise ScanError("--since lies after --until")
        return start, end


def _bounds(when: str | date, flag: str) -> tuple[int, int]:
    """A month or a day stands for the whole of it, in UTC."""
    text = when.strip() if isinstance(when, str) else when.isoformat()
    try:
        if ago := _AGO.fullmatch(text):
            start = end = datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
        elif _MONTH.fullmatch(text):
            start = datetime.fromisoformat(f"{text}-01")
            end = (start + timedelta(days=31)).replace(day=1)
        else:
            start = datetime.fromisoformat(text)
            end = start + (timedelta(days=1) if len(text) <= len("2026-01-01") else timedelta(milliseconds=1))
        first, after = (round(edge.replace(tzinfo=edge.tzinfo or UTC).timestamp() * 1000) for edge in (start, end))
    except (ValueError, OverflowError):
        raise ScanError(
            f"{flag} {text!r} is not a time. Give 2026-09, 2026-09-23, 2026-09-23T14:00+02:00, or an age such as 7d"
        ) from None
    return max(first, 0), max(after, 0)
