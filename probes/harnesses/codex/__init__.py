from probes.harnesses.base import Harness
from probes.harnesses.codex import api, driver

CODEX = Harness(
    name="codex",
    title="Codex",
    package="@openai/codex",
    executable="codex",
    version_pattern=r"codex-cli (\d+\.\d+\.\d+)",
    config_variable="CODEX_HOME",
    config_folder=".codex",
    transcript_folders=("sessions", "archived_sessions"),
    events=(
        "SessionStart", "UserPromptSubmit", "PreModelRequest", "PostModelRequest", "PreToolUse", "PermissionRequest",
        "PostToolUse", "SubagentStart", "SubagentStop", "Stop", "Interrupt", "PreCompact", "PostCompact", "SessionEnd",
    ),
    configure=driver.configure,
    respond=api.respond,
    drive=driver.drive,
)  # fmt: skip
