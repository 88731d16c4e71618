"""Read the traces that hooks leave in a Claude Code transcript."""

import re
from typing import Any

from msgspec import UNSET, Raw

from scanner.grammars import OTHER
from scanner.harnesses.claude_code.messages import HOOK_ATTACHMENT, HOOK_INFOS, OBJECT, STRING, STRINGS
from scanner.harnesses.parser import Parser
from scanner.harnesses.wording import Match
from scanner.reading.decoding import Record, load, text_of
from scanner.schema.columns import NOTHING
from scanner.schema.facts import Form, Outcome, Trace

CALLBACK = "callback"

# attachment.type -> its outcome, and whether it stands for one run of one hook.
ATTACHMENTS: dict[str, tuple[Outcome, bool]] = {
    "hook_success": ("output", True),
    "hook_non_blocking_error": ("failed", True),
    "hook_error_during_execution": ("failed", True),
    "hook_cancelled": ("cancelled", True),
    "hook_blocking_error": ("blocked", True),
    "async_hook_response": ("output", True),
    "hook_additional_context": ("context", False),
    "hook_system_message": ("output", False),
    "hook_stopped_continuation": ("halted", False),
    "hook_permission_decision": ("output", False),
    "hook_deferred_tool": ("output", False),
}
NOTICES = ("informational", "local_command")
# Tools whose result, error or not, is the message of a hook that blocked them.
TASK_TOOLS = ("TaskCreate", "TaskUpdate")
may_be_task_feedback = re.compile(rb'(?:\[[^\]]{0,60}?)?"[A-Za-z]{1,40}+ hook feedback:').match
_PROMPT_FOLLOWS = "\n\nOriginal prompt: "
_COMPACTION_EVENTS = ("PreCompact", "PostCompact")


def read_attachment(parser: Parser, kind: str, raw: Raw) -> None:
    hook = HOOK_ATTACHMENT.decode(raw)
    outcome, run = ATTACHMENTS.get(kind, ("unknown", False))
    command, text = hook.command, hook.stderr or hook.message
    if hook.blockingError:
        command, text = hook.blockingError.command, hook.blockingError.blockingError
    if outcome == "cancelled" and hook.timedOut:
        outcome = "timed-out"
    elif hook.blockingError and _failed_closed(parser, text):
        outcome = "failed"
    elif hook.decision == "deny":
        outcome = "blocked"
    elif kind == "async_hook_response":
        outcome = "failed" if hook.exitCode else _async_outcome(raw, bool(hook.stdout or hook.stderr))
    elif kind == "hook_success" and not (hook.stdout or hook.stderr):
        outcome = "silent"
    event = parser.words.fold("hook_event", hook.hookEvent)
    without_id = kind == "hook_additional_context"
    trace = Trace("attachment", event, outcome, run, without_id, command == CALLBACK)
    parser.trace(trace, hook.toolUseID, command, hook.durationMs, hook.exitCode, text)


def _async_outcome(attachment: Raw, printed: bool) -> Outcome:
    match load(OBJECT.decode(attachment).get("response", NOTHING)):
        case {"hookSpecificOutput": {"additionalContext": str(context)}} if context:
            return "context"
        case response:
            return "output" if response or printed else "silent"


def read_progress(parser: Parser, record: Record, data: Record, event: object) -> None:
    command = STRING.decode(data["command"]) if "command" in data else ""
    trace = Trace("progress", parser.words.fold("hook_event", event), "unknown", callback=command == CALLBACK)
    parser.trace(trace, _id_of(record), command)


def read_summary(parser: Parser, record: Record, known: dict[str, Any]) -> None:
    """hookErrors mixes the reasons of blocks with real failures, and is not aligned with hookInfos."""
    firing = _id_of(record)
    infos = HOOK_INFOS.decode(record.get("hookInfos", NOTHING)) if "hookInfos" in record else []
    errors = STRINGS.decode(record["hookErrors"]) if "hookErrors" in record else []
    context = bool(load(record.get("hookAdditionalContext", NOTHING)))
    marked = load(record.get("failedHookErrorIndexes", NOTHING))
    if isinstance(marked, list):
        failed = [index in marked for index in range(min(len(errors), 1000))]
        doubtful = 0
    else:
        failed = [bool(parser.wording["failure"].match(error)) for error in errors]
        doubtful = len(errors)

    outcome: Outcome = "output" if known.get("hasOutput") is True else "silent"
    if known.get("preventedContinuation") is True:
        outcome = "halted"
    elif errors:
        outcome = "failed" if all(failed) else "blocked"
    elif context:
        outcome = "context"
    summary = Trace(
        "summary",
        "Stop",
        outcome,
        callback=bool(infos) and all(info.command == CALLBACK for info in infos),
        errors=doubtful,
        has_entries=bool(errors) or context,
        has_output=parser.words.fold("hasOutput", known.get("hasOutput", UNSET)),
    )
    parser.trace(summary, firing, text=errors[0] if errors else None)
    for info in infos:
        entry = Trace("entry", "Stop", "unknown", True, callback=info.command == CALLBACK)
        parser.trace(entry, firing, info.command, info.durationMs)
    for error, failure in zip(errors, failed, strict=False):
        if failure:
            parser.trace(Trace("part", "Stop", "failed"), firing, text=error)


def read_user_text(parser: Parser, match: Match, sidechain: bool) -> bool:
    """Whether the text was a hook's or the harness's, and so not a prompt."""
    if match.wording.name == "injected":
        return True
    if match.wording.then == "compaction":
        for line in match.rest.split("\n"):
            starts = [start for event in _COMPACTION_EVENTS if (start := line.find(f"{event} [")) >= 0]
            found = parser.wording["compaction"].match(line[min(starts) :]) if starts else None
            if found and found.wording.outcome:
                trace = Trace("message", found.slots["event"], found.wording.outcome, True, True)
                parser.trace(trace, command=found.slots["command"], text=found.rest)
        return True
    return _read_refusal(parser, "echo", match, sidechain)


def read_system_text(parser: Parser, record: Record, subtype: object) -> None:
    text = STRING.decode(record["content"])
    if subtype in NOTICES and (match := parser.wording["notice"].match(text)):
        _read_refusal(parser, "notice", match, False)
    elif subtype is UNSET and (lead := parser.wording["lead"].match(text)):
        event = parser.words.fold("hook_event", lead.slots["event"])
        match = parser.wording[lead.wording.then].match(lead.rest) if lead.wording.then else lead
        if match and match.wording.outcome and event != OTHER:
            code = match.slots.get("code")
            trace = Trace("line", event, match.wording.outcome, run=match is not lead)
            exit = int(code) if code else None
            parser.trace(trace, _id_of(record), match.slots.get("command"), exit=exit, text=match.rest)


def read_task_result(parser: Parser, call: str | None, content: Raw) -> None:
    """The call may lie in another range of the file, so `correlate` checks that it is a task tool's."""
    match = parser.wording["result"].match("".join(text_of(content)))
    if call and match and match.wording.outcome:
        _read_refusal(parser, "notice", match, False, call)


def named_hook(parser: Parser, match: Match) -> tuple[str | None, str]:
    """The command that a hook's message names, if it names one, and the reason."""
    named = parser.wording["named"].match(match.rest) if match.wording.then == "named" else None
    named = match if match.wording.failed_closed else named
    if not named:
        return None, match.rest.removeprefix(": ")
    command = named.slots["command"]
    return command, named.text.removeprefix(f"[{command}]: ") if named.wording.failed_closed else named.rest


def _read_refusal(parser: Parser, form: Form, match: Match, sidechain: bool, call: str | None = None) -> bool:
    event = parser.words.fold("hook_event", match.wording.event or match.slots.get("event"))
    if event == OTHER or not match.wording.outcome:
        return False
    if event == "Stop" and sidechain:  # a SubagentStop block is worded as a Stop block
        event = "SubagentStop"
    command, reason = named_hook(parser, match)
    reason = reason.partition(_PROMPT_FOLLOWS)[0].partition("</local-command-")[0]
    failed = match.wording.then == "named" and _failed_closed(parser, match.rest.partition(_PROMPT_FOLLOWS)[0])
    trace = Trace(form, event, "failed" if failed else match.wording.outcome, without_id=True, in_result=bool(call))
    parser.trace(trace, call, command, text=reason)
    return True


def _failed_closed(parser: Parser, message: str) -> bool:
    named = parser.wording["named"].match(message)
    return named is not None and named.wording.failed_closed


def _id_of(record: Record) -> str | None:
    return STRING.decode(record["toolUseID"]) if "toolUseID" in record else None
