"""Wires the dump hook into a settings file, and takes it out again."""

import contextlib
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from probes import settings, standalone
from probes.files import write_whole
from probes.harnesses import Harness
from probes.settings import Settings

SCRIPT = "sessionscan-record.py"  # `scan hooks` leaves out any command with "sessionscan-record" in it


class _Before(msgspec.Struct):
    """The file as it would be without the dump hook, so that `off` can give back the same bytes."""

    content: bytes | None
    had_folder: bool


@dataclass(frozen=True)
class Recorder:
    harness: Harness
    file: Path

    @classmethod
    def of(cls, harness: Harness, project: Path | None) -> "Recorder":
        """For a project's own settings, or with None for the user's."""
        if project is not None:
            return cls(harness, project.absolute() / harness.config_folder / harness.project_hooks_file)
        folder = Path(os.environ.get(harness.config_variable) or Path.home() / harness.config_folder)
        return cls(harness, folder.absolute() / harness.user_hooks_file)

    @property
    def events(self) -> list[str]:
        return [event for event in self.harness.events if event not in self.harness.intrusive_events]

    @property
    def default_captures(self) -> Path:
        return _data_folder() / "captures" / self.harness.name

    def on(self, captures: Path, full: bool) -> None:
        before = self._without_recorder()
        wired = settings.parse(before.content or b"", self.file)
        script = _data_folder() / SCRIPT  # a copy, so that hooks keep working if this package is moved or removed
        for event in self.events:
            command = standalone.command(script, captures.absolute(), event, "all" if full else "ids")
            handler = {"type": "command", "command": f"{command} >/dev/null 2>&1 || true"}  # status 2 would block
            wired.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [handler]})
        for folder in (_data_folder(), self._note.parent, captures):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(script, (standalone.FOLDER / "dump_hook.py").read_bytes())
        self._note.touch(mode=0o600)
        write_whole(self._note, msgspec.json.encode(before))
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.file, _dump(wired, like=before.content))

    def off(self) -> bool:
        """Says whether the dump hook was there."""
        before = self._without_recorder()
        was_on = before.content != self._read()
        if was_on and before.content is not None:
            write_whole(self.file, before.content)
        elif was_on:
            self.file.resolve().unlink()
            if not before.had_folder:
                with contextlib.suppress(OSError):  # something else has been put there since
                    self.file.parent.rmdir()
        self._note.unlink(missing_ok=True)
        return was_on

    @property
    def _note(self) -> Path:
        return _data_folder() / "settings-before" / hashlib.sha256(bytes(self.file.resolve())).hexdigest()[:32]

    def _read(self) -> bytes | None:
        return self.file.read_bytes() if self.file.exists() else None

    def _without_recorder(self) -> _Before:
        content = self._read()
        current = settings.parse(content or b"", self.file)
        if not any(_is_ours(handler) for groups in current.get("hooks", {}).values() for handler in _handlers(groups)):
            return _Before(content, self.file.parent.exists())
        try:
            noted = msgspec.json.decode(self._note.read_bytes(), type=_Before)
        except (FileNotFoundError, msgspec.DecodeError):
            noted = _Before(b"{}\n", had_folder=True)
        original = settings.parse(noted.content or b"", self.file)
        stripped = _strip(current, original)
        if json.dumps(stripped, sort_keys=True) == json.dumps(original, sort_keys=True):  # as text, 1 is not true
            return noted
        return _Before(_dump(stripped, like=content), noted.had_folder)


def _strip(current: Settings, original: Settings) -> Settings:
    """Removes the dump hook, and each container that was there only to hold it."""
    hooks = {}
    for event, groups in current["hooks"].items():
        kept = [
            group | {"hooks": others}
            for group in groups
            if (others := [handler for handler in group["hooks"] if not _is_ours(handler)]) or not group["hooks"]
        ]
        if kept or not groups or original.get("hooks", {}).get(event) == []:
            hooks[event] = kept
    if hooks or original.get("hooks") == {}:
        return current | {"hooks": hooks}
    return {key: value for key, value in current.items() if key != "hooks"}


def _handlers(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [handler for group in groups for handler in group["hooks"]]


def _is_ours(handler: dict[str, Any]) -> bool:
    return SCRIPT in str(handler.get("command"))


def _dump(value: Settings, like: bytes | None) -> bytes:
    indent = re.search(rb'^([ \t]+)"', like or b"", re.MULTILINE)
    text = json.dumps(value, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (like or b"") else "\n").encode(errors="backslashreplace")


def _data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share").absolute() / "sessionscan"
