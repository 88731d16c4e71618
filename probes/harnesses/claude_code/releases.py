"""The release from which Claude Code is known to have each event. Before 2.1.101, an unknown one voids a whole file.

Up to 2.1.89 this is the first release, among those read, whose `cli.js` lists the event; it may have come a little
earlier. From there on it is the first release of the agent SDK, which is numbered alike, with it in `HOOK_EVENTS`.
"""

EVENTS_SINCE = {
    "2.0.0": (
        "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStop", "Stop", "Notification",
        "PreCompact", "SessionEnd",
    ),
    "2.0.45": ("SubagentStart", "PermissionRequest"),
    "2.1.0": ("PostToolUseFailure",),
    "2.1.10": ("Setup",),
    "2.1.33": ("TeammateIdle", "TaskCompleted"),
    "2.1.50": ("ConfigChange", "WorktreeCreate", "WorktreeRemove"),
    "2.1.69": ("InstructionsLoaded", "Elicitation", "ElicitationResult"),
    "2.1.76": ("PostCompact",),
    "2.1.78": ("StopFailure",),
    "2.1.83": ("CwdChanged", "FileChanged"),
    "2.1.84": ("TaskCreated",),
    "2.1.89": ("PermissionDenied",),
    "2.1.116": ("UserPromptExpansion",),
    "2.1.118": ("PostToolBatch",),
    "2.1.152": ("MessageDisplay",),
    "2.1.219": ("DirectoryAdded",),
    "2.1.251": ("PreModelSwitch", "PostModelSwitch"),
    "2.1.332": ("PreSkillShellCommand",),
    "2.1.335": ("Interrupt",),
}  # fmt: skip
