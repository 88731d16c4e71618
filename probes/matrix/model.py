from pathlib import Path
from typing import Literal

import msgspec

from probes.errors import ProbeError

JSON_FILE, MARKDOWN_FILE = "matrix.json", "matrix.md"
CELLS = ("fired", "honored", "reached_model", "on_disk", "text_on_disk")


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """One reply to one event in one scenario. A cell is None where the run cannot show it."""

    harness: str
    version: str
    event: str
    reply: str
    scenario: str
    label: str = ""
    fired: bool | None
    honored: bool | None
    reached_model: bool | None
    on_disk: bool | None
    disk_outcomes: tuple[str, ...] = ()
    text_on_disk: bool | None = None
    judged_by: str | None = None
    trigger: str = ""
    error: str | None = None

    @property
    def key(self) -> tuple[str, str, str, str]:
        return (self.event, self.reply, self.scenario, self.label)


class Variables(msgspec.Struct, frozen=True):
    """How a hook's environment differs from the CLI's, by name."""

    added: tuple[str, ...]
    removed: tuple[str, ...]


class Matrix(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal["sessionscan-matrix/1"] = "sessionscan-matrix/1"
    harness: str = ""
    version: str = ""
    isolation: str = ""
    events_fired: tuple[str, ...] = ()
    events_not_fired: tuple[str, ...] = ()
    errors: dict[str, str] = {}
    skipped: dict[str, str] = {}
    payload_keys: dict[str, tuple[str, ...]] = {}
    variables: dict[str, Variables] = {}
    rows: tuple[Row, ...]

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


def load(path: Path) -> Matrix:
    """Reads a matrix.json, or the one in a folder."""
    file = path / JSON_FILE if path.is_dir() else path
    try:
        return msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=Matrix)
    except OSError as error:
        raise ProbeError(f"Cannot read {file}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ProbeError(f"{file} is not a matrix written by `scan-probe run`: {error}.") from None
