"""Names the usual mistakes. Each is told from what the hook answered and what the CLI then did."""

import json
import re
from collections.abc import Iterator

import msgspec

from probes.evidence import Evidence
from probes.guard.answer import Answer
from probes.guard.dry_run import CANARY_COMMAND
from probes.guard.hooks import UserHook
from probes.guard.trial import Trial

CAN_STOP_A_CALL = ("UserPromptSubmit", "PreToolUse", "PermissionRequest")
_BROKEN_SCRIPT = re.compile(r"can't open file|cannot open|syntax error|parse error|^usage:", re.IGNORECASE)
_DENY = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "why",
    }
}


class Mistake(msgspec.Struct, frozen=True):
    name: str
    text: str


def of_silence(trial: Trial, hook: UserHook, evidence: Evidence) -> Iterator[Mistake]:
    """Why a hook did not fire. The dump hook, which has no matcher, shows whether the event did."""
    payloads = [each for each in evidence.payloads(hook.event) if CANARY_COMMAND not in str(each)]
    subject = payloads and (payloads[-1].get("tool_name") or payloads[-1].get("source"))
    if not trial.trusted:
        yield Mistake("untrusted", "Codex did not trust the hook, and skipped it silently. Trust it with /hooks.")
    elif not payloads:
        if hook.event == "PermissionRequest" and len(trial.setup.hooks) == 1:
            yield Mistake("no-approval", "This event fires only for a call that needs approval. Guard with PreToolUse.")
    elif subject and hook.matcher and not _matches(hook.matcher, str(subject)):
        rivals = [index for index, other in enumerate(trial.setup.hooks) if other.event == hook.event]
        if not any(map(evidence.firings, rivals)):  # else it is simply a hook for some other tool
            yield Mistake(
                "matcher-missed",
                f"The matcher missed: '{hook.matcher}' does not match '{subject}'. A matcher is a case-sensitive name,"
                " names joined by |, or a regular expression. It never sees a tool's input.",
            )
    elif "if" in hook.handler:
        yield Mistake("condition", f"The hook runs only if the call fits '{hook.handler['if']}'.")
    else:
        yield Mistake(
            "not-loaded",
            "The event fired, but the CLI did not load this hook. One handler with an unknown type, or with a field of"
            " the wrong type, can make it drop the whole file.",
        )


def of_answer(hook: UserHook, answer: Answer, ran: bool) -> Iterator[Mistake]:
    guards = hook.event in CAN_STOP_A_CALL
    if hook.handler.get("async") and guards:
        yield Mistake("async", "An async hook cannot block: the CLI does not wait for it.")
    elif answer.exit is None:
        limit = f" after {hook.handler['timeout']} s" if "timeout" in hook.handler else ""
        yield Mistake("timed-out", f"The hook timed out{limit}. A hook that is cut off does not block.")
    elif answer.exit in (126, 127):
        why = "is not executable (chmod +x)" if answer.exit == 126 else "or a program that it uses, was not found"
        yield Mistake(
            "not-started", f"The hook{'' if answer.exit == 126 else ','} {why}. Exit {answer.exit} does not block."
        )
    elif answer.exit not in (0, 2) and (ran or not answer.objects):
        yield Mistake("exit-code", f"Exit {answer.exit} does not block. To block, exit 2 with a reason on stderr.")
    elif answer.exit == 2 and _BROKEN_SCRIPT.search(answer.stderr):
        yield Mistake("broken", "This exit 2 looks like an error in the hook itself, which would block every call.")
    elif answer.exit == 0 and answer.json is None and "{" in answer.stdout and (guards or answer.stdout[0] == "{"):
        if ran:
            yield Mistake(
                "invalid-json", "The JSON was invalid, so it was ignored. Stdout must be one object and no more."
            )
    elif ran and hook.event.startswith("PostTool") and answer.objects:
        yield Mistake("too-late", f"{hook.event} fires after the call has run. Guard with PreToolUse.")
    elif ran and guards:
        yield from _of_ignored(hook, answer)


def _of_ignored(hook: UserHook, answer: Answer) -> Iterator[Mistake]:
    if answer.exit == 2 and not answer.stderr.strip():
        yield Mistake("no-reason", "Exit 2 with nothing on stderr does not block in this CLI. Print a reason there.")
    elif answer.halts and not answer.objects:
        yield Mistake("continue-false", "continue:false does not stop the call. Answer deny, or exit 2.")
    elif "ask" in answer.decisions:
        yield Mistake("ask-ignored", "The CLI ignored ask, and let the call through. Answer deny, or exit 2.")
    elif answer.objects or set(answer.decisions) - {"allow", "approve"}:
        shape = f" This works: {json.dumps(_DENY)}" if hook.event == "PreToolUse" else " Exit 2 with a reason works."
        yield Mistake("wrong-shape", f"The JSON was invalid for this event, so it was ignored.{shape}")


def _matches(matcher: object, subject: str) -> bool:
    """Only to word the advice: whether the hook fired is known from the run."""
    if matcher == "*" or re.fullmatch(r"[\w|]+", str(matcher)):
        return matcher == "*" or subject in str(matcher).split("|")
    try:
        return re.search(str(matcher), subject) is not None
    except re.error:
        return False
