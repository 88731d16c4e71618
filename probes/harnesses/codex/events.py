"""The hook events of Codex, in the order in which a matrix lists them."""

EVENTS = (
    "SessionStart", "UserPromptSubmit", "PreModelRequest", "PostModelRequest", "PreToolUse", "PermissionRequest",
    "PostToolUse", "SubagentStart", "SubagentStop", "Stop", "Interrupt", "PreCompact", "PostCompact", "SessionEnd",
)  # fmt: skip
