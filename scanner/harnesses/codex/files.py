"""Where Codex keeps its files, and which of them are not rollouts."""

import os
from pathlib import Path

PREFIX = "rollout-"

# Beside `sessions/`: secrets, and folders that hold copies of other files, which may be somebody else's rollouts.
MARKER = "sessions"
NEVER_OPENED = frozenset({"auth.json", ".credentials.json", "worktrees", "plugins", "skills", ".tmp"})


def default_roots() -> list[Path]:
    return [Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()]


def relatives(file: Path) -> list[Path]:
    return sorted(file.parent.glob(f"{PREFIX}*.jsonl*")) if file.name.startswith(PREFIX) else []
