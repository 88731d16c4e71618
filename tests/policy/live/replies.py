"""What a guard may answer: exit code, stdout, stderr."""

import json


def specific(decision=None, reason="why", event="PreToolUse", **more):
    fields = {"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason} | more
    return {"hookSpecificOutput": {key: value for key, value in fields.items() if value is not None}}


_DENY = json.dumps(specific("deny"))
_DOCUMENTS = [
    {},
    [],
    *(specific(decision) for decision in ("deny", "ask", "allow", "block", "Deny", None)),
    specific("deny", None),
    specific("deny", ""),
    specific("deny", 5),
    specific("deny", event=None),
    specific("deny", event="PostToolUse"),
    specific("deny", event="pretooluse"),
    specific("deny", extra=1),
    specific("deny", updatedInput={"command": "other"}),
    specific("allow", None),
    specific("allow", None, updatedInput={"command": "other"}),
    specific(None, None, additionalContext="note"),
    specific("deny") | {"extra": 1},
    specific("deny") | {"continue": False},
    specific("deny") | {"systemMessage": "note"},
    specific("deny") | {"systemMessage": None},
    specific("deny") | {"suppressOutput": True},
    specific("deny") | {"decision": "approve"},
    specific("deny") | {"decision": "deny"},
    specific("allow") | {"decision": "block", "reason": "why"},
    specific("ask") | {"decision": "block", "reason": "why"},
    *({"decision": decision, "reason": "why"} for decision in ("block", "approve", "deny", "allow", "ask")),
    {"decision": "block"},
    {"permissionDecision": "deny"},
    {"continue": False, "stopReason": "why"},
    {"continue": True},
]
REPLIES = [
    *((code, "", said) for code in (0, 1, 2, 127) for said in ("", "why")),
    *((0, json.dumps(document), "") for document in _DOCUMENTS),
    *(
        (0, text, "")
        for text in ("fine", "{", "{oops}", f"note\n{_DENY}", f"{_DENY}\nnote", f"\n {_DENY}\n", _DENY * 2)
    ),
    (0, f"{_DENY}\n{_DENY}", ""),
    (0, json.dumps(specific("deny"), indent=2), ""),
    *((code, json.dumps(specific(decision)), "why") for code in (1, 2) for decision in ("deny", "ask", "allow")),
    (1, "{}", ""),
    (2, _DENY, ""),
    (2, "{oops}", "why"),
]
