"""Configures Codex and plays the user's side of a scenario: one `codex exec` for each turn, or the terminal UI."""

from typing import Any

import tomli_w

from probes.errors import ProbeError
from probes.rig import terminal
from probes.rig.stage import MADE_UP_KEY, Stage
from probes.rig.stream import Stream
from probes.rig.wiring import Hooks
from probes.scenario import Place, Turn

_DIRECT_MODEL, _CODE_MODE_MODEL = "gpt-5.5", "gpt-5.6-sol"


def configure(stage: Stage, url: str, places: dict[Place, Hooks]) -> None:
    stage.env["STUB_API_KEY"] = MADE_UP_KEY
    provider = {"name": "stub", "base_url": f"{url}/v1", "wire_api": "responses", "env_key": "STUB_API_KEY"}
    config: dict[str, Any] = {
        "model": _CODE_MODE_MODEL if stage.scenario.code_mode else _DIRECT_MODEL,
        "model_provider": "stub",
        "model_providers": {"stub": provider | {"request_max_retries": 0, "stream_max_retries": 0}},
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": {"plugins": "plugin" in places, "apps": False},
        "sandbox_mode": "danger-full-access",
        "sandbox_workspace_write": {"exclude_slash_tmp": True, "exclude_tmpdir_env_var": True},
        "projects": {stage.names["project"]: {"trust_level": "untrusted" if stage.scenario.trials else "trusted"}},
    }
    if stage.scenario.trials:  # a call under test may write the project's settings, so nothing is loaded from there
        places = {"config.toml": places.get("user", {}), "user": places.get("project", {})}
    for key, value in stage.fill(stage.scenario.settings).items():
        config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
    files = {
        "user": stage.config / "hooks.json",
        "project": stage.evidence.project / ".codex/hooks.json",
        "plugin": stage.evidence.project / "market/probe/hooks/hooks.json",
    }
    for place, hooks in places.items():
        if place == "config.toml":
            config["hooks"] = hooks
        elif place in files:
            stage.write(files[place], {"hooks": hooks})
        else:
            raise ProbeError(f"Codex has no place '{place}' for hooks")
    stage.write(stage.config / "config.toml", tomli_w.dumps(config))


def drive(stage: Stage) -> None:
    scenario = stage.scenario
    flags = [*(["--dangerously-bypass-hook-trust"] if scenario.trusted else []), *stage.fill(scenario.args)]
    if scenario.terminal:
        terminal.drive(stage, [stage.cli, *flags])
        return
    for turn in scenario.turns:
        if turn.is_standalone_command:
            stage.run_command(turn)
            continue
        with stage.playing(turn):
            _exec(stage, turn, flags)


def _exec(stage: Stage, turn: Turn, flags: list[str]) -> None:
    """A later turn resumes the session, unless its `start` says otherwise."""
    default = ("resume", "@session@") if "session" in stage.names and turn.stand_ins is None else ()
    start = stage.fill(default if turn.start is None else turn.start)
    stage.script.begin(turn.steps)
    argv = [stage.cli, "exec", "--json", "--skip-git-repo-check", *flags, *start, "--", turn.prompt or ""]
    stream = Stream(stage, argv, piped=False)
    pending, finished = turn.interrupt, False
    while not stream.ended:
        message = stream.receive()
        if message.get("type") == "thread.started":
            stage.names["session"] = message["thread_id"]
        finished |= message.get("type") in ("turn.completed", "turn.failed")
        if pending and stage.evidence.shows(pending.when):
            stream.interrupt(pending)
            pending, finished = None, True
    status = stream.close()
    if not finished and not (turn.may_abort and status == 1 and stage.evidence.requests()):
        raise ProbeError(f"the CLI exited with status {status} before the end of a turn")
    if pending:
        raise ProbeError("the turn ended before it could be interrupted")
    stage.wait_for_sign(turn)
