import gzip
import os

import pytest

import scanner
from scanner.cli.app import run
from scanner.pipeline.overwriting import refuse_overwriting
from tests.records import busy_rollout, busy_session, lines, write

SESSION = lines(busy_session())
PRECIOUS = {
    "config/projects/-app/s1.jsonl": SESSION,
    "config/projects/-app/s1/subagents/agent-a.meta.json": b"{}",
    "config/projects/-app/s1/tool-results/toolu_1.txt": b"output",
    "config/projects/-app/memory/MEMORY.md": b"notes",
    "config/projects/-app/something-new.json": b"{}",
    "config/.credentials.json": b"{}",
    "config/settings.json": b"{}",
    "app/.claude/settings.local.json": b"{}",
    "app/.codex/config.toml": b"",
    "elsewhere/renamed.md": SESSION,
    "elsewhere/packed.bin": gzip.compress(lines(busy_rollout())),
    "elsewhere/emptied.jsonl": b"",
    "elsewhere/payloads.log": b'{"hook_event_name":"Stop","session_id":"s1"}\n',
    "elsewhere/old.db": b"SQLite format 3\0",
    "store/store.sqlite": b"",
    "words.toml": b"",
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in PRECIOUS.items():
        write(tmp_path / name, data)
    return tmp_path


@pytest.mark.parametrize("name", PRECIOUS)
def test_by_its_name_and_through_a_link(tree, name, capfd):
    (tree / "link.json").symlink_to(name)
    for output in (name, "link.json"):
        assert run(["config", "--vocabulary", "words.toml", "-o", output]) == 2
        assert "is not overwritten. Choose another name with -o" in capfd.readouterr().err
    assert (tree / name).read_bytes() == PRECIOUS[name]


@pytest.mark.parametrize("name", [name for name in PRECIOUS if name.startswith(("config", "words", "store"))])
def test_through_a_hard_link(tree, name):
    os.link(name, "link.json")
    with pytest.raises(scanner.ScanError, match="is an input"):
        refuse_overwriting("link.json", ["config", None, "words.toml", "store"])


@pytest.mark.parametrize("name", ["new/store.sqlite", "store/store.sqlite-journal", "app/.claude/settings.json"])
def test_a_name_that_a_store_or_a_harness_would_read(tree, name):
    with pytest.raises(scanner.ScanError, match="not overwritten"):
        refuse_overwriting(name)


@pytest.mark.parametrize("name", ["scan.json", "config/projects/scan.json", "app/.claude/worktrees/a/scan.json"])
def test_an_earlier_output_is_replaced(tree, name):
    write(tree / "app/.claude/worktrees/a/.git", b"gitdir: elsewhere")
    assert [run([".", "-o", name]) for _ in range(2)] == [0, 0]


def test_an_export_through_a_link(tree, capfd):
    (tree / "tables").mkdir()
    (tree / "tables/denials.csv").symlink_to(tree / "elsewhere/renamed.md")
    assert run(["export", "config", "-o", "tables", "--format", "csv"]) == 2
    assert "not overwritten" in capfd.readouterr().err
    assert os.listdir("tables") == ["denials.csv"] and (tree / "elsewhere/renamed.md").read_bytes() == SESSION
