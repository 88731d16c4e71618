"""The events and tools of Codex, as its hooks know them."""

import re

from scanner.policy.dialect import Subject, closest

EVENTS: dict[str, Subject] = {
    "PreToolUse": "tool",
    "PermissionRequest": "tool",
    "PostToolUse": "tool",
    "SessionStart": ("startup", "resume", "clear", "compact", "fork"),
    "PreCompact": ("manual", "auto"),
    "PostCompact": ("manual", "auto"),
    "SessionEnd": "any",
    "SubagentStart": "any",
    "SubagentStop": "any",
    "UserPromptSubmit": "ignored",
    "Stop": "ignored",
    "Interrupt": "ignored",
    "PreModelRequest": "ignored",
    "PostModelRequest": "ignored",
}
ALIASES = {"apply_patch": ("Edit", "Write"), "spawn_agent": ("Agent",)}
SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
TOOLS = ("Bash", "apply_patch", "Edit", "Write", "spawn_agent", "Agent", "update_plan", "view_image")
MISNOMERS = {**dict.fromkeys((*SHELL_TOOLS, "Shell", "exec"), "Bash"), "MultiEdit": "apply_patch", "Task": "Agent"}


def may_be_tool(name: str) -> bool:
    """Its other tools, and those that a host adds, have names in lower case."""
    if name.startswith("mcp__"):
        return re.fullmatch(r"mcp__\w+__\w+", name) is not None
    meant = closest(name, TOOLS[:4])
    return re.fullmatch(r"[a-z][a-z0-9_]*", name) is not None and name not in MISNOMERS and not meant
