"""Where Claude Code keeps its files, and which of them are not transcripts."""

import os
from pathlib import Path

from scanner.schema.facts import SideKind

# Beside `projects/`: secrets, and folders that hold copies of other files, which may be somebody else's transcripts.
MARKER = "projects"
NEVER_OPENED = frozenset({".credentials.json", ".claude.json", "file-history", "plugins", "skills", "paste-cache"})
_NAMED: dict[str, SideKind] = {
    "calls.jsonl.record": "model-calls",
    "auto-mode-classifier-error.txt": "classifier-error",
}


def default_roots() -> list[Path]:
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        return [Path(chosen).expanduser()]
    return [Path.home() / ".claude", Path.home() / ".config" / "claude"]


def side_kind(path: str, root: str) -> SideKind | None:
    """The folders above the root say nothing about a file."""
    *folders, name = path.removeprefix(root).split(os.sep) if path != root else [os.path.basename(path)]
    if "tool-results" in folders:
        return "tool-result"
    if name.startswith("agent-") and name.endswith(".meta.json"):
        return "subagent-manifest"
    return _NAMED.get(name)


def relatives(file: Path) -> list[Path]:
    folder = file.with_name(file.name.partition(".")[0])
    return [*([folder] if folder.is_dir() else []), *sorted(file.parent.glob("agent-*.jsonl*"))]
