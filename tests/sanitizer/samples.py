"""Small sessions of both harnesses, in which every private value holds SECRET."""

import json
from pathlib import Path

SECRET = "zqsecret"
NUMBER = 735_918_264
FIXTURES = Path(__file__).parents[2] / "fixtures" / "sanitized"

SESSION = "11111111-aaaa-4aaa-8aaa-111111111111"
THREAD = "019a2222-bbbb-7bbb-8bbb-222222222222"
TURN = "019a3333-cccc-7ccc-8ccc-333333333333"
ROLLOUT = f"rollout-2026-03-14T16-09-00-{THREAD}.jsonl"
GUARD, LINTER = f"/home/{SECRET}/guard.sh", f"/home/{SECRET}/lint.sh"


def claude(*bodies, session=SESSION):
    return [
        {
            "parentUuid": f"{session[:24]}{index - 1:012}" if index else None,
            "uuid": f"{session[:24]}{index:012}",
            "sessionId": session,
            "timestamp": f"2026-03-14T15:{9 + index // 30:02}:{index % 30 * 2:02}.125Z",
            "version": "2.1.280",
            "cwd": f"/home/{SECRET}",
            "gitBranch": SECRET,
            **body,
        }
        for index, body in enumerate(bodies)
    ]


def prompt(text=SECRET, **more):
    return {"type": "user", "message": {"role": "user", "content": text}, **more}


def call(number, name="Bash", input=None):
    block = {"type": "tool_use", "id": f"toolu_{SECRET}{number:09}", "name": name, "input": input or {SECRET: NUMBER}}
    message = {
        "id": f"msg_{SECRET}{number:09}",
        "model": "claude-opus-4-5-20251101",
        "content": [{"type": "thinking", "thinking": SECRET, "signature": SECRET}, block],
        "usage": {"input_tokens": 12, "output_tokens": 34},
    }
    return {"type": "assistant", "requestId": f"req_{SECRET}", "message": message}


def result(number, text=SECRET, error=False, **more):
    block = {"type": "tool_result", "tool_use_id": f"toolu_{SECRET}{number:09}", "content": text, "is_error": error}
    return {"type": "user", "message": {"content": [block]}, "toolUseResult": {"answers": {SECRET: SECRET}}, **more}


def hook(number, kind, command, **more):
    attachment = {"type": kind, "hookEvent": "PreToolUse", "hookName": "PreToolUse:Bash", "command": command}
    return {"type": "attachment", "attachment": {**attachment, "toolUseID": f"toolu_{SECRET}{number:09}", **more}}


def claude_session():
    summary = {
        "type": "system",
        "subtype": "stop_hook_summary",
        "hookInfos": [{"command": LINTER, "durationMs": 1200}, {"command": "callback"}],
        "hookErrors": [f"[{LINTER}]: {SECRET}"],
        "hookAdditionalContext": [],
        "toolUseID": f"{SECRET}-stop-firing",
    }
    return [
        *claude(
            prompt(promptId=f"{SECRET}-first-prompt"),
            call(1),
            result(1, f"PreToolUse:Bash hook error: [{GUARD}]: {SECRET}", True, toolDenialKind="permission-rule"),
            call(2),
            hook(2, "hook_non_blocking_error", GUARD, stderr=SECRET, stdout="", exitCode=127, durationMs=40),
            result(2),
            call(3, f"mcp__{SECRET}__{SECRET}"),
            result(3, f"The user doesn't want to proceed with this tool use. {SECRET}", True),
            prompt(f"Stop hook feedback:\n[{LINTER}]: {SECRET}", isMeta=True),
            summary,
        ),
        {"type": "pr-link", "sessionId": SESSION, "prNumber": NUMBER, "prRepository": SECRET},
        {"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": {SECRET: {"version": NUMBER}}}},
        {"type": "bridge-session", "sessionId": SESSION, "ownerAccountUuid": SECRET},
    ]


def codex(*items):
    header = {"id": THREAD, "cli_version": "0.142.5", "cwd": SECRET, "source": "cli", "creator_account_id": SECRET}
    return [
        {"timestamp": f"2026-03-14T15:09:{index:02}.500Z", "type": kind, "payload": payload}
        for index, (kind, payload) in enumerate([("session_meta", header), *items])
    ]


def command(number, output):
    id = f"call_{SECRET}{number:09}"
    arguments = json.dumps({"cmd": SECRET})
    return [
        ("response_item", {"type": "function_call", "name": "exec_command", "call_id": id, "arguments": arguments}),
        ("response_item", {"type": "function_call_output", "call_id": id, "output": output}),
    ]


def codex_session():
    feedback = f'<hook_prompt hook_run_id="stop:0:/home/{SECRET}/hooks.json">{SECRET}</hook_prompt>'
    return codex(
        ("event_msg", {"type": "task_started", "turn_id": TURN, "started_at": 1773500941}),
        ("response_item", {"type": "reasoning", "encrypted_content": SECRET, "summary": []}),
        *command(1, f"Command blocked by PreToolUse hook: {SECRET}"),
        *command(2, f"Chunk ID: {SECRET}\nWall time: 1.5 seconds\nProcess exited with code 2\nOutput:\n{SECRET}"),
        ("event_msg", {"type": "patch_apply_end", "call_id": SECRET, "changes": {SECRET: {"type": "add"}}}),
        ("response_item", {"type": "message", "role": "user", "content": [{"type": "input_text", "text": feedback}]}),
        ("event_msg", {"type": "task_complete", "turn_id": TURN, "last_agent_message": SECRET}),
    )


def payloads():
    shared = {"hook_event_name": "PreToolUse", "cwd": SECRET, "tool_name": "Bash", "tool_input": {"command": SECRET}}
    return [
        {
            **shared,
            "session_id": SESSION,
            "transcript_path": f"/home/{SECRET}/{SESSION}.jsonl",
            "tool_use_id": f"toolu_{SECRET}{1:09}",
        },
        {
            **shared,
            "session_id": THREAD,
            "transcript_path": f"C:\\{SECRET}\\{ROLLOUT}",
            "turn_id": TURN,
            "tool_use_id": f"call_{SECRET}{1:09}",
        },
    ]


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else lines(content))
    return path


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def files(folder):
    """Each file's path within the folder, and its bytes."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def everything(folder):
    return "\n".join(f"{name}\n{data.decode(errors='replace')}" for name, data in files(folder).items())
