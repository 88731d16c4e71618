"""The hooks to try, from one command or from a settings file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probes import settings
from probes.errors import ProbeError
from probes.harnesses import Harness


@dataclass(frozen=True)
class UserHook:
    event: str
    matcher: str | None
    handler: dict[str, Any]

    @property
    def command(self) -> str:
        return str(self.handler["command"])


@dataclass(frozen=True)
class Setup:
    project: Path  # where the hooks run
    hooks: list[UserHook]
    env: dict[str, str] = field(default_factory=dict)  # for the hooks alone: the CLI never gets it
    rules: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    untried: list[dict[str, Any]] = field(default_factory=list)


def from_command(command: str, events: Sequence[str], matcher: str | None, timeout: int) -> Setup:
    handler = {"type": "command", "command": command, "timeout": timeout}
    return Setup(Path.cwd(), [UserHook(event, matcher, handler) for event in events or ["PreToolUse"]])


def from_settings(path: Path, events: Sequence[str], harness: Harness) -> Setup:
    """Takes the hooks, their variables and the permission rules. Any other key could undo the dry run."""
    data = settings.parse(path.read_bytes(), path)
    hooks, notes, untried = [], [], []
    for event, groups in data.get("hooks", {}).items():
        if event not in harness.events:
            notes.append(f"{harness.title} has no event '{event}', so its hooks never run.{harness.hint(event)}")
            continue
        for group in groups:
            for handler in group["hooks"]:
                if handler.get("type") != "command" or not isinstance(handler.get("command"), str):
                    untried.append(handler)
                    notes.append(f'A {event} hook was not tried: only a "command" of type "command" can be.')
                elif event in events or not events:
                    hooks.append(UserHook(event, group.get("matcher"), handler))
    if harness.only_keys and path.suffix != ".toml" and (extra := sorted(data.keys() - set(harness.only_keys))):
        hooks, notes = [], [*notes, f'{harness.title} loads no hook from a file with the top-level key "{extra[0]}".']
    elif data.get("disableAllHooks") is True:
        hooks, notes = [], [*notes, "disableAllHooks is true, so none of the hooks runs."]
    rules = {key: value for key, value in _table(data, "permissions").items() if key in harness.rule_keys}
    if not (hooks or notes or rules):
        raise ProbeError(
            f'{path} has no {" or ".join(events) + " " if events else ""}hook under a top-level "hooks" key.'
        )
    env = {name: str(value) for name, value in _table(data, "env").items()}
    return Setup(_project_of(path.absolute(), harness), hooks, env, rules, notes, untried)


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key)
    return value if isinstance(value, dict) else {}


def _project_of(path: Path, harness: Harness) -> Path:
    owner = Path(os.path.normpath(path)).parent.parent
    return owner if path.parent.name == harness.config_folder and owner != Path.home() else Path.cwd()
