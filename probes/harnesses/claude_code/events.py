"""The hook events of Claude Code, in the order in which a matrix lists them."""

EVENTS = (
    "Setup", "SessionStart", "InstructionsLoaded", "UserPromptExpansion", "UserPromptSubmit", "MessageDisplay",
    "PreSkillShellCommand", "PreToolUse", "PermissionRequest", "PermissionDenied", "PostToolUse",
    "PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop", "TaskCreated", "TaskCompleted",
    "TeammateIdle", "Stop", "StopFailure", "Interrupt", "Notification", "Elicitation", "ElicitationResult",
    "ConfigChange", "CwdChanged", "DirectoryAdded", "FileChanged", "WorktreeCreate", "WorktreeRemove", "PreCompact",
    "PostCompact", "PreModelSwitch", "PostModelSwitch", "SessionEnd",
)  # fmt: skip
