"""Give each file a new name, in the folders that its harness uses."""

import re
from pathlib import PurePath, PurePosixPath

from scanner.harnesses.folders import UUID, NewName, Original
from scanner.harnesses.registry import REGISTRY, owner_of
from scanner.reading.find import COMPRESSED
from scanner.sanitizer.standins import TEXT, UNDATED, StandIns
from scanner.schema.facts import SideKind

TRANSCRIPTS, CAPTURES, SIDECAR = "transcripts", "captures", "sanitized.json"
MARKS = tuple(harness.naming.mark for harness in REGISTRY.values() if harness.naming.mark)


class Namer:
    """New paths are relative to the output folder, and no two are the same."""

    def __init__(self, standins: StandIns) -> None:
        self._standins = standins
        self._taken: set[PurePosixPath] = set()
        self._by_name: dict[str, PurePosixPath] = {}

    def transcript(self, source: str, harness: str, session: str | None, time: str | None) -> PurePosixPath:
        """`session` and `time` are the first that the sanitized records hold."""
        own = session if session and UUID.fullmatch(session) else self._standins.uuid(source)
        original = Original(PurePath(source), own, time or UNDATED)
        new = self._claim(source, REGISTRY[harness].naming.transcript(original, self._standins))
        self._by_name.setdefault(_plain(original.path.name), new)
        return new

    def side_file(self, source: str, kind: SideKind) -> PurePosixPath:
        name = REGISTRY[owner_of(kind)].naming.side_file
        assert name, "a harness that has side files must name their copies"
        return self._claim(source, name(PurePath(source), kind, self._standins))

    def reference(self, path: str) -> str:
        """What a capture says in place of a transcript's path. The name tells a scan whose capture it is."""
        name = _plain(re.split(r"[\\/]", path)[-1])
        new, mark = self._by_name.get(name), _mark_in(name)
        if new and _mark_in(new.name) == mark:
            return str(new)
        return f"{mark}{TEXT}.jsonl" if mark else TEXT

    def _claim(self, source: str, name: NewName) -> PurePosixPath:
        new = _path(name)
        if new in self._taken and name.id:
            new = _path(name._replace(id=self._standins.uuid(source)))
        elif new in self._taken:
            new = new.parent / f"folder-{self._standins.number('subfolder', source)}" / new.name
        self._taken.add(new)
        return new


def _path(name: NewName) -> PurePosixPath:
    return PurePosixPath(TRANSCRIPTS, name.folder, f"{name.prefix}{name.id}{name.suffix}")


def _mark_in(name: str) -> str | None:
    return next((mark for mark in MARKS if mark in name), None)


def _plain(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(COMPRESSED) else name
