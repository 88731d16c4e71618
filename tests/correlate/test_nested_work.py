import pytest

import scanner
from tests.records import Claude, Codex, busy_rollout, busy_session, lines, write

GUARDED = "PreToolUse:Bash hook error: [./guard.sh]: not here"


def parent_and_subagent():
    parent = Claude()
    parent.prompt()
    task = parent.call("Task")
    agent = parent.subagent()
    agent.add("user", message={"role": "user", "content": "look"})
    agent.bash("ls")
    agent.bash("cat .env", GUARDED, True)
    parent.nest(agent)
    parent.result(task)
    return parent, agent


@pytest.mark.parametrize("own_records", [0, 3, 5])
@pytest.mark.parametrize("keep_copies", [False, True])
def test_a_subagent_counts_once_however_much_of_its_own_file_is_left(tmp_path, own_records, keep_copies):
    parent, agent = parent_and_subagent()
    write(tmp_path / "s1/subagents/agent-a1.jsonl", agent.records[:own_records])
    scan = parent.scan(tmp_path, keep_copies=keep_copies)
    assert (scan["tools"]["calls"], scan["denials"]["by_cause"], scan["tokens"]["responses"]) == (3, {"hook": 1}, 3)
    assert (scan["sessions"]["subagents"], scan["tools"]["by_mode"]) == (1, {"default": 3})
    assert (scan["records"], scan["duplicates"]) == (len(parent.records) + own_records, 0)


def test_a_subagent_of_a_subagent(tmp_path):
    parent = Claude()
    middle, inner = parent.subagent("a1"), parent.subagent("a2")
    inner.bash("ls")
    middle.nest(inner)
    for record in middle:
        parent.add("progress", data={"type": "agent_progress", "agentId": "a1", "message": record})
    (call,) = scanner.tables(write(tmp_path / "s1.jsonl", parent))["calls"].to_dicts()
    assert (call["agent"], call["status"]) == ("a2", "ok")


def test_a_nested_denial_is_named_at_the_line_that_holds_it(tmp_path):
    parent, _ = parent_and_subagent()
    (denial,) = scanner.tables(write(tmp_path / "s1.jsonl", parent), text=True)["denials"].to_dicts()
    assert (denial["agent"], denial["line"], denial["by"], denial["reason"]) == ("a1", 7, "./guard.sh", "not here")
    assert denial["attempt"] == '{"command":"cat .env"}'


@pytest.mark.parametrize("also_as_messages", [False, True])
def test_a_call_that_another_call_made_counts_once(tmp_path, also_as_messages):
    claude = Claude()
    outer = claude.call("REPL")
    blocks = [
        {"type": "tool_use", "id": "inner", "name": "Bash", "input": {}},
        {"type": "tool_result", "tool_use_id": "inner", "content": GUARDED, "is_error": True},
    ]
    claude.records += [{"type": "host-row", "ranByToolUseId": outer, "block": block} for block in blocks]
    if also_as_messages:
        claude.result(claude.call(id="inner"), GUARDED, True)
    claude.result(outer)
    tools = claude.scan(tmp_path)["tools"]
    assert (tools["calls"], tools["results"], tools["denied"]) == (2, 2, 1)


def test_a_script_is_one_call_and_fails_with_any_command_in_it(tmp_path):
    codex = Codex()
    codex.turn()
    codex.script(("true", 0), ("false", 1))
    codex.script(("true", 0))
    codex.event(
        "item_completed", item={"type": "CommandExecution", "id": "typed", "source": "user_shell", "exit_code": 1}
    )
    tools = codex.scan(tmp_path)["tools"]
    assert (tools["calls"], tools["nested_calls"], tools["errors"], tools["unrecognized"]) == (2, 3, 1, 0)


def test_an_mcp_call_that_is_refused_inside_a_script_is_a_denial(tmp_path):
    codex = Codex()
    codex.item("custom_tool_call", name="exec", call_id="script", input="")
    refusal = {"status": "failed", "error": {"message": "user rejected MCP tool call"}}
    codex.event("item_completed", item={"type": "McpToolCall", "id": "x", "server": "s", "tool": "t", **refusal})
    codex.output("script", ["Script completed\nWall time 0.1 seconds\nOutput:\n"])
    assert codex.scan(tmp_path)["denials"]["by_cause"] == {"user": 1}


@pytest.mark.parametrize(("code", "counts"), [(0, (0, 0)), (2, (1, 0)), (None, (0, 1))])
def test_an_item_settles_an_output_that_is_not_understood(tmp_path, code, counts):
    codex = Codex()
    call = codex.call()
    if code is not None:
        codex.event("exec_command_end", call_id=call, exit_code=code)
    codex.output(call, "what a hook put in its place")
    tools = codex.scan(tmp_path)["tools"]
    assert (tools["errors"], tools["unrecognized"]) == counts


def test_searches_are_calls(tmp_path):
    codex = Codex()
    for status in ("completed", "completed", "failed"):
        codex.item("web_search_call", status=status)
    codex.item("tool_search_call", call_id="c", arguments={"query": "q"})
    codex.item("tool_search_output", call_id="c", status="completed")
    by_tool = codex.scan(tmp_path)["tools"]["by_tool"]
    figures = {tool: (row["calls"], row["results"], row["errors"]) for tool, row in by_tool.items()}
    assert figures == {"web_search": (3, 3, 1), "tool_search": (1, 1, 0)}


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_of_both_harnesses_counts_as_the_two_files_do(tmp_path, order):
    both = [busy_session(), busy_rollout()]
    apart = scanner.scan([write(tmp_path / f"{one.session}.jsonl", one) for one in both])
    joined = write(tmp_path / "joined.jsonl", b"".join(map(lines, both[::order])))
    assert scanner.scan(joined)["harnesses"] == apart["harnesses"]
    assert list(scanner.scan(joined, harness="codex")["harnesses"]) == ["codex"]
    assert set(scanner.tables(joined, text=True)["denials"]["reason"]) >= {"no", "not that file"}
