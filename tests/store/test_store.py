import json
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import scanner
from scanner.pipeline import extract
from scanner.store import describe
from scanner.store.database import FILE_NAME
from tests.records import Claude, busy_rollout, busy_session, command, write


@pytest.fixture
def tree(tmp_path):
    write(tmp_path / "tree/app/s1.jsonl", busy_session())
    write(tmp_path / "tree/app/s1/tool-results/big.txt", b"x" * 2000)
    write(tmp_path / "tree/api/rollout.jsonl", busy_rollout())
    return tmp_path / "tree"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def opened(monkeypatch):
    names, original = [], extract.open_source
    monkeypatch.setattr(extract, "open_source", lambda path: names.append(Path(path).name) or original(path))
    return names


def test_a_rescan_reads_only_new_and_changed_files(tree, store, opened):
    write(tree / "notes.json", b"{}")
    scanner.scan(tree, store=store)
    opened.clear()
    write(tree / "app/s2.jsonl", busy_session("s2"))
    longer = busy_rollout()
    longer.turn()
    write(tree / "api/rollout.jsonl", longer)
    rescan = scanner.scan(tree, store=store)
    assert set(opened) == {"rollout.jsonl", "s2.jsonl"}
    assert rescan == scanner.scan(tree)


@pytest.mark.parametrize(
    "options", [{"keep_copies": True}, {"since": "2026-09-01T00:00:05"}, {"harness": "codex"}, {"coarse": True}]
)
def test_options_apply_when_counting_and_not_when_storing(tree, store, options):
    for asked in (options, {}, options):
        assert scanner.scan(tree, store=store, **asked) == scanner.scan(tree, **asked)


def test_deleted_transcripts_stay_and_come_back_as_themselves(tree, store, tmp_path):
    before = scanner.scan(tree, store=store)
    shutil.move(tree, tmp_path / "away")
    for _ in range(2):
        after = scanner.scan(tree, store=store)
        assert (after["harnesses"], after["input"]["files"]["deleted"]) == (before["harnesses"], 2)
    shutil.copytree(tmp_path / "away", tree / "restored")
    assert scanner.scan(tree, store=store) == before


def test_a_new_session_under_an_old_name_does_not_replace_the_deleted_one(tree, store):
    scanner.scan(tree, store=store)
    (tree / "app/s1.jsonl").unlink()
    scanner.scan(tree, store=store)
    again = Claude(start="2026-11-01")
    again.prompt()["uuid"] = "new"
    write(tree / "app/s1.jsonl", again)
    assert set(scanner.scan(tree, store=store)["harnesses"]["claude-code"]["months"]) == {"2026-09", "2026-11"}


def test_files_under_other_paths_are_neither_counted_nor_forgotten(tree, store, caplog):
    whole = scanner.scan(tree, store=store)
    assert scanner.scan(tree / "api", store=store) == scanner.scan(tree / "api")
    assert "under other paths" in caplog.text
    shutil.rmtree(tree / "app")
    assert scanner.scan(tree, store=store)["harnesses"] == whole["harnesses"]


def test_the_store_holds_no_text_and_only_its_owner_may_read_it(tree, store):
    session = busy_session("zqsession", cwd="/zqhome", zqkey="zqvalue")
    session.refused("PreToolUse:Bash hook error: [zqhook]: zqreason", "zqtool")
    write(tree / "zqfolder/zqname.jsonl", session)
    scanner.scan(tree, store=store)
    data = b"".join(file.read_bytes() for file in store.iterdir())
    assert b"hook_non_blocking_error" in data
    assert not any(
        word in data
        for word in (
            b"zqsess",
            b"zqhome",
            b"zqkey",
            b"zqval",
            b"zqhook",
            b"zqreas",
            b"zqtool",
            b"zqfold",
            b"zqname",
            b"plans",
        )
    )
    assert all(path.stat().st_mode & 0o077 == 0 for path in (store, *store.iterdir()))


def test_another_vocabulary_rereads_what_exists_and_keeps_the_rest(tree, store, tmp_path, opened, monkeypatch):
    words = tmp_path / "words.toml"
    words.write_text('[claude-code]\ntype = ["novel"]')
    for name in ("s2", "s3", "s4"):
        claude = Claude(name)
        claude.add("novel")
        write(tree / f"{name}.jsonl", claude)

    def novel(**options):
        types = scanner.scan(tree, store=store, **options)["harnesses"]["claude-code"]["types"]
        return types.get("novel", 0), types.get("<other>", 0)

    assert novel() == (0, 3)
    (tree / "s2.jsonl").unlink()
    assert novel(vocabulary=words) == (2, 1)
    (tree / "s3.jsonl").unlink()
    assert novel() == (0, 3)
    opened.clear()
    monkeypatch.setattr(describe, "REVISION", 99)
    assert (novel(), sorted(opened)) == ((0, 3), ["rollout.jsonl", "s1.jsonl", "s4.jsonl"])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "upgrade"),
        ("PRAGMA application_id = 7", "not a store"),
        ("UPDATE parts SET rows = zeroblob(9)", "damaged"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_refused_untouched(tree, store, statement, message):
    scanner.scan(tree, store=store)
    with closing(sqlite3.connect(store / FILE_NAME, isolation_level=None)) as connection:
        connection.execute(statement)
    write(tree / "s2.jsonl", busy_session("s2"))
    before = (store / FILE_NAME).read_bytes()
    with pytest.raises(scanner.ScanError, match=message):
        scanner.scan(tree, store=store)
    assert (store / FILE_NAME).read_bytes() == before


def with_history(tree, store):
    """Leaves a store that alone holds one session, and a tree with many that it has not seen. Returns the counts."""
    scanner.scan(tree, store=store)
    for number in range(30):
        write(tree / f"new/{number}.jsonl", busy_session(f"n{number}"))
    (tree / "api/rollout.jsonl").rename(tree / "moved.jsonl")
    expected = scanner.scan(tree)["harnesses"]
    (tree / "app/s1.jsonl").unlink()
    return expected


KILLED = """
import os, sqlite3, sys, scanner
left, connect = int(sys.argv[3]), sqlite3.connect
def count(statement):
    global left
    left -= 1
    if left < 0 or (statement == "COMMIT"):
        os.kill(os.getpid(), 9)
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the file
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = traced
scanner.scan(sys.argv[1], store=sys.argv[2])
"""


def test_a_kill_loses_and_doubles_nothing(tree, store):
    expected = with_history(tree, store)
    for statements in (3, 20, 60, 10_000):
        assert subprocess.run([sys.executable, "-c", KILLED, tree, store, str(statements)]).returncode == -9
    assert scanner.scan(tree, store=store)["harnesses"] == expected


def test_a_full_disk_loses_and_doubles_nothing(tree, store):
    expected = with_history(tree, store)
    room = (store / FILE_NAME).stat().st_size + 8192
    result = command(tree, "--store", store, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert (result.returncode, result.stdout, "as it was before" in result.stderr) == (2, "", True)
    assert scanner.scan(tree, store=store)["harnesses"] == expected


def test_scans_at_once_agree(tree, store):
    expected = with_history(tree, store)
    arguments = [sys.executable, "-m", "scanner", tree, "--store", store]
    scans = [subprocess.Popen(arguments, stdout=subprocess.PIPE) for _ in range(3)]
    assert [json.loads(scan.communicate()[0])["harnesses"] for scan in scans] == [expected] * 3
    assert scanner.scan(tree, store=store)["harnesses"] == expected


def test_a_store_of_the_first_format_still_opens_whole(store):
    """Never regenerate this file: it stands for the stores that users have."""
    store.mkdir()
    shutil.copy(Path(__file__).parent / "format-1.sqlite", store / FILE_NAME)
    scan = scanner.scan("/sessionscan-format-1", store=store)
    claude, codex = scan["harnesses"].values()
    assert scan["input"]["files"]["deleted"] == 2
    assert (claude["records"], claude["hooks"]["failed_open"], claude["tokens"]["input"]) == (16, 1, 60)
    assert (claude["denials"]["by_cause"], claude["hooks"]["stop"]["by_outcome"]) == (
        {"hook": 1, "user": 1},
        {"blocked": 1, "silent": 1},
    )
    assert (codex["records"], codex["denials"]["by_cause"], codex["tokens"]["input"]) == (13, {"hook": 1}, 100)


def test_a_fork_is_still_known_as_a_copy_of_what_the_first_format_stored(store, tmp_path):
    """It would count twice if a release hashed ids in another way."""
    store.mkdir()
    shutil.copy(Path(__file__).parent / "format-1.sqlite", store / FILE_NAME)
    write(tmp_path / "forks/s2.jsonl", busy_session().fork("s2"))
    write(tmp_path / "forks/t2.jsonl", busy_rollout().fork("t2"))
    scan = scanner.scan(["/sessionscan-format-1", tmp_path / "forks"], store=store)
    assert scan["input"]["files"]["deleted"] == 2
    assert [harness["tools"]["calls"] for harness in scan["harnesses"].values()] == [4, 2]
