"""Decide how a call ended, from its error result. Fields outrank wording, and wording outranks toolDenialKind."""

from typing import Any

from msgspec import UNSET

from scanner.grammars import ABSENT
from scanner.harnesses.wording import Match
from scanner.schema.facts import Cause, Evidence, Verdict
from scanner.vocabulary import Words

# The top-level keys that `judge` reads.
KEYS = ("permissionDecision", "toolDenialKind", "toolCallEnded", "toolDenialByPerson")

_INTERRUPTIONS = ("interrupted", "cancelled")
_HOOK_EVENTS = ("PreToolUse", "PermissionRequest")


def judge(known: dict[str, Any], match: Match | None, words: Words) -> Verdict:
    name = match.wording.name if match else ABSENT
    raw_kind = known.get("toolDenialKind", UNSET)
    kind = words.fold("toolDenialKind", raw_kind)
    decision = decision_of(known)
    rejected = decision.get("decision") == "reject"

    def denied(cause: Cause, evidence: Evidence) -> Verdict:
        event = None
        if cause == "hook":
            named = str(decision.get("reasonCode")).removeprefix("hook:")
            event = named if named in _HOOK_EVENTS else (match and match.wording.event) or ABSENT
        return Verdict("denied", cause, evidence, name, kind, event)

    if known.get("toolCallEnded") == "stopped_during_run":
        return Verdict("stopped", wording=name)
    if raw_kind in _INTERRUPTIONS:
        return Verdict("interrupted", wording=name)
    if known.get("toolDenialByPerson") is True:
        return denied("user", "field")
    if rejected and (cause := _cause_in(decision)):
        return denied(cause, "field")
    if decision.get("decision") == "accept" and not raw_kind:
        # The call was allowed and ran, so any denial wording in its output is only quoted.
        return Verdict((match and match.wording.status) or "error", wording=name)
    if match and match.wording.cause:
        return denied(match.wording.cause, "wording")
    if rejected:
        # "user-rejected" on a decision that the configuration made: approval was needed, and nobody was asked.
        unasked = raw_kind == "user-rejected" and decision.get("source") == "config"
        return denied("unattended" if unasked else "undetermined", "field")
    if match and match.wording.status in ("interrupted", "skipped"):
        return Verdict(match.wording.status, wording=name)
    if raw_kind and isinstance(raw_kind, str):
        # "permission-rule" covers hooks, rules and hosts; "user-rejected" covers people and their absence.
        return denied("auto-mode" if raw_kind.startswith("automode-") else "undetermined", "kind")
    return Verdict("error", wording=name)


def decision_of(known: dict[str, Any]) -> dict[str, Any]:
    decision = known.get("permissionDecision")
    return decision if isinstance(decision, dict) else {}


def _cause_in(decision: dict[str, Any]) -> Cause | None:
    source, reason, code = (str(decision.get(key)) for key in ("source", "reasonType", "reasonCode"))
    if source == "hook":
        return "hook"
    if source.startswith("user"):
        return "user"
    if reason == "classifier" or code.startswith("classifier:"):
        return "auto-mode"
    if code == "mode:dontAsk" or reason == "asyncAgent":
        return "unattended"
    if reason == "rule" or code.startswith("rule:"):
        return "rule"
    return None
