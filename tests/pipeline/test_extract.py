import json

import pytest

import scanner
from scanner.pipeline.extract import Extractor, Job, Settings
from scanner.vocabulary import load
from tests.records import Claude, busy_session, lines, write

STREAM = [
    {"type": "system", "subtype": "init", "session_id": "private", "uuid": "u1", "tools": []},
    {"type": "assistant", "message": {}, "parent_tool_use_id": None, "session_id": "private", "uuid": "u2"},
    {"type": "result", "subtype": "success", "session_id": "private", "uuid": "u3"},
]
EVENTS = [{"type": "thread.started", "thread_id": "private"}, {"type": "turn.started"}]


@pytest.mark.parametrize(
    ("data", "what", "where"),
    [
        (lines(STREAM), "stream-json", ".claude/projects"),
        (lines(STREAM[1:2]), "stream-json", ".claude/projects"),
        (json.dumps(STREAM[2], indent=2).encode(), "stream-json", ".claude/projects"),
        (b"Reading prompt from stdin...\n" + lines(EVENTS), "codex exec --json", ".codex/sessions"),
    ],
)
def test_what_a_cli_printed_is_named_as_such(tmp_path, data, what, where, caplog):
    file = write(tmp_path / "out.txt", data)
    for work in (lambda: scanner.scan(file), lambda: scanner.sanitize(file, tmp_path / "copy")):
        caplog.clear()
        with pytest.raises(scanner.ScanError, match="no transcript found"):
            work()
        (warning,) = caplog.messages
        assert what in warning and where in warning and "private" not in warning.removeprefix(str(file))


def test_a_first_line_may_be_cut_anywhere(tmp_path):
    claude, extractor = Claude(), Extractor(Settings(load()))
    claude.call("Read", input={"file_path": "caf\xe9", "edits": [{"a": [1]}]})
    first, rest = json.dumps(claude.records[0], ensure_ascii=False).encode(), busy_session("s2").records
    for cut in range(1, len(first)):
        file = write(tmp_path / "tail.txt", first[cut:] + b"\n" + lines(rest))
        (part,) = extractor.read([Job(str(file))]).parts
        assert ([section.records for section in part.sections], part.damage) == ([len(rest)], {"lost": 1}), first[cut:]


def test_a_long_cut_line_and_prose_that_quotes_a_record(tmp_path):
    write(tmp_path / "long", b"x" * 50_000 + b'"}\n' + lines(busy_session()))
    write(tmp_path / "notes.md", b"# Notes\n\nA record:\n" + lines(busy_session("s2")))
    files = scanner.scan(tmp_path)["input"]["files"]
    assert (files["read"], files["not_transcripts"]) == (1, 1)
