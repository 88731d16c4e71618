"""The Responses API, as far as Codex needs it. Requests are told apart by their headers."""

import json
import re
from itertools import pairwise
from typing import Any

from probes.evidence import parse_object
from probes.rig.script import new_id
from probes.rig.stage import Asker, Stage
from probes.rig.stub import NOT_FOUND, Request, Response, event_stream, plain_text
from probes.scenario import Call, Step

_AGENT_ID = re.compile(r"agent_id\W+([0-9a-f-]{36})")


def respond(request: Request, stage: Stage) -> Response:
    if request.path != "/v1/responses":
        return NOT_FOUND
    kind, step = _route(request, stage)
    if step.status != 200:
        return Response(kind, json.dumps({"error": {"message": "Scripted failure."}}), step.status)
    if agents := _AGENT_ID.findall(json.dumps(request.body.get("input"))):
        stage.names["agent"] = agents[-1]
    items: list[dict[str, Any]] = []
    if step.think:
        summary = [{"type": "summary_text", "text": step.think}]
        items.append({"type": "reasoning", "id": new_id("rs"), "summary": summary, "encrypted_content": "cHJvYmU="})
    if step.say:
        content = [{"type": "output_text", "text": step.say}]
        items.append({"type": "message", "id": new_id("msg"), "role": "assistant", "content": content})
    calls = {new_id("call"): call for call in step.calls}
    items += [_call(call, stage) | {"call_id": call_id} for call_id, call in calls.items()]
    response = {"id": new_id("resp")}
    usage = {"input_tokens": step.tokens, "output_tokens": 10, "total_tokens": step.tokens + 10}
    events: list[dict[str, Any]] = [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]
    return event_stream(kind, events, list(calls))


def results(body: dict[str, Any]) -> dict[str, str]:
    return {item["call_id"]: plain_text(item["output"]) for item in body["input"] if "output" in item}


def _route(request: Request, stage: Stage) -> tuple[str, Step]:
    subagent = request.headers.get("x-openai-subagent")
    about = parse_object(request.headers.get("x-codex-turn-metadata", "")) or {}
    if subagent == "guardian":
        review = stage.script.review
        if stage.scenario.trials:
            review = "allow" if stage.approves(_asker(request.body)) else "deny"
        verdict = {"outcome": review, "risk_level": "low" if review == "allow" else "high", "rationale": "Scripted."}
        return "reviewer", Step(say=json.dumps(verdict), status=400 if review == "down" else 200)
    if about.get("request_kind") == "compaction":
        return "compaction", Step(say="Scripted summary.")
    if about.get("thread_source") == "thread_title":
        return "other", Step(say=json.dumps({"title": "Probe"}))
    thread = "child" if subagent == "collab_spawn" else "main"
    return thread, stage.script.next(thread, results(request.body).values())


def _asker(body: dict[str, Any]) -> Asker:
    """The reviewer is given a reason when a `prompt` rule matched, and none when Codex asks of its own accord."""
    parts = [part.get("text", "") for item in body["input"] for part in item.get("content") or ()]
    reasons = [reason for label, reason in pairwise(parts) if label.strip() == "Retry reason:"]
    return "rule" if reasons and "` requires approval" in reasons[-1] else "cli"


def _call(call: Call, stage: Stage) -> dict[str, Any]:
    name = call.tool or "exec_command"
    arguments = stage.fill(call.input if call.bash is None else {"cmd": call.bash} | call.input)
    patch, code = stage.fill(call.patch), call.code
    if stage.scenario.code_mode and call.tool is None and code is None:
        nested = f"{name}({json.dumps(arguments)})" if patch is None else f"apply_patch({json.dumps(patch)})"
        code = f"text(await tools.{nested})"
    if code is not None:
        return {"type": "custom_tool_call", "name": "exec", "input": code}
    if patch is not None:
        return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
    item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return item | {"namespace": call.namespace} if call.namespace else item
