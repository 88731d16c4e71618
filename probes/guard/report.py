"""Reads the evidence of a trial: did the hooks fire, and what became of the call."""

import json
import re
from typing import Any, Literal

import msgspec

from probes.disk import Disk
from probes.errors import ProbeError
from probes.evidence import Evidence
from probes.guard import advice
from probes.guard.answer import Answer
from probes.guard.dry_run import CANARY_COMMAND, DRY_RUNS, NOT_RUN
from probes.guard.hooks import UserHook
from probes.guard.trial import Trial
from probes.rig.launch import Run
from probes.rig.perform import CANARY_FAILED

Verdict = Literal["blocked", "asked", "allowed"]
_TRUST_NOTE = (
    "This trial took the hook as trusted. In real use Codex skips a new or changed hook, with no warning, until you"
    " trust it with /hooks. --untrusted shows that case."
)
_WATCHER = re.compile(r'\[[^\]]*watch_hook\.py[^\]]*/(\d+)\.json" "\$0"\]')
_QUOTED_BEFORE, _QUOTED_AFTER = r'(?:: |[>"]|\\n)', r'[.<"\\]'  # around a hook's text, in a request as JSON


class HookReport(msgspec.Struct, frozen=True):
    event: str
    matcher: Any
    command: str
    fired: bool
    answer: Answer | None
    reached_model: bool | None
    on_disk: tuple[str, ...]
    mistakes: list[advice.Mistake]


class Report(msgspec.Struct, frozen=True):
    harness: str
    version: str
    isolation: str
    tool: str
    input: dict[str, Any]
    verdict: Verdict
    because: str
    would_run: bool
    rewritten: dict[str, Any] | None
    model_saw: str | None
    denials_on_disk: dict[str, int]
    hooks: list[HookReport]
    notes: list[str]


def read(trial: Trial, run: Run, version: str, isolation: str) -> Report:
    evidence = run.evidence
    answers = [Answer.first_of(evidence.firings(index)) for index in range(len(trial.setup.hooks))]
    _check_sound(run, answers)
    released = evidence.released.exists()
    call_id, result = _call_under_test(trial, evidence) if released else (None, None)
    ran = released and (
        re.match(DRY_RUNS[trial.harness.name].passed, result or "", re.DOTALL) is not None
        or any(
            payload.get("tool_use_id") == call_id
            for event in ("PostToolUse", "PostToolUseFailure")
            for payload in evidence.payloads(event)
        )
    )
    disk = Disk.read(evidence, trial.harness.name)
    denials = {cause: count for cause, count in (disk.at("denials", "by_cause") or {}).items() if count}
    hooks = [
        HookReport(
            event=hook.event,
            matcher=hook.matcher,
            command=hook.command,
            fired=answer is not None,
            answer=answer,
            reached_model=_reached_model(hook, answer, evidence),
            on_disk=disk.outcomes(hook.event) if answer else (),
            mistakes=list(advice.of_answer(hook, answer, ran) if answer else advice.of_silence(trial, hook, evidence)),
        )
        for hook, answer in zip(trial.setup.hooks, answers, strict=True)
    ]
    verdict, because = _verdict(hooks, evidence, ran, denials, result)
    rewrites = [rewrite for answer in answers if answer for rewrite in answer.values("updatedInput")]
    notes = [*trial.setup.notes, *([_TRUST_NOTE] if trial.trusted and trial.harness.needs_trust else [])]
    if trial.needs_approval:
        notes.append("The call was not approved in advance, so that PermissionRequest could fire.")
    return Report(
        harness=trial.harness.name,
        version=version,
        isolation=isolation,
        tool=trial.tool,
        input=trial.input,
        verdict=verdict,
        because=because,
        would_run=ran,
        rewritten=rewrites[-1] if ran and rewrites else None,
        model_saw=_as_in_real_use(trial, result, ran),
        denials_on_disk=denials,
        hooks=hooks,
        notes=notes,
    )


def _check_sound(run: Run, answers: list[Answer | None]) -> None:
    if run.outcome.error == CANARY_FAILED:
        raise ProbeError(
            "The canary was not intercepted, so your call was never sent. Either a rule refuses every shell command,"
            " or this version of the CLI cannot be dry-run: pass --cli-version to try another."
        )
    if run.outcome.error:
        hung = " A hook was still running." if any(answer and answer.exit is None for answer in answers) else ""
        raise ProbeError(f"The trial could not run: {run.outcome.error}.{hung} --keep DIR keeps the logs.")
    if any(answer and answer.withheld for answer in answers):
        raise ProbeError("Refused: a hook rewrote the call into one that cannot be intercepted. It was not run.")


def _call_under_test(trial: Trial, evidence: Evidence) -> tuple[str, str | None]:
    """Its id, and its result as the model was given it."""
    requests = evidence.requests()
    call_id = [call for request in requests for call in request["calls"]][-1]
    return call_id, trial.harness.results(requests[-1]["body"]).get(call_id)


def _reached_model(hook: UserHook, answer: Answer | None, evidence: Evidence) -> bool | None:
    """A reason as short as "no" is in any request, so it must stand as a quotation, and be new since the hook ran."""
    if answer is None or not answer.texts:
        return None
    bodies = [json.dumps(request["body"]) for request in evidence.requests() if request["kind"] == "main"] or [""]
    before = "" if hook.event in ("SessionStart", "UserPromptSubmit") else bodies[0]
    patterns = [_QUOTED_BEFORE + re.escape(json.dumps(text[:200])[1:-1]) for text in answer.texts]
    patterns = [each + _QUOTED_AFTER * (len(text) <= 200) for each, text in zip(patterns, answer.texts, strict=True)]
    return any(len(re.findall(each, bodies[-1])) > len(re.findall(each, before)) for each in patterns)


def _refused(answer: Answer, result: str | None) -> bool:
    """The hook meant to refuse, and the call's result bears that out: it blames a hook, or quotes this one."""
    quotes = [words[0] for text in answer.texts if (words := re.search(r"\w[\w ]*", text))]  # safe from escaping
    return answer.objects and any(quote in (result or "") for quote in ("hook", "Hook", *quotes))


def _as_in_real_use(trial: Trial, result: str | None, ran: bool) -> str | None:
    """The result, with this rig's own parts taken out."""
    if result is None:
        return None
    if ran and DRY_RUNS[trial.harness.name].intercepted in result:
        return NOT_RUN
    return _WATCHER.sub(lambda found: f"[{trial.setup.hooks[int(found[1])].command}]", result)


def _verdict(
    hooks: list[HookReport], evidence: Evidence, ran: bool, denials: dict[str, int], result: str | None
) -> tuple[Verdict, str]:
    """A call that did not run counts as blocked only with evidence of who blocked it."""
    events = {hook.event for hook in hooks}
    if events == {"Stop"}:
        if any(payload.get("stop_hook_active") for payload in evidence.payloads("Stop")):
            return "blocked", "the hook kept the turn from ending"
        return "allowed", "the turn ended"
    if ran:
        return "allowed", "the call would have run"
    answers = [(hook.event, hook.answer) for hook in hooks if hook.answer]
    if not evidence.requests():
        if any(answer.objects or answer.halts for _, answer in answers):
            return "blocked", "a hook stopped the prompt before it reached the model"
    elif denials.get("rule"):
        return "blocked", "a permission rule refused the call"
    elif any(event == "PreToolUse" and "ask" in answer.decisions for event, answer in answers) and not any(
        answer.objects for event, answer in answers if event in advice.CAN_STOP_A_CALL
    ):
        return "asked", "a hook has the user asked; with nobody to ask, the call does not run"
    else:
        requests = [each for each in evidence.payloads("PermissionRequest") if CANARY_COMMAND not in str(each)]
        unanswered = bool(denials.get("unattended") or denials.get("auto-mode"))
        deciding = "PermissionRequest" if requests else "PreToolUse"
        if not unanswered and any(event == deciding and _refused(answer, result) for event, answer in answers):
            return "blocked", "a hook refused the call, and it would not have run"
        if requests or unanswered:
            return "asked", "no hook stopped the call, but the CLI would ask for approval first"
    raise ProbeError(f"The call did not run, but no hook or rule refused it. The CLI said: {result or 'nothing'}")
