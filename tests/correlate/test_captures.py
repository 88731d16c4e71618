import scanner
from tests.records import Claude, Codex, lines, ran, write


def payload(event, session="s1", **fields):
    return {"session_id": session, "hook_event_name": event, **fields}


def joined(tmp_path, transcript, **files):
    write(tmp_path / "tree/t.jsonl", transcript)
    for name, content in files.items():
        write(tmp_path / "captures" / f"{name}.jsonl", content)
    scan = scanner.scan(tmp_path / "tree", captures=tmp_path / "captures")
    events = scan["harnesses"][transcript.harness]["captures"]["by_event"]
    counts = {
        event: tuple(row[key] for key in ("fired", "joined", "traced", "by_order")) for event, row in events.items()
    }
    return scan, counts


def test_calls_join_by_id_and_the_rest_by_turn_and_order(tmp_path, caplog):
    claude = Claude()
    claude.prompt(promptId="p1")
    claude.reply()
    claude.stop()
    claude.prompt(promptId="p2")
    broken, silent = claude.broken_guard(), claude.call()
    mixed = [payload("PreToolUse", tool_use_id=id, private_key=1) for id in (broken, silent, "toolu_unknown")]
    mixed += [payload("Stop", prompt_id="p2"), payload("Stop", "other-session"), {"note": "no payload"}]
    mixed += [
        {"session_id": "s1", "ts": 1, "text": "history"},
        {"type": "session_meta", "payload": {"session_id": "s1"}},
    ]
    scan, counts = joined(tmp_path, claude, mixed=lines(mixed) + b"junk\n", SessionEnd=[{"session_id": "s1"}])
    assert counts == {"PreToolUse": (3, 2, 1, 0), "Stop": (2, 1, 0, 0), "SessionEnd": (1, 1, 0, 0)}
    assert scan["input"]["captures"] == {"read": 6, "not_joined": 2, "not_payloads": 3, "lost": 1, "unreadable": 0}
    keys = scan["harnesses"]["claude-code"]["captures"]["by_event"]["PreToolUse"]["keys"]
    assert keys == {"session_id": 3, "hook_event_name": 3, "tool_use_id": 3, "<other>": 3}
    assert "mixed.jsonl:3" in caplog.text

    _, counts = joined(tmp_path, claude, mixed=[{"at": 1, "payload": payload("Stop", prompt_id="p1")}] * 2)
    assert counts["Stop"] == (2, 2, 1, 1)


def test_codex_context_is_placed_and_calls_inside_a_script_are_joined(tmp_path):
    codex = Codex()
    turn = codex.turn()
    tagged = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": ["hooks.additional_context"]}}
    codex.say("developer", "context", **tagged)
    script = codex.call(name="exec")
    codex.event("item_completed", item={"type": "CommandExecution", "id": "exec-1", "status": "completed"})
    codex.output(script, ["Script failed\n", "Script error:\nCommand blocked by PreToolUse hook: no"])
    codex.call(ran())
    captures = [payload(event, "t1", turn_id=turn) for event in ("SessionStart", "UserPromptSubmit")]
    captures += [payload("PreToolUse", "t1", turn_id=turn, tool_use_id=id) for id in ("exec-1", "exec-2")]
    _, counts = joined(tmp_path, codex, mixed=captures)
    assert counts == {"SessionStart": (1, 1, 0, 0), "UserPromptSubmit": (1, 1, 1, 1), "PreToolUse": (2, 2, 1, 1)}
