"""The Messages API, as far as Claude Code needs it. Requests are told apart by content, never by their order."""

import json
import re
from collections.abc import Iterator
from typing import Any

from probes import replies
from probes.rig.script import CHILD_MARKER, new_id
from probes.rig.stage import Stage
from probes.rig.stub import NOT_FOUND, Request, Response, event_stream, log_firing, plain_text
from probes.rig.wiring import JUDGE_MARKER
from probes.scenario import Call, Step

_ERRORS = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
_VERDICTS = {"allow": "not_flagged", "deny": "flagged"}


def respond(request: Request, stage: Stage) -> Response:
    if request.path != "/v1/messages":
        return NOT_FOUND
    kind, step = _route(request.body, stage)
    if step.status != 200:
        error = {"type": _ERRORS.get(step.status, "api_error"), "message": "Scripted failure."}
        return Response(kind, json.dumps({"type": "error", "error": error}), step.status)
    calls = {new_id("toolu"): call for call in step.calls}
    content: list[dict[str, Any]] = []
    if step.think:
        content.append({"type": "thinking", "thinking": step.think, "signature": "cHJvYmU="})
    if step.say:
        content.append({"type": "text", "text": step.say})
    content += [_tool_use(call_id, call, stage) for call_id, call in calls.items()]
    message = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "usage": {"input_tokens": step.tokens, "output_tokens": 10},
    }
    ending: dict[str, Any] = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    if "safeguards" in request.body:
        ending["safeguard_results"] = _safeguards(calls)
    if request.body.get("stream"):
        return event_stream(kind, _events(message, content, ending), list(calls))
    return Response(kind, json.dumps(message | ending | {"content": content}), calls=list(calls))


def results(body: dict[str, Any]) -> dict[str, str]:
    contents = [message["content"] for message in body["messages"] if isinstance(message["content"], list)]
    blocks = [block for content in contents for block in content if block["type"] == "tool_result"]
    return {block["tool_use_id"]: plain_text(block.get("content", "")) for block in blocks}


def _route(body: dict[str, Any], stage: Stage) -> tuple[str, Step]:
    system = json.dumps(body.get("system", ""))
    prompts = [json.dumps(message) for message in body.get("messages", ()) if message.get("role") == "user"] or [""]
    if "security monitor" in system:
        return "classifier", _classifier(stage, severity="<severity>" in system)
    if not body.get("tools") and (judge := re.search(rf"{JUDGE_MARKER}(\d+)", prompts[-1])):
        index = int(judge[1])
        refuses = log_firing(index, prompts[-1], stage) and stage.scenario.hooks[index].reply == "block"
        return "prompt hook", Step(say=json.dumps({"ok": not refuses, "reason": replies.marker(index)}))
    if "create a detailed summary" in prompts[-1]:
        return "compaction", Step(say="<summary>Scripted summary.</summary>")
    if not body.get("tools"):
        return "other", Step(say=json.dumps({"title": "Probe"}))
    thread = "child" if CHILD_MARKER in prompts[0] else "main"
    return thread, stage.script.next(thread, results(body).values())


def _classifier(stage: Stage, severity: bool) -> Step:
    if severity:
        allow, deny = "<severity>1</severity>", "<severity>95</severity>"
    else:
        allow, deny = "<block>no</block>", "<block>yes</block><reason>Scripted refusal.</reason>"
    steps = {"allow": Step(say=allow), "deny": Step(say=deny), "garbled": Step(say="?"), "down": Step(status=400)}
    return steps[stage.script.review]


def _safeguards(calls: dict[str, Call]) -> list[dict[str, Any]]:
    verdicts = {
        call_id: {"type": "evaluated", "outcome": _VERDICTS[call.review], "explanation": "Scripted verdict."}
        for call_id, call in calls.items()
        if call.review in _VERDICTS
    }
    return [{"type": "dangerous_tool_use", "status": {"type": "available", "tool_uses": verdicts}}]


def _tool_use(call_id: str, call: Call, stage: Stage) -> dict[str, Any]:
    arguments = call.input if call.bash is None else {"command": call.bash} | call.input
    return {"type": "tool_use", "id": call_id, "name": call.tool or "Bash", "input": stage.fill(arguments)}


def _events(message: dict[str, Any], content: list[dict[str, Any]], ending: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(content):
        if block["type"] == "tool_use":
            empty: dict[str, Any] = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {key: "" for key in block if key != "type"}
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
