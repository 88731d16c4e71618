import os

import pytest

import scanner
from scanner.pipeline import extract
from tests.records import busy_rollout, busy_session, write

XCODE = "Library/Developer/Xcode/CodingAssistant"


@pytest.fixture
def opened(monkeypatch):
    names, original = [], extract.open_source
    monkeypatch.setattr(extract, "open_source", lambda path: names.append(os.path.basename(path)) or original(path))
    return names


@pytest.mark.parametrize(("folder", "sign"), [(".claude", "CLAUDE.md"), ("copy", "shell-snapshots/a.sh")])
def test_what_claude_code_keeps_besides_transcripts_is_not_opened(tmp_path, opened, folder, sign):
    others = [sign, "backups/.claude.json.backup.17", "history.jsonl", "settings.local.json", "sessions/12.json"]
    others += ["plugins/a/t.jsonl", "debug/a.txt", "projects/-app/memory/a.md", "projects/-app/s1/custom-title.json"]
    for name in [*others, "projects/-app/s1.jsonl", "saved/s2.jsonl"]:
        write(tmp_path / folder / name, busy_session())
    assert scanner.scan(tmp_path)["input"]["files"]["not_transcripts"] == len(others)
    assert sorted(opened) == ["s1.jsonl", "s2.jsonl"]


def test_nor_what_codex_keeps(home, opened, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "chosen"))
    for name in ("auth.json", "config.toml", "state_5.sqlite", "log/a.log", "archived_sessions/rollout-1.jsonl"):
        write(home / "chosen" / name, busy_rollout())
    assert scanner.scan()["input"]["files"]["read"] == 1 and opened == ["rollout-1.jsonl"]


def test_a_folder_that_merely_has_such_names_is_read_in_full(tmp_path, opened):
    folders = ["projects", "sessions", "plugins", "backups", "tmp", "log", "skills", ".claude/backups"]
    for number, folder in enumerate(folders):
        write(tmp_path / folder / "t.jsonl", busy_session(f"s{number}"))
    for name in ("settings.json", "config.toml", "a/.claude.json.backup", "a/auth.json"):
        write(tmp_path / name, b"{}")
    assert scanner.scan(tmp_path)["harnesses"]["claude-code"]["sessions"]["total"] == len(folders)
    assert not {".claude.json.backup", "auth.json"} & set(opened)


def test_a_bare_scan_finds_xcode_and_cowork(home, opened, monkeypatch):
    cowork = "local-agent-mode-sessions/account/team"
    places = [
        f"{XCODE}/ClaudeAgentConfig",
        f"Library/Application Support/Claude/{cowork}/local_1/.claude",
        f"AppData/Roaming/Claude/{cowork}/agent/local_2/.claude",
        f".config/Claude-3p/{cowork}/local_3/.claude",
    ]
    for number, place in enumerate(places):
        write(home / place / "projects/-app/s.jsonl", busy_session(f"s{number}"))
    write(home / places[1] / "../audit.jsonl", busy_session())
    write(home / XCODE / "codex/sessions/rollout-1.jsonl", busy_rollout())
    found = scanner.scan()["harnesses"]
    assert {name: found[name]["sessions"]["total"] for name in found} == {"claude-code": 4, "codex": 1}
    assert "audit.jsonl" not in opened
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "none"))
    assert list(scanner.scan()["harnesses"]) == ["codex"]
