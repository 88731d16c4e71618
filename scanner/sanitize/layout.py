"""Give each file a new name, in the layout that its harness uses."""

import re
from pathlib import PurePath, PurePosixPath

from scanner.reading.find import COMPRESSED
from scanner.sanitize.standins import TEXT, UUID, StandIns
from scanner.schema.facts import SideKind

TRANSCRIPTS, CAPTURES, SIDECAR = "transcripts", "captures", "sanitized.json"

# Side files are not opened. Each is replaced by this, whatever its size.
SIDE_CONTENT: dict[SideKind, bytes] = {
    "subagent-manifest": b"{}\n",
    "model-calls": b"{}\n",
    "tool-result": f"{TEXT}\n".encode(),
    "classifier-error": f"{TEXT}\n".encode(),
}

_MAX_NESTING = 4
_UNDATED = "2023-01-01T00:00:00"
_ROLLOUT = "rollout-"


class Layout:
    """New paths are relative to the output folder, and no two are the same."""

    def __init__(self, standins: StandIns) -> None:
        self._standins = standins
        self._taken: set[PurePosixPath] = set()
        self._by_name: dict[str, PurePosixPath] = {}

    def transcript(self, source: str, harness: str, session: str | None, time: str | None) -> PurePosixPath:
        """`session` and `time` are the first that the sanitized records hold."""
        path = PurePath(source)
        stem = path.name.partition(".")[0]
        own = session if session and UUID.fullmatch(session) else self._standins.uuid(source)
        if harness == "codex":
            day, _, clock = (time or _UNDATED)[: len(_UNDATED)].partition("T")
            archived = path.parent.name == "archived_sessions"
            folder = PurePosixPath(TRANSCRIPTS, *(["archived_sessions"] if archived else ["sessions", *day.split("-")]))
            new = self._claim(source, folder, f"{_ROLLOUT}{day}T{clock.replace(':', '-')}-", own, ".jsonl")
        elif stem.startswith("agent-"):
            new = self._claim(source, self._folder(path.parent), "agent-", self._agent(stem), ".jsonl")
        else:
            # A fork may carry its parent's session id, so a name that is an id is the better source.
            own = self._standins.uuid(stem) if UUID.fullmatch(stem) else own
            new = self._claim(source, self._folder(path.parent), "", own, ".jsonl")
        self._by_name.setdefault(_plain(path.name), new)
        return new

    def side_file(self, source: str, kind: SideKind) -> PurePosixPath:
        path = PurePath(source)
        stem = path.name.partition(".")[0]
        match kind:
            case "subagent-manifest":
                return self._claim(source, self._folder(path.parent), "agent-", self._agent(stem), ".meta.json")
            case "tool-result":
                session = next(folder.parent for folder in path.parents if folder.name == "tool-results")
                return self._claim(source, self._session(session) / "tool-results", "", self._standins.id(stem), ".txt")
            case "model-calls":
                return self._fixed(source, self._folder(path.parent), "calls.jsonl.record")
            case "classifier-error":
                return self._fixed(source, self._session(path.parent), "auto-mode-classifier-error.txt")

    def reference(self, path: str) -> str:
        """What a capture says in place of a transcript's path. The name tells a scan whose capture it is."""
        name = _plain(re.split(r"[\\/]", path)[-1])
        new = self._by_name.get(name)
        if new and (_ROLLOUT in new.name) == (_ROLLOUT in name):
            return str(new)
        return f"{_ROLLOUT}{TEXT}.jsonl" if _ROLLOUT in name else TEXT

    def _agent(self, stem: str) -> str:
        return self._standins.id(stem.removeprefix("agent-"))

    def _folder(self, folder: PurePath) -> PurePosixPath:
        """The new name of a project's folder, or of one that lies in a session's."""
        for above in (folder, *folder.parents)[:_MAX_NESTING]:
            if above.name == "subagents":
                below = folder.relative_to(above).parts
                return self._session(above.parent).joinpath("subagents", *map(self._subfolder, below))
        return self._project(folder)

    def _project(self, folder: PurePath) -> PurePosixPath:
        return PurePosixPath(TRANSCRIPTS, "projects", f"project-{self._standins.number('project', str(folder))}")

    def _session(self, folder: PurePath) -> PurePosixPath:
        return self._project(folder.parent) / self._standins.uuid(folder.name)

    def _subfolder(self, name: str) -> str:
        return "model-calls" if name == "model-calls" else f"folder-{self._standins.number('subfolder', name)}"

    def _claim(self, source: str, folder: PurePosixPath, prefix: str, id: str, suffix: str) -> PurePosixPath:
        new = folder / f"{prefix}{id}{suffix}"
        if new in self._taken:
            new = folder / f"{prefix}{self._standins.uuid(source)}{suffix}"
        self._taken.add(new)
        return new

    def _fixed(self, source: str, folder: PurePosixPath, name: str) -> PurePosixPath:
        new = folder / name
        if new in self._taken:
            new = folder / self._subfolder(source) / name
        self._taken.add(new)
        return new


def _plain(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(COMPRESSED) else name
