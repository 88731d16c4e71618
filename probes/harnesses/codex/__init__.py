from probes.harnesses.codex import api, driver, dry_run
from probes.harnesses.codex.events import EVENTS
from probes.rig.harness import Harness

CODEX = Harness(
    name="codex",
    title="Codex",
    package="@openai/codex",
    executable="codex",
    version_pattern=r"codex-cli (\d+\.\d+\.\d+)",
    version_starts=("0.",),
    own_suffixes=(".toml", ".rules"),
    config_variable="CODEX_HOME",
    config_folder=".codex",
    transcript_folders=("sessions", "archived_sessions"),
    events=EVENTS,
    events_since={},
    intrusive_events=(),
    user_hooks_file="hooks.json",
    project_hooks_file="hooks.json",
    project_variable=None,
    only_keys=("description", "hooks"),
    rule_keys=(),
    adoption="Start Codex and trust the new hooks with /hooks: until then it skips them.",
    on_failure_since="0.177.3",
    needs_trust=True,
    honours_ask=False,
    dry_run=dry_run.DRY_RUN,
    results=api.results,
    configure=driver.configure,
    respond=api.respond,
    drive=driver.drive,
)
