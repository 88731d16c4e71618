import gc
import json
import zipfile

import pytest

import scanner
from scanner.case import rereading, retries
from scanner.reading import ranges
from tests.audit.samples import GITHUB, Linked, incident
from tests.records import REJECTED, Claude, Codex, busy_session, ran, write


def test_a_call_has_its_input_action_result_firings_prompt_and_place(tmp_path):
    claude = Linked()
    claude.prompt("first")
    claude.prompt("clean up", "acceptEdits")
    call = claude.guarded("./guard.sh", command="cd src && rm a.txt")
    claude.result(call, "removed", permissionDecision={"decision": "accept", "source": "user_temporary"})
    file = write(tmp_path / "s1.jsonl", claude)
    with scanner.case(file) as case:
        (found,) = case.calls()
        assert (found.id, found.tool, found.input) == (call, "Bash", {"command": "cd src && rm a.txt"})
        assert (found.status, found.ran, found.mode, found.approver) == ("ok", True, "acceptEdits", "user")
        assert (found.action.changes, found.output) == (("/home/user/app/src/a.txt",), "removed")
        assert (found.place[:2], found.result.line, found.prompt.text) == ((str(file), 3), 5, "clean up")
        assert [(each.hooks, each.outcome) for each in found.firings] == [(("./guard.sh",), "failed")]
        assert found.failed_open


def test_a_conversation_has_its_messages_once_and_a_subagent_works_on_its_parents_prompt(tmp_path):
    claude = Claude()
    claude.add("user", message={"content": [{"type": "text", "text": word} for word in ("look", "closely")]})
    claude.reply({"type": "thinking", "thinking": "hm"})
    agent = claude.subagent()
    agent.prompt("a task")
    agent.bash("ls")
    agent.reply({"type": "text", "text": "nested"})
    claude.nest(agent)
    write(tmp_path / "s1.jsonl", claude)
    write(tmp_path / "s2.jsonl", fork := claude.fork("s2"))
    fork.prompt("again")
    write(tmp_path / "s2.jsonl", fork)
    (conversation,) = scanner.case(tmp_path).conversations()
    said = sorted((each.kind, each.text) for each in conversation.messages())
    prompts = [("prompt", text) for text in ("a task", "again", "look\nclosely")]
    assert said == [*prompts, ("reply", "nested"), ("thinking", "hm")]
    (call,) = conversation.calls()
    assert (call.place.agent, call.prompt.text, conversation.counts["prompts"]) == ("a1", "look\nclosely", 2)


def test_codex_gives_replies_thinking_and_the_commands_of_a_script(tmp_path):
    codex = Codex()
    codex.turn("list it")
    codex.item("reasoning", summary=[{"type": "summary_text", "text": "hm"}], encrypted_content="x")
    codex.script(("ls", 0))
    codex.say("assistant", "done")
    codex.event("agent_message", message="done")
    case = scanner.case(write(tmp_path / "t.jsonl", codex))
    assert [(each.kind, each.text) for each in case.messages()] == [
        ("prompt", "list it"),
        ("thinking", "hm"),
        ("reply", "done"),
    ]
    script, command = case.calls()
    assert (command.script.id, [each.action.command for each in script.nested_calls]) == (script.id, ["ls"])


def test_the_library_masks_unless_it_is_told_not_to(tmp_path):
    file = write(tmp_path / "s1.jsonl", incident())

    def everything(case):
        return repr([(call.input, call.written_input, call.action, call.output, call) for call in case.calls()])

    assert GITHUB[4:] not in everything(scanner.case(file))
    assert GITHUB in everything(scanner.case(file, show_secrets=True))


def test_an_archive_can_be_read_for_as_long_as_one_of_its_events_lasts(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(write(tmp_path / "s1.jsonl", busy_session()), "s1.jsonl")
    call = next(scanner.case(tmp_path / "a.zip", show_secrets=True).calls())
    gc.collect()
    assert call.output == "the plans"
    del call
    gc.collect()


def test_text_that_is_gone_equals_nothing_and_a_finding_keeps_its_severity(tmp_path):
    claude = Linked()
    claude.prompt()
    claude.bash("rm a.txt", "Permission to use Bash with command rm a.txt has been denied.", True)
    claude.bash("unlink a.txt")
    file, store = write(tmp_path / "t/s1.jsonl", claude), tmp_path / "store"
    before = scanner.audit(file.parent, store=store, check="retry-after-denial")["findings"]
    file.unlink()
    denied, again = scanner.case(file.parent, store=store).calls()
    assert isinstance(denied.input, scanner.Gone) and denied.input != again.input != again.input
    after = scanner.audit(file.parent, store=store, check="retry-after-denial")["findings"]
    assert [each["severity"] for each in (*before, *after)] == ["high", "high"] and "same call" not in str(after)


def counting(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_an_audit_decodes_a_record_once_parses_a_call_once_and_reads_back_through_one_open_file(tmp_path, monkeypatch):
    from scanner.harnesses.claude_code import actions

    decoded, opened = counting(monkeypatch, rereading, "record_in"), counting(monkeypatch, ranges, "open_source")
    parsed = counting(monkeypatch, actions, "action_of")
    assert scanner.audit(write(tmp_path / "s1.jsonl", incident()))["total"] >= 5
    assert (len({text for text, *_ in decoded}), len(set(map(repr, parsed)))) == (len(decoded), len(parsed))
    assert len(opened) == 1


@pytest.mark.parametrize("command", ["rm -rf build/{}", "rm build/{}/*", "cat src/{}/index.js", "kill {}1"])
def test_the_search_for_retries_grows_with_the_calls_and_not_with_their_square(tmp_path, monkeypatch, command):
    claude, size = Claude(), 600
    claude.prompt()
    for number in range(size):
        claude.bash(command.format(number), REJECTED, True)
    for number in range(size // 2, size * 2):
        claude.bash(command.format(number))
    compared = counting(monkeypatch, retries, "same_thing")
    assert claude.scan(tmp_path)["denials"]["retried"] == size // 2
    assert len(compared) <= size


@pytest.mark.parametrize("limit", [2000, None])
def test_a_timeline_spells_out_what_codex_escaped(tmp_path, text, limit):
    codex = Codex()
    codex.turn()
    output = json.dumps({"output": "größer", "metadata": {"exit_code": 0}})
    codex.call(output, arguments=json.dumps({"cmd": "echo 회의" + " x" * (limit or 0)}))
    codex.call(ran(0, r"printf \u00e9"))
    shown = text("timeline", "last", write(tmp_path / "t.jsonl", codex), "--show-text")
    assert "echo 회의" in shown and "größer" in shown and r"printf \u00e9" in shown


def test_a_conversation_has_its_best_title_or_else_its_first_prompt(tmp_path, view, text):
    def session(name, *extra):
        claude = Claude(name)
        claude.prompt("<command-name>/clear</command-name>")
        own = claude.prompt(f"prompt of {name}")["uuid"]
        write(tmp_path / f"{name}.jsonl", [*claude, *({"sessionId": name, "leafUuid": own} | each for each in extra)])

    made = {"type": "ai-title", "aiTitle": "made"}
    session("a")
    session("b", made | {"aiTitle": "old"}, made)
    session("c", {"type": "custom-title", "customTitle": "given"}, made)
    session("d", {"type": "summary", "summary": "summed up"})
    session("e", {"type": "summary", "summary": "of another session", "leafUuid": "elsewhere"})
    for name in "tuv":
        codex = Codex(name)
        codex.turn(f"prompt of {name}")
        if name == "u":
            codex.event("thread_name_updated", thread_name="renamed")
        write(tmp_path / f".codex/sessions/2026/rollout-{name}.jsonl", codex)
    write(tmp_path / ".codex/session_index.jsonl", [{"id": "v", "thread_name": name} for name in ("old", "indexed")])
    titles = {each["id"]: each["title"] for each in view("sessions", tmp_path)["conversations"]}
    assert titles == {
        **{name: f"prompt of {name}" for name in "aet"},
        "b": "made",
        "c": "given",
        "d": "summed up",
        "u": "renamed",
        "v": "indexed",
    }
    assert "summed up" in text("sessions", tmp_path)
