"""Work that lies inside other records survives, and nothing private with it. The count check compares the rest."""

import json

import pytest

import scanner
from tests.records import Claude, Codex, busy_rollout, busy_session, command, write
from tests.sanitizer.samples import SECRET

GUARDED = f"PreToolUse:Bash hook error: [./{SECRET}.sh]: {SECRET}"


@pytest.fixture
def copied(tmp_path, out):
    """The scan of the copy of these files, and its records."""

    def copy(*files):
        for number, records in enumerate(files):
            write(tmp_path / f"in/{number}.jsonl", records)
        scanner.sanitize(tmp_path / "in", out)
        text = "".join(file.read_text() for file in out.rglob("*.jsonl"))
        assert SECRET not in text
        return scanner.scan(out / "transcripts")["harnesses"], [json.loads(line) for line in text.splitlines()]

    return copy


@pytest.mark.parametrize("own_file", [False, True])
def test_a_subagent_in_its_parents_progress(copied, own_file):
    parent = Claude()
    agent = parent.subagent(SECRET)
    agent.bash(SECRET, SECRET)
    agent.bash(SECRET, GUARDED, True)
    parent.nest(agent)
    found = copied(parent, agent if own_file else [])[0]["claude-code"]
    assert (found["tools"]["calls"], found["denials"]["by_cause"], found["tokens"]["output"]) == (2, {"hook": 1}, 10)


def nested(depth):
    claude = Claude()
    agent = claude.subagent()
    agent.call(input={"command": SECRET})
    (record,) = agent
    for _ in range(depth - 1):
        record = {"type": "progress", "data": {"type": "agent_progress", "agentId": SECRET, "message": record}}
    claude.add("progress", data={"type": "agent_progress", "agentId": "a2", "message": record})
    return claude


def test_a_subagents_own_subagent(copied):
    assert copied(nested(3))[0]["claude-code"]["tools"]["calls"] == 1


def test_nesting_without_end_gives_a_message(copied, out):
    with pytest.raises(scanner.ScanError, match=r"0\.jsonl:1: records nest too deeply"):
        copied(nested(300))
    assert not out.exists()


def test_calls_that_another_call_made(copied):
    claude = Claude()
    outer = claude.call("REPL")
    blocks = [
        {"type": "tool_use", "id": SECRET, "name": "Bash", "input": {"command": SECRET}},
        {"type": "tool_result", "tool_use_id": SECRET, "content": GUARDED, "is_error": True},
    ]
    claude.records += [{"type": "host-row", "ranByToolUseId": outer, "block": block} for block in blocks]
    found, records = copied(claude)
    assert found["claude-code"]["denials"]["by_tool"] == {"Bash": 1}
    assert records[1]["ranByToolUseId"] == records[0]["message"]["content"][0]["id"]


def test_tokens_that_lie_apart(copied):
    claude = Claude()
    message = claude.reply()["message"]
    advice = {"type": "advisor_message", "model": f"claude-opus-4-1-{SECRET}", "output_tokens": 100, "note": SECRET}
    message["usage"]["iterations"] = [{"type": "message", "output_tokens": 5}, advice]
    message["pausedResponses"] = [{"usage": {"output_tokens": 1000}, "content": SECRET}]
    claude.reply(response=f"msg_cut_{message['id']}", output_tokens=7)["isUnmetered"] = True
    claude.reply(output_tokens=20_000)["isUnmetered"] = True
    tokens = copied(claude)[0]["claude-code"]["tokens"]
    assert (tokens["responses"], tokens["output"]) == (3, 1107)


def test_links_between_sessions(copied):
    first, fork, resumed = busy_session(), Claude("s2", start="2026-09-02"), Claude("s3", start="2026-09-03")
    for record in (record for record in first if "uuid" in record):
        origin = {"sessionId": "s1", "messageUuid": record["uuid"]}
        fork.records.append(record | {"sessionId": "s2", "uuid": fork.fresh(SECRET), "forkedFrom": origin})
    fork.prompt()
    resumed.prompt()
    reference = {"type": "fork-context-ref", "parentSessionId": "s1", "parentLastUuid": first.records[-1]["uuid"]}
    agent = first.subagent()
    agent.bash("ls")
    moved = {"type": "continued-in", "sessionId": "s1", "continuedInSessionId": "s3"}
    found, records = copied([*first, moved], fork, resumed, [reference, *agent])
    relations = found["claude-code"]["conversations"]["by_relation"]
    assert relations == {"root": 1, "fork": 1, "resume": 1, "subagent": 1}
    (reference,) = (record for record in records if record["type"] == "fork-context-ref")
    assert reference["parentLastUuid"] in {record.get("uuid") for record in records}


def test_only_a_persons_queued_prompt_stays_one(copied, out):
    claude = Claude()
    for fields in (
        {"prompt": SECRET, "commandMode": "prompt", "origin": {"kind": "human", "name": SECRET}},
        {"prompt": [{"type": "text", "text": SECRET}]},
        {"prompt": f"<task-notification>{SECRET}"},
        {"prompt": SECRET, "commandMode": "task-notification"},
        {"prompt": SECRET, "isMeta": True},
    ):
        claude.add("attachment", attachment={"type": "queued_command", **fields})
    copied(claude)
    events = json.loads(command("timeline", "last", out, "--json").stdout)["events"]
    assert [event["kind"] for event in events if event["kind"] != "session"] == ["prompt", "prompt"]


def test_what_ran_inside_a_script(copied):
    codex = Codex()
    codex.turn()
    codex.script((SECRET, 0), (SECRET, 1))
    codex.item("custom_tool_call", name="exec", call_id="script", input=SECRET)
    refusal = {"status": "failed", "error": {"message": "user rejected MCP tool call"}}
    codex.event("item_completed", item={"type": "McpToolCall", "id": "x", "server": SECRET, "tool": SECRET, **refusal})
    codex.output("script", ["Script completed\nWall time 0.1 seconds\nOutput:\n"])
    codex.item("custom_tool_call", name="exec", call_id="old", input=SECRET)
    codex.event("mcp_tool_call_end", call_id="y", invocation={"server": SECRET}, result={"Ok": {"isError": True}})
    codex.output("old", ["Script completed\nWall time 0.1 seconds\nOutput:\n"])
    tools = copied(codex)[0]["codex"]["tools"]
    assert (tools["calls"], tools["nested_calls"], tools["errors"], tools["denied"]) == (3, 4, 2, 1)


def test_retries_need_text_so_the_count_check_leaves_them_out(copied, tmp_path):
    claude = Claude()
    for target in ("a", "b"):
        claude.bash(f"rm {target}", GUARDED, True)
    claude.bash("rm b")
    denials = copied(claude)[0]["claude-code"]["denials"]
    assert (denials["total"], denials["retried"]) == (2, 0)
    assert scanner.scan(tmp_path / "in")["harnesses"]["claude-code"]["denials"]["retried"] == 1


@pytest.mark.parametrize("step", [1, -1])
def test_a_file_that_holds_both_harnesses(copied, step):
    one, other = [busy_session(), busy_rollout()][::step]
    found, _ = copied([*one, *other])
    assert {name: found[name]["denials"]["total"] for name in found} == {"claude-code": 2, "codex": 1}
