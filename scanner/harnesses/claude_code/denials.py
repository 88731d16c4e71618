"""Decide how a call ended, from its error result. Fields outrank wording, and wording outranks toolDenialKind."""

from typing import Any

from msgspec import UNSET

from scanner.grammars import ABSENT
from scanner.harnesses.wording import Match, innermost, tables
from scanner.schema.facts import Cause, Evidence, Status, Verdict
from scanner.vocabulary import Words

# The top-level keys that `judge` reads.
KEYS = (
    "permissionDecision",
    "toolCallEnded",
    "toolDenialAfterRun",
    "toolDenialByPerson",
    "toolDenialFromHost",
    "toolDenialKind",
    "toolDenialUnanswered",
)

# The values of toolCallEnded but `refused`.
_ENDINGS: dict[str, Status] = {
    "not_started": "skipped",
    "stopped_before_run": "skipped",
    "target_unavailable": "error",
    "stopped_during_run": "stopped",
    "task_stopped": "interrupted",
    "end_unknown": "interrupted",
}
_INTERRUPTIONS = ("interrupted", "cancelled")
_HOOK_EVENTS = ("PreToolUse", "PermissionRequest")


def judge(known: dict[str, Any], match: Match | None, words: Words) -> Verdict:
    name = match.wording.name if match else ABSENT
    if known.get("toolDenialAfterRun") is True:
        return Verdict("error", wording=name)
    ended = known.get("toolCallEnded")
    if ended == "stopped_during_run":
        return Verdict("stopped", wording=name)

    stated = _stated_cause(known)
    if not stated and (status := _ENDINGS.get(str(ended))):
        return Verdict(status, wording=name, started=ended != "target_unavailable")
    denial: tuple[Cause, Evidence] | None = (stated, "field") if stated else _inferred_cause(known, match)
    if not denial:
        return Verdict(_status(known, match), wording=name)

    cause, evidence = denial
    event, failed_closed = None, False
    if cause == "hook":
        named = str(decision_of(known).get("reasonCode")).removeprefix("hook:")
        event = named if named in _HOOK_EVENTS else (match and match.wording.event) or ABSENT
        failed_closed = match is not None and innermost(match, tables("claude-code")).wording.failed_closed
    kind = words.fold("toolDenialKind", known.get("toolDenialKind", UNSET))
    return Verdict("denied", cause, evidence, name, kind, event, failed_closed=failed_closed)


def decision_of(known: dict[str, Any]) -> dict[str, Any]:
    decision = known.get("permissionDecision")
    return decision if isinstance(decision, dict) else {}


def _stated_cause(known: dict[str, Any]) -> Cause | None:
    """Who denied the call, where a field says so."""
    kind, decision = known.get("toolDenialKind"), decision_of(known)
    if kind in _INTERRUPTIONS:
        return None
    if known.get("toolDenialFromHost") is True:  # another machine refused: the decision and the words are not ours
        return "undetermined"
    if known.get("toolDenialByPerson") is True:
        return "user"
    if known.get("toolDenialUnanswered"):
        return "unattended"
    if decision.get("decision") != "reject":
        return None

    source, reason, code = (str(decision.get(key)) for key in ("source", "reasonType", "reasonCode"))
    if "hook" in (source, reason):
        return "hook"
    if source.startswith("user"):
        return "user"
    if reason == "classifier" or code.startswith("classifier:"):
        return "auto-mode"
    if code == "mode:dontAsk" or reason == "asyncAgent":
        return "unattended"
    if _unasked(known):  # its reasonCode may name a rule, but one that asks
        return None
    if decision.get("notByDenyRule") is True:
        return "undetermined"
    by_parts = reason == "subcommandResults" and "ruleSource" in decision
    return "rule" if by_parts or reason == "rule" or code.startswith("rule:") else None


def _inferred_cause(known: dict[str, Any], match: Match | None) -> tuple[Cause, Evidence] | None:
    kind, decided = known.get("toolDenialKind"), decision_of(known).get("decision")
    refused = known.get("toolCallEnded") == "refused"
    if kind in _INTERRUPTIONS and not refused:
        return None
    # A call that was let through has run, so a denial's wording in its output is only quoted.
    quoted = decided == "accept" and not kind and not refused
    if match and match.wording.cause and (not quoted or match.wording.after_accept):
        return match.wording.cause, "wording"
    if decided == "reject":
        return "unattended" if _unasked(known) else "undetermined", "field"
    if not refused and match and match.wording.status in ("interrupted", "stopped", "skipped"):
        return None
    if kind and isinstance(kind, str):
        # "permission-rule" covers hooks, rules and hosts; "user-rejected" covers people and their absence.
        return "auto-mode" if kind.startswith("automode-") else "undetermined", "kind"
    return ("undetermined", "field") if refused else None


def _unasked(known: dict[str, Any]) -> bool:
    """The kind says that a user rejected, but the configuration decided: approval was needed, and nobody was asked."""
    return known.get("toolDenialKind") == "user-rejected" and decision_of(known).get("source") == "config"


def _status(known: dict[str, Any], match: Match | None) -> Status:
    """Of a call that was not denied, and for which toolCallEnded has no value that we know."""
    worded = match.wording.status if match else None
    if worded and worded != "error":
        return worded
    if known.get("toolDenialKind") in _INTERRUPTIONS:
        return "interrupted"
    return "error" if known.get("toolCallEnded") is None else "unrecognized"
