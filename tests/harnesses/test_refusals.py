"""How a call ended, where a field, a wording and the lack of both could each mislead."""

import pytest

import scanner
from tests.harnesses.test_wording import EXAMPLES
from tests.records import FAILED, REJECTED, Claude, Codex, command, ran, write

RULE_TEXT = "Permission to use Bash with command rm a has been denied."
BY_RULE = {"decision": "reject", "source": "config", "reasonType": "rule", "ruleSource": "userSettings"}
ACCEPTED = {"decision": "accept", "source": "config", "reasonType": "rule"}
CLOSED = '[./guard.sh]: failed; blocking because onFailure is "block"\noops'
ASYNC = {"type": "async_hook_response", "hookEvent": "PostToolUse", "stdout": "", "stderr": "", "exitCode": 0}
MCP_HEADER = "Wall time: 0.1 seconds\nOutput:"


def ending(transcript, folder):
    """The status of the only call, or the cause if it was denied."""
    write(folder / "in/session.jsonl", transcript)
    tables = scanner.tables(folder / "in")
    return tables["denials"]["cause"].first() or tables["calls"]["status"].item()


CLAUDE_RESULTS = [
    ("?", {"toolCallEnded": "not_started"}, "skipped"),
    (REJECTED, {"toolCallEnded": "stopped_before_run", "toolDenialKind": "user-rejected"}, "skipped"),
    (REJECTED, {"toolCallEnded": "stopped_before_run", "toolDenialByPerson": True}, "user"),
    (REJECTED, {"toolCallEnded": "stopped_during_run", "toolDenialKind": "user-rejected"}, "stopped"),
    ("?", {"toolCallEnded": "task_stopped"}, "interrupted"),
    ("?", {"toolCallEnded": "end_unknown"}, "interrupted"),
    ("?", {"toolCallEnded": "target_unavailable"}, "error"),
    ("?", {"toolCallEnded": "refused"}, "undetermined"),
    (RULE_TEXT, {"toolCallEnded": "refused"}, "rule"),
    ("?", {"toolCallEnded": "a_newer_ending"}, "unrecognized"),
    ("?", {"toolCallEnded": ["refused"]}, "unrecognized"),
    ("[Tool call skipped: the turn paused", {"toolDenialKind": "cancelled"}, "skipped"),
    (RULE_TEXT, {"permissionDecision": BY_RULE}, "rule"),
    (RULE_TEXT, {"permissionDecision": BY_RULE | {"notByDenyRule": True}}, "undetermined"),
    ("?", {"permissionDecision": BY_RULE | {"reasonType": "subcommandResults"}}, "rule"),
    (RULE_TEXT, {"toolDenialKind": "permission-rule", "toolDenialFromHost": True}, "undetermined"),
    ("No.", {"toolDenialKind": "permission-rule", "toolDenialAfterRun": True}, "error"),
    ("?", {"toolDenialKind": "permission-rule", "toolDenialUnanswered": "stream-closed"}, "unattended"),
    (
        "Agent type 'Plan' has been denied by permission rule 'Agent(Plan)'",
        {"permissionDecision": ACCEPTED},
        "rule",
    ),
    (RULE_TEXT, {"permissionDecision": ACCEPTED}, "error"),
]


@pytest.mark.parametrize(("text", "fields", "expected"), CLAUDE_RESULTS)
def test_claude_codes_fields(tmp_path, text, fields, expected):
    claude = Claude(version="2.1.358")
    claude.refused(text, **fields)
    assert ending(claude, tmp_path) == expected


def test_an_ask_rule_with_nobody_to_ask_is_no_deny_rule(tmp_path):
    claude = Claude(version="2.1.358")
    decision = {
        "decision": "reject",
        "source": "config",
        "ruleSource": "userSettings",
        "reasonCode": "rule:userSettings",
    }
    claude.refused("Needs approval.", toolDenialKind="user-rejected", permissionDecision=decision)
    assert ending(claude, tmp_path) == "unattended"


@pytest.mark.parametrize(
    ("fields", "failed_open"),
    [
        ({}, 1),
        ({"toolCallEnded": "stopped_during_run"}, 1),
        ({"toolDenialKind": "permission-rule", "toolDenialAfterRun": True}, 1),
        *(
            ({"toolCallEnded": end}, 0)
            for end in ("not_started", "refused", "stopped_before_run", "target_unavailable")
        ),
    ],
)
def test_only_a_call_that_ran_can_have_failed_open(tmp_path, fields, failed_open):
    claude = Claude(version="2.1.358")
    call = claude.call()
    claude.hook("non_blocking_error", "PreToolUse", call, command="./guard.sh", stderr=FAILED, exitCode=1)
    claude.result(call, "?", True, **fields)
    assert claude.scan(tmp_path)["hooks"]["failed_open"] == failed_open


def test_a_hook_that_fails_closed_is_counted_on_claude_code(tmp_path):
    claude = Claude(version="2.1.358")
    by_hook = {"decision": "reject", "source": "hook", "reasonType": "hook"}
    claude.refused(f"PreToolUse:Bash hook error: {CLOSED}", permissionDecision=by_hook)
    claude.refused(f"PreToolUse:Bash hook error: {CLOSED}")
    claude.refused(CLOSED, permissionDecision=by_hook | {"reasonCode": "hook:PermissionRequest"})
    claude.refused("PreToolUse:Bash hook error: [./guard.sh]: No.", permissionDecision=by_hook)
    claude.refused(CLOSED, permissionDecision=ACCEPTED)
    counts = claude.scan(tmp_path)
    assert counts["hooks"]["by_event"] == {
        "PreToolUse": {"failed": 2, "blocked": 1},
        "PermissionRequest": {"failed": 1},
    }
    assert counts["hooks"]["failed_open"] == 0
    assert counts["denials"]["by_cause"] == {"hook": 4}


def test_a_hook_that_fails_closed_is_counted_on_codex(tmp_path):
    codex = Codex()
    failure = (
        "Command blocked by PreToolUse hook: PreToolUse hook failed. This hook is configured to block continuation"
    )
    codex.call(failure)
    codex.call(["Script failed\n", f"Script error:\n{failure}"])
    codex.call("Command blocked by PreToolUse hook: No.")
    counts = codex.scan(tmp_path)
    assert counts["hooks"]["by_event"] == {"PreToolUse": {"failed": 2, "blocked": 1}}
    assert counts["denials"]["by_cause"] == {"hook": 3}


def test_a_hook_that_fails_closed_on_another_event(tmp_path):
    claude = Claude(version="2.1.358")
    claude.add("system", subtype="informational", content=f"UserPromptSubmit operation blocked by hook:\n{CLOSED}")
    claude.hook("blocking_error", "PostToolUse", claude.call(), blockingError={"blockingError": CLOSED})
    claude.hook("non_blocking_error", "UserPromptSubmit", "another-prompt")
    hooks = claude.scan(tmp_path)["hooks"]
    assert hooks["by_event"] == {"UserPromptSubmit": {"failed": 2}, "PostToolUse": {"failed": 1}}
    assert hooks["refused_prompts"] == 1


ASYNC_RESPONSES = [
    ({"response": {}}, "silent"),
    ({"response": {}, "stdout": "Checked."}, "output"),
    ({"response": {"systemMessage": "Checked."}}, "output"),
    ({"response": {"hookSpecificOutput": {"additionalContext": "Mind the tests."}}}, "context"),
    ({"response": {"hookSpecificOutput": {"additionalContext": ""}}}, "output"),
    ({"response": {}, "exitCode": 1}, "failed"),
    ({"response": 7}, "output"),
]


@pytest.mark.parametrize(("fields", "outcome"), ASYNC_RESPONSES)
def test_an_async_hooks_outcome(tmp_path, fields, outcome):
    claude = Claude()
    claude.add("attachment", attachment=ASYNC | fields)
    assert claude.scan(tmp_path)["hooks"]["by_event"] == {"PostToolUse": {outcome: 1}}


CODEX_OUTPUTS = [
    (ran(), "ok"),
    (ran(0, "user rejected MCP tool call"), "ok"),
    (ran(1), "error"),
    (f"Command: ls\n{ran(1)}", "error"),
    (f"Shell: bash\n{ran()}", "ok"),
    (f"Command blocked by PreToolUse hook: No. Command: cat <<E\n{ran()}", "hook"),
    ('{"agent_id":"a"}', "ok"),
    ('{"output":"","metadata":{"exit_code":2}}', "error"),
    ("", "ok"),
    ("Plan updated", "ok"),
    ({"content": "anything", "success": True}, "ok"),
    ({"content": "anything", "success": False}, "error"),
    ({"content": "exec command rejected by user", "success": False}, "user"),
    ([MCP_HEADER, "three notes"], "ok"),
    ([MCP_HEADER, "user rejected MCP tool call"], "user"),
    ([MCP_HEADER, "tool call error: no server"], "error"),
    ([MCP_HEADER, "Command blocked by PreToolUse hook: only a note"], "ok"),
    (f'{MCP_HEADER}\n[{{"type":"text","text":"MCP tool call blocked by app configuration"}}]', "rule"),
    (["Script completed\n", "user rejected MCP tool call"], "ok"),
    (["Script failed\n", "Script error:\nPlan updated"], "error"),
    (["Script failed\n", "Script error:\nrejected by user"], "user"),
    ("write_stdin rejected: No.", "undetermined"),
    ("execution error: Io", "error"),
    ("The guard says no.", "unrecognized"),
    ("{not JSON", "unrecognized"),
    (["The guard says no."], "unrecognized"),
    ([], "unrecognized"),
    (None, "unrecognized"),
    (7, "unrecognized"),
]


@pytest.mark.parametrize(("output", "expected"), CODEX_OUTPUTS)
def test_success_on_codex_needs_its_shape(tmp_path, output, expected):
    codex = Codex()
    codex.output(codex.call(), output)
    assert ending(codex, tmp_path) == expected


def test_a_reason_begins_with_the_refusal_and_not_its_wrapping(tmp_path):
    codex = Codex()
    codex.call(r'exec_command failed: CreateProcess { message: "Rejected(\"Automatic approval review failed: 400\")" }')
    write(tmp_path / "session.jsonl", codex)
    assert scanner.tables(tmp_path, text=True)["denials"]["reason"].item() == "Automatic approval review failed: 400"


def test_an_image_is_a_success(tmp_path):
    codex = Codex()
    codex.item("function_call_output", call_id=codex.call(), output=[{"type": "input_image", "image_url": "data:"}])
    assert ending(codex, tmp_path) == "ok"


def test_a_sanitized_copy_ends_each_call_alike(tmp_path):
    claude, codex = Claude(version="2.1.358"), Codex()
    for text, fields, _ in CLAUDE_RESULTS:
        claude.refused(text, **fields)
    for output, _ in CODEX_OUTPUTS:
        codex.output(codex.call(), output)
    for harness, place, text, _ in EXAMPLES:
        if place == "result":
            claude.refused(text) if harness == "claude-code" else codex.call(text)
    for fields, _ in ASYNC_RESPONSES:
        claude.add("attachment", attachment=ASYNC | fields)
    write(tmp_path / "in/claude.jsonl", claude)
    write(tmp_path / "in/codex.jsonl", codex)
    done = command("sanitize", tmp_path / "in", "--keep-times", "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    before, after = (scanner.scan(folder)["harnesses"] for folder in (tmp_path / "in", tmp_path / "out/transcripts"))
    for harness in before:
        assert after[harness]["denials"] == before[harness]["denials"]
        assert after[harness]["tools"] == before[harness]["tools"]
