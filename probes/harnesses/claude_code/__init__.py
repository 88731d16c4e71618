from probes.harnesses.claude_code import api, driver, dry_run
from probes.harnesses.claude_code.events import EVENTS
from probes.harnesses.claude_code.releases import EVENTS_SINCE
from probes.rig.harness import Harness

CLAUDE_CODE = Harness(
    name="claude-code",
    title="Claude Code",
    package="@anthropic-ai/claude-code",
    executable="claude",
    version_pattern=r"(\d+\.\d+\.\d+)\S* \(Claude Code\)",
    version_starts=("1.", "2."),
    own_suffixes=(),
    config_variable="CLAUDE_CONFIG_DIR",
    config_folder=".claude",
    transcript_folders=("projects",),
    events=EVENTS,
    events_since=EVENTS_SINCE,
    intrusive_events=("WorktreeCreate", "WorktreeRemove", "MessageDisplay"),
    user_hooks_file="settings.json",
    project_hooks_file="settings.local.json",
    project_variable="CLAUDE_PROJECT_DIR",
    only_keys=None,
    rule_keys=("allow", "ask", "deny"),
    adoption="Start a new session of Claude Code.",
    on_failure_since="2.1.295",
    needs_trust=False,
    honours_ask=True,
    dry_run=dry_run.DRY_RUN,
    results=api.results,
    configure=driver.configure,
    respond=api.respond,
    drive=driver.drive,
)
