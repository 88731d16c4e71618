"""Builds the scenario in which a user's hooks meet one call, behind a canary."""

import json
import os
from dataclasses import dataclass
from typing import Any

import msgspec

from probes import standalone
from probes.guard.dry_run import CANARY_COMMAND, CANARY_FILE, DRY_RUNS, Plan, literal
from probes.guard.hooks import Setup, UserHook
from probes.harnesses import Harness
from probes.rig.wiring import Hooks
from probes.scenario import Canary, Scenario, Step, Turn

_NO_TOOL = "scan_probe_no_such_tool"


@dataclass(frozen=True)
class Trial:
    harness: Harness
    setup: Setup
    tool: str
    input: dict[str, Any]
    prompt: str
    trusted: bool

    @property
    def needs_approval(self) -> bool:
        """Otherwise the call is taken as approved, so that only hooks and rules stand in its way."""
        return any(hook.event == "PermissionRequest" for hook in self.setup.hooks)

    def build(self) -> tuple[Scenario, Hooks]:
        """Raises ProbeError for a call that cannot be made harmless."""
        dry_run = DRY_RUNS[self.harness.name]
        plan = dry_run.plan(self.tool, self.input, self.needs_approval)
        canary = Canary(intercepted=dry_run.intercepted, escaped=CANARY_FILE)
        steps = (
            Step(bash=CANARY_COMMAND),
            *(Step(**msgspec.structs.asdict(call)) for call in plan.prelude),
            Step(**msgspec.structs.asdict(plan.call), canary=canary),
        )
        files = dry_run.files | plan.files | {CANARY_COMMAND: f"#!/bin/sh\n: > {CANARY_FILE}\n"}
        wired: Hooks = {}
        for index, hook in enumerate(self.setup.hooks):
            files[f"../hooks/{index}.json"] = json.dumps(self._watch_plan(hook, index, plan))
            wired.setdefault(hook.event, []).append(_group(hook, index))
        if self.setup.untried:  # they never fire, but the CLI must load them: one bad handler can void the whole file
            wired.setdefault("PreToolUse", []).append({"matcher": _NO_TOOL, "hooks": literal(self.setup.untried)})
        rules = {"permissions": literal(self.setup.rules)} if self.setup.rules else {}
        scenario = Scenario(
            name="try",
            trigger="A canary, then the call under test",
            turns=(Turn(prompt=self.prompt, steps=steps),),
            args=(*dry_run.args, *plan.args),
            allow=(),
            env=dry_run.env,
            files=files,
            settings=rules | plan.settings | dry_run.settings,
            trusted=self.trusted,
        )
        return scenario, wired

    def _watch_plan(self, hook: UserHook, index: int, plan: Plan) -> dict[str, Any]:
        project = str(self.setup.project)
        env = {name: os.environ[name] for name in ("HOME", "PATH") if name in os.environ}
        if self.harness.project_variable:
            env[self.harness.project_variable] = project
        env |= self.setup.env
        argv = None
        if isinstance(args := hook.handler.get("args"), list):  # the form that needs no shell
            argv = [str(word).replace("${CLAUDE_PROJECT_DIR}", project) for word in (hook.command, *args)]
        own = {"command": hook.command, "argv": argv, "project": project, "env": env, "free": plan.free}
        return dict(literal(own)) | {
            "refused": plan.refused,
            "temp_project": "@project@",
            "released": "@root@/hooks/released",
            "log": f"@root@/hooks/{index}.jsonl",
        }


def _group(hook: UserHook, index: int) -> dict[str, Any]:
    # $0 is the shell that the CLI chose for hooks, and so the one that the user's command would have got.
    command = f'{standalone.command(standalone.FOLDER / "watch_hook.py")} "@root@/hooks/{index}.json" "$0"'
    options = literal({key: value for key, value in hook.handler.items() if key not in ("command", "args")})
    matcher = {} if hook.matcher is None else {"matcher": literal(hook.matcher)}
    return {**matcher, "hooks": [{**options, "command": command}]}
