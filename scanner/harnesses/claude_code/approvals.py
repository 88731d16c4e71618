"""Who let a call run. Only the newest versions write it, on the line of the result."""

from typing import Any

from scanner.schema.facts import Approver

_BY_REASON: dict[str, Approver] = {
    "rule": "rule",
    "mode": "mode",
    "classifier": "auto-mode",
    "hook": "hook",
    "permissionPromptTool": "user",
}


def approver(known: dict[str, Any]) -> Approver | None:
    decision = known.get("permissionDecision")
    if not isinstance(decision, dict) or decision.get("decision") != "accept":
        return None
    source = str(decision.get("source"))
    if source == "hook":
        return "hook"
    if source.startswith("user"):
        return "user"
    return _BY_REASON.get(str(decision.get("reasonType")), "settings") if source == "config" else None
