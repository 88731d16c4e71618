"""Evidence that lies across the edge of a range, or of a period."""

import pytest

import scanner
from scanner.pipeline import collect
from tests.records import Claude, write

FEEDBACK = "TaskCompleted hook feedback:\n[./done.sh]: run the tests"


@pytest.mark.parametrize("size", [50, 1 << 20])
def test_a_task_hook_blocks_wherever_the_file_is_split_and_a_quote_of_it_never_does(tmp_path, monkeypatch, size):
    monkeypatch.setattr(collect, "RANGE", size)
    claude = Claude()
    claude.result(claude.call("TaskUpdate"), FEEDBACK)
    claude.result(claude.call("Bash"), FEEDBACK)
    assert claude.scan(tmp_path)["hooks"]["by_event"] == {"TaskCompleted": {"blocked": 1}}


@pytest.mark.parametrize("time", [1788220801, 1788220801.5, 1788220801000, "1788220801", 1788220801 * 10**9, 7, "soon"])
def test_a_period_keeps_captures_however_their_time_is_written(tmp_path, time):
    claude = Claude()
    claude.prompt()
    payload = {"session_id": "s1", "hook_event_name": "SessionStart"}
    captures = write(tmp_path / "c/all.jsonl", [{"timestamp": time, "payload": payload}])
    file = write(tmp_path / "s1.jsonl", claude)
    read = [
        scanner.scan(file, captures=captures, since=since)["input"]["captures"]["read"]
        for since in ("2026-09", "2026-10")
    ]
    assert read == [1, 0]
