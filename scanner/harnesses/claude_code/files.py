"""Where Claude Code keeps its files, and which of them are not transcripts."""

import os
from pathlib import Path

from scanner.grammars import version_number
from scanner.rows import SideKind

# The first version that records a PreToolUse hook that failed or timed out. Live runs of 2.1.96 leave no trace of one.
AUDITABLE_FROM = version_number("2.1.97")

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
