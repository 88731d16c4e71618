"""Where Claude Code keeps its files, and which of them are not transcripts."""

import os
from pathlib import Path

from scanner.grammars import version_number
from scanner.rows import SideKind

# The oldest version whose transcripts are known to record a failed PreToolUse hook.
AUDITABLE_FROM = version_number("2.1.101")

# Beside `projects/`: secrets, and folders that hold copies of other files, which may be somebody else's transcripts.
MARKER = "projects"
NEVER_OPENED = frozenset(
    {".credentials.json", ".claude.json", "file-history", "plugins", "skills", "paste-cache", "local", "backups"}
)


def default_roots() -> list[Path]:
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        return [Path(chosen).expanduser()]
    return [Path.home() / ".claude", Path.home() / ".config" / "claude"]


def side_kind(path: str) -> SideKind | None:
    folder, _, name = path.rpartition(os.sep)
    if folder.endswith(f"{os.sep}tool-results") or f"{os.sep}tool-results{os.sep}" in folder[-64:]:
        return "tool-result"
    if name.endswith(".meta.json"):
        return "subagent-manifest"
    if name == "calls.jsonl.record":
        return "model-calls"
    return "classifier-error" if name == "auto-mode-classifier-error.txt" else None
