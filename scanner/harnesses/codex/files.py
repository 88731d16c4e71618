"""Where Codex keeps its files, and which of them are not rollouts."""

import os
from pathlib import Path

# Beside `sessions/`: secrets, and folders that hold copies of other files, which may be somebody else's rollouts.
MARKER = "sessions"
NEVER_OPENED = frozenset({"auth.json", ".credentials.json", "worktrees", "plugins", "skills", ".tmp"})


def default_roots() -> list[Path]:
    return [Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()]
