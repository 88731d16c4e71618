"""Turns a scenario's hooks into the `hooks` object that both CLIs read."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from probes import replies, standalone
from probes.rig.stage import Stage
from probes.scenario import Hook, Place

JUDGE_MARKER = "PROBE-JUDGE-"
Hooks = dict[str, list[dict[str, Any]]]


def wire(stage: Stage, events: Iterable[str], url: str, own_hooks: Hooks) -> dict[Place, Hooks]:
    """The hooks for each place: the dump hook on every event, and the hooks under test."""
    places: dict[Place, Hooks] = defaultdict(lambda: defaultdict(list))
    for event in events if stage.scenario.capture else ():
        command = standalone.command(standalone.FOLDER / "dump_hook.py", stage.evidence.captures, event, "all")
        places["user"][event].append({"hooks": [{"type": "command", "command": command}]})
    for index, hook in enumerate(stage.scenario.hooks):
        handler = _handler(hook, index, stage, url)
        if timeout := hook.timeout or (replies.SHORT_TIMEOUT if hook.reply == "timeout" else None):
            handler["timeout"] = timeout
        if hook.on_failure:
            handler["onFailure"] = hook.on_failure
        matcher = {} if hook.matcher is None else {"matcher": hook.matcher}
        places[hook.place][hook.event].append({**matcher, "hooks": [handler]})
    for event, groups in own_hooks.items():
        places["project"][event] += stage.fill(groups)
    return dict(places)


def _handler(hook: Hook, index: int, stage: Stage, url: str) -> dict[str, Any]:
    if hook.type == "http":
        return {"type": "http", "url": f"{url}/hook/{index}"}
    if hook.type == "prompt":
        return {"type": "prompt", "prompt": f"{JUDGE_MARKER}{index} $ARGUMENTS"}
    plan = stage.evidence.hook_log(index).with_suffix(".json")
    touch = hook.touch and str(stage.evidence.project / hook.touch)
    answer = stage.fill(msgspec.structs.asdict(replies.answer(hook, index)))
    stage.write(plan, answer | {"when": hook.when, "times": hook.times, "touch": touch})
    command = standalone.command(standalone.FOLDER / "reply_hook.py", plan)
    handler: dict[str, Any] = {"type": "command", "command": (hook.command or "@hook@").replace("@hook@", command)}
    return handler | {"async": True} if hook.type == "async" else handler
