import json

import pytest

import scanner
from tests.records import Codex, busy_rollout, ran, write


def rejected(message, lead="exec_command failed"):
    return f'{lead}: CreateProcess {{ message: "Rejected(\\"{message}\\")" }}'


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("Command blocked by PreToolUse hook: no. Command: ls", "hook"),
        (["Script failed\nWall time 1 seconds\n", "Script error:\nCommand blocked by PreToolUse hook: no"], "hook"),
        (rejected("`rm x` rejected: never", "exec_command failed for `rm x`"), "rule"),
        (rejected("approval request failed"), "unattended"),
        (rejected("This action was rejected due to unacceptable risk.\\\\nReason: x"), "auto-mode"),
        (rejected("a hook's own words"), "undetermined"),
        ("exec command rejected by user", "user"),
        ('exec_command failed for `ls`: CreateProcess { message: "Codex(Sandbox(Denied { output', "sandbox"),
        (rejected("Failed to create unified exec process: no such directory"), None),
        (ran(1, "Command blocked by PreToolUse hook: quoted"), None),
        (["Script completed\n", "Script error:\nCommand blocked by PreToolUse hook: printed"], None),
        ("aborted by user after 1s", None),
    ],
)
def test_causes(tmp_path, output, cause):
    codex = Codex()
    codex.call(output)
    assert codex.scan(tmp_path)["denials"]["by_cause"] == ({cause: 1} if cause else {})


def test_errors_are_read_from_each_generation_of_header(tmp_path):
    codex = Codex()
    for code in (0, 2):
        codex.call(ran(code, "Process exited with code 7"))
        codex.call(f"Command: a\nb\n{ran(code)}")
        codex.call(f"Exit code: {code}\nWall time: 1 seconds\n")
        codex.call(json.dumps({"output": "x", "metadata": {"exit_code": code}}, separators=(",", ":")))
    tools = codex.scan(tmp_path)["tools"]
    assert (tools["results"], tools["errors"]) == (8, 4)


def test_a_declined_item_is_a_denial_even_inside_a_script(tmp_path):
    codex = Codex()
    patch = codex.call(name="apply_patch")
    codex.event("patch_apply_end", call_id=patch, status="declined")
    codex.output(patch, "a hook's own words")
    script = codex.call(name="exec")
    codex.event("item_completed", item={"type": "CommandExecution", "id": "exec-1", "status": "declined"})
    codex.output(script, "aborted by user after 2s")
    denials = codex.scan(tmp_path)["denials"]
    assert denials["by_cause_and_tool"] == {"undetermined": {"apply_patch": 1}, "user": {"exec": 1}}
    assert denials["by_evidence"] == {"field": 2}


def test_what_codex_does_not_record_is_null(tmp_path):
    hooks = busy_rollout().scan(tmp_path)["hooks"]
    assert (hooks["failed_open"], hooks["refused_prompts"], hooks["stop"]["total"]) == (None, None, None)
    assert (hooks["unauditable_calls"], hooks["stop"]["by_outcome"]) == (2, {"blocked": 1})
    assert hooks["by_event"] == {"PreToolUse": {"blocked": 1}, "Stop": {"blocked": 1}}


def test_the_generation_without_an_envelope(tmp_path):
    records = [
        {"id": "t0", "timestamp": "2025-08-01T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        {"type": "function_call", "name": "shell", "call_id": "c1", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "exec command rejected by user"},
    ]
    scan = scanner.scan(write(tmp_path / "rollout.jsonl", records))["harnesses"]["codex"]
    assert (scan["versions"], scan["months"], scan["sessions"]["with_denials"]) == ({"<absent>": 4}, {"2025-08": 4}, 1)
    assert scan["denials"]["by_cause_and_tool"] == {"user": {"shell": 1}}


def test_tokens_count_once_however_they_are_reported(tmp_path):
    codex = Codex()
    codex.turn()
    for total, last in ((100, 100), (100, 100), (300, 200)):
        codex.tokens(total, last)
    codex.turn()
    codex.add("token_usage_record", response_id="r", usage={"input_tokens": 50})
    codex.tokens(350, 50)
    tokens = codex.scan(tmp_path)["tokens"]
    assert (tokens["responses"], tokens["by_model"]["gpt-5.5"]["input"]) == (3, 350)


def test_mcp_tools_fold_with_or_without_their_prefix(tmp_path):
    codex = Codex()
    codex.call(name="shell", namespace="mcp__server")
    codex.call(name="private_tool")
    assert set(codex.scan(tmp_path)["tools"]["by_tool"]) == {"<mcp>", "<other>"}
