import os

import pytest

import scanner
from scanner.pipeline import extract
from tests.records import Claude, busy_rollout, busy_session, lines, write


def files(scan):
    return {kind: count for kind, count in scan["input"]["files"].items() if count}


@pytest.fixture
def config(tmp_path):
    write(tmp_path / "claude/projects/-app/s1.jsonl", busy_session())
    return tmp_path / "claude"


def test_any_level_of_the_tree_and_overlapping_paths_give_one_result(config):
    levels = [config, config / "projects", config / "projects/-app", config / "projects/-app/s1.jsonl"]
    scans = [scanner.scan(paths) for paths in (*levels, levels, [config, config])]
    assert all(scan == scans[0] for scan in scans)
    assert files(scans[0]) == {"read": 1}


def test_links_and_special_files(config, tmp_path):
    projects = config / "projects"
    write(tmp_path / "elsewhere/s2.jsonl", busy_session("s2"))
    (projects / "linked").symlink_to(tmp_path / "elsewhere")
    (projects / "beside").symlink_to(projects / "-app")
    (projects / "-app/again.jsonl").symlink_to(projects / "-app/s1.jsonl")
    (projects / "up").symlink_to(config)
    (projects / "dangling.jsonl").symlink_to(tmp_path / "nothing")
    (projects / "loop").symlink_to(projects / "loop")
    os.mkfifo(projects / "fifo.jsonl")
    scan = scanner.scan(config)
    assert files(scan) == {"read": 2, "unreadable": 2, "not_transcripts": 1}
    assert scan["harnesses"]["claude-code"]["duplicates"] == 0


def test_a_file_that_vanishes_is_counted_as_unreadable(config, monkeypatch, caplog):
    doomed = write(config / "projects/-app/s2.jsonl", busy_session("s2"))
    opened = extract.open_source

    def vanishing(path):
        doomed.unlink(missing_ok=True)
        return opened(path)

    monkeypatch.setattr(extract, "open_source", vanishing)
    assert files(scanner.scan(config)) == {"read": 1, "unreadable": 1}
    assert "s2.jsonl: No such file" in caplog.text


def test_other_files_add_nothing(config, caplog):
    before = scanner.scan(config)
    write(config / "history.jsonl", [{"display": "hi", "timestamp": 1, "project": "/a", "sessionId": "s1"}])
    write(config / "projects/-app/journal.jsonl", lines([{"type": "started", "agentId": "a"}]) + b"cut {\n")
    write(config / "projects/data.jsonl", [{"type": "user", "message": "hello", "id": 7}] * 1500)
    write(config / "projects/stream.jsonl", [{"type": "assistant", "message": {}, "session_id": "s", "uuid": "u"}])
    write(config / "projects/picture.png", b"\x89PNG\r\n\0\0")
    write(config / "projects/empty.jsonl", b"")
    write(config / "settings.json", b'{\n  "hooks": {}\n}\n')
    after = scanner.scan(config)
    assert files(after) == {"read": 1, "not_transcripts": 7}
    assert (after["harnesses"], after["input"]["damage"], caplog.text) == (
        before["harnesses"],
        before["input"]["damage"],
        "",
    )


def test_secrets_and_plugins_are_counted_but_never_opened(config, monkeypatch):
    write(config / ".credentials.json", b"{}")
    write(config / "plugins/some/fixtures/s9.jsonl", busy_session("s9"))
    opened, original = [], extract.open_source
    monkeypatch.setattr(extract, "open_source", lambda path: opened.append(os.path.basename(path)) or original(path))
    assert files(scanner.scan(config)) == {"read": 1, "not_transcripts": 2}
    assert opened == ["s1.jsonl"]
    assert files(scanner.scan(config / "plugins")) == {"read": 1}


def test_subagents_at_any_depth_and_side_files(config):
    session = config / "projects/-app/s1"
    for depth, name in enumerate(("subagents", "subagents/workflows/w1")):
        agent = Claude(agentId=f"a{depth}", isSidechain=True)
        agent.prompt()
        write(session / name / f"agent-a{depth}.jsonl", [*agent, {"type": "mode", "mode": "normal", "sessionId": "s1"}])
    write(session / "subagents/agent-a0.meta.json", b"{}")
    write(session / "subagents/model-calls/calls.jsonl.record", busy_session("s7"))
    write(session / "tool-results/toolu_1.txt", lines(busy_session("s8")) * 2)
    scan = scanner.scan(config)
    claude = scan["harnesses"]["claude-code"]
    assert files(scan) == {"read": 3, "side": 3}
    assert (claude["sessions"]["total"], claude["sessions"]["subagents"]) == (1, 2)
    assert claude["side_files"] == {
        "subagent-manifest": {"0": 1},
        "model-calls": {"1-9": 1},
        "tool-result": {"10-99": 1},
    }
    assert scanner.scan(session)["harnesses"]["claude-code"]["sessions"]["total"] == 0


def test_a_side_files_name_above_the_root_means_nothing(tmp_path):
    write(tmp_path / "tool-results/t.jsonl", busy_session())
    write(tmp_path / "tool-results/data.meta.json", b"{}")
    assert files(scanner.scan(tmp_path / "tool-results")) == {"read": 1, "not_transcripts": 1}


def test_a_transcript_may_open_with_unknown_records_and_damage(tmp_path):
    session = busy_session()
    data = b"junk\n" + lines([{"type": "novel"}] * 40 + session.records)
    scan = scanner.scan(write(tmp_path / "t.jsonl", data))
    assert (scan["harnesses"]["claude-code"]["types"]["<other>"], scan["input"]["damage"]["lost"]) == (40, 1)


def test_default_folders_and_the_variables_that_replace_them(home, config, monkeypatch):
    with pytest.raises(scanner.ScanError, match=r"no transcript found.*\.claude.*\.codex"):
        scanner.scan()
    write(home / ".codex/archived_sessions/rollout-1.jsonl", busy_rollout())
    assert list(scanner.scan()["harnesses"]) == ["codex"]
    write(home / ".claude/projects/-a/s2.jsonl", busy_session("s2"))
    write(home / ".config/claude/projects/-a/s3.jsonl", busy_session("s3"))
    assert files(scanner.scan()) == {"read": 3}
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    assert files(scanner.scan()) == {"read": 2}
    monkeypatch.setenv("CODEX_HOME", str(home / "none"))
    assert list(scanner.scan()["harnesses"]) == ["claude-code"]


def test_one_harness(config):
    write(config / "rollout.jsonl", busy_rollout())
    scan = scanner.scan(config, harness="codex")
    assert (list(scan["harnesses"]), files(scan)) == (["codex"], {"read": 1, "other_harness": 1})
