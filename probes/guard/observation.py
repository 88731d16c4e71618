"""What one trial showed, as plain data. The verdict and the advice need nothing else of the run."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from probes.guard.answer import Answer
from probes.guard.batch import Trial
from probes.guard.setup import UserHook
from probes.rig.launch import Run
from probes.rig.stage import Asker
from probes.standalone.watch_hook import real_paths

_WATCHER = re.compile(r'\[[^\]]*(?:watch_hook\.py[^\]]*/(\d+)\.json" "\$0"|/relay/(\d+))\]')
_QUOTED_BEFORE, _QUOTED_AFTER = r'(?:: |[>"]|\\n)', r'[.<"\\]'  # around a hook's text, in a request as JSON
Entry = dict[str, Any]


class Firing(msgspec.Struct, frozen=True, omit_defaults=True):
    answer: Answer | None  # None if the hook could not be tried
    untried: str | None = None  # why not
    reached_model: bool | None = None
    payload: Entry = {}


class Observation(msgspec.Struct, frozen=True, omit_defaults=True):
    firings: list[Firing | None]  # the first of each of the setup's hooks
    prompted: bool = False  # the prompt reached the model
    result: str | None = None  # of the call under test, as the model was given it
    completed: bool = False  # an event that follows a call fired for it
    askers: list[Asker] = []
    subjects: dict[str, str] = {}  # the events that fired, each with the name that a matcher is held against
    stop_blocked: bool = False


def observe(trials: Sequence[Trial], run: Run) -> Iterator[Observation]:
    """One for each trial that was played to its end."""
    evidence, first = run.evidence, trials[0]
    requests = [request for request in evidence.requests() if request["kind"] == "main"]
    payloads = [payload for event in first.harness.events for payload in evidence.payloads(event)]
    logs = [evidence.firings(index) for index in range(len(first.setup.hooks))]
    for number, entry in enumerate(evidence.trials()):
        own = [request for request in requests if request["trial"] == number]
        calls = [call for request in own for call in request["calls"]]
        call_id = calls.pop() if entry["released"] else None  # the others are the canary and preparations
        fired = [
            payload
            for payload in payloads
            if payload.get("session_id") == entry["session"] and payload.get("tool_use_id") not in calls
        ]
        result = first.harness.results(own[-1]["body"]).get(call_id) if call_id else None
        yield Observation(
            firings=[
                _firing(hook, [line for line in log if line["session"] == entry["session"]], own)
                for hook, log in zip(first.setup.hooks, logs, strict=True)
            ],
            prompted=bool(own),
            result=result and _as_in_real_use(result, first, run.mirror),
            completed=any(each["hook_event_name"] in ("PostToolUse", "PostToolUseFailure") for each in fired),
            askers=entry["askers"],
            subjects={
                each["hook_event_name"]: str(each.get("tool_name") or each.get("source") or "") for each in fired
            },
            stop_blocked=any(payload.get("stop_hook_active") for payload in fired),
        )


def _firing(hook: UserHook, log: list[Entry], requests: list[Entry]) -> Firing | None:
    if not log:
        return None
    end = next((line for line in log if "payload" not in line), {})
    if "untried" in end:
        return Firing(None, untried=end["untried"], payload=log[0]["payload"])
    answer = msgspec.convert(end, Answer)
    return Firing(answer, reached_model=_reached_model(hook, answer, requests), payload=log[0]["payload"])


def _reached_model(hook: UserHook, answer: Answer, requests: list[Entry]) -> bool | None:
    """A reason as short as "no" is in any request, so it must stand as a quotation, and be new since the hook ran."""
    if not answer.texts:
        return None
    first, last = (json.dumps(requests[at]["body"]) if requests else "" for at in (0, -1))
    before = "" if hook.event in ("SessionStart", "UserPromptSubmit") else first
    patterns = [_QUOTED_BEFORE + re.escape(json.dumps(text[:200])[1:-1]) for text in answer.texts]
    patterns = [each + _QUOTED_AFTER * (len(text) <= 200) for each, text in zip(patterns, answer.texts, strict=True)]
    return any(len(re.findall(each, last)) > len(re.findall(each, before)) for each in patterns)


def _as_in_real_use(result: str, trial: Trial, mirror: str) -> str:
    """With this rig's own parts taken out."""
    result = _WATCHER.sub(lambda found: f"[{trial.setup.hooks[int(found[1] or found[2])].command}]", result)
    return real_paths(result, mirror)
