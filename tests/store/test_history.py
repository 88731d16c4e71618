import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import scanner
from scanner.pipeline import extract
from scanner.pipeline.request import Request
from scanner.pipeline.run import analyse
from scanner.store.database import FILE_NAME
from tests.reading.test_forms import zstd
from tests.records import busy_rollout, busy_session, lines, write
from tests.store.test_store import KILLED


@pytest.fixture
def scan(tmp_path):
    return lambda: scanner.scan(tmp_path / "tree", store=tmp_path / "store")["harnesses"]


@pytest.fixture
def changes(tmp_path):
    def seen():
        found = analyse(Request(tmp_path / "tree", store=tmp_path / "store")).inventory.changes
        return [(one.kind, one.line, one.removed, one.altered, one.inserted) for _, one in found]

    return seen


def test_an_appended_file_is_read_from_where_its_whole_lines_ended(tmp_path, scan, changes, monkeypatch):
    data, jobs, read = lines(busy_session()), [], extract.Extractor._read
    monkeypatch.setattr(extract.Extractor, "_read", lambda self, job: jobs.append(job) or read(self, job))
    settled = 0
    for size in (900, 1500, data.index(b"\n", 2500), len(data)):
        file = write(tmp_path / "tree/s1.jsonl", data[:size])
        jobs.clear()
        stored = scan()
        assert min(job.start for job in jobs) == settled
        assert stored == scanner.scan(file)["harnesses"]
        settled = data.rindex(b"\n", 0, size) + 1
    assert changes() == []


EDITS = {
    "emptied": (lambda records: [], "cut"),
    "cut": (lambda records: records[:5], "cut"),
    "beheaded": (lambda records: records[5:], "rewritten"),
    "gutted": (lambda records: records[:3] + records[8:], "rewritten"),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("make", [busy_session, busy_rollout])
def test_rows_that_a_file_no_longer_holds_stay_and_come_back_as_themselves(tmp_path, scan, changes, make, edit):
    records, (edited, kind) = make().records, EDITS[edit]
    file = write(tmp_path / "tree/t.jsonl", records)
    before = scan()
    write(file, edited(records))
    assert scan() == scan() == before
    assert [(one[0], one[2]) for one in changes()] == [(kind, len(records) - len(edited(records)))]
    write(file, records)
    assert scan() == before
    assert scanner.tables(tmp_path / "tree", store=tmp_path / "store")["calls"]["line"].null_count() == 0


@pytest.mark.parametrize("make", [busy_session, busy_rollout])
def test_a_file_that_is_begun_anew_between_two_scans_adds_to_what_it_held(tmp_path, scan, make):
    both = [write(tmp_path / f"{name}.jsonl", make(name)) for name in ("first", "second")]
    for file in both:
        write(tmp_path / "tree/t.jsonl", file.read_bytes())
        stored = scan()
    assert stored == scanner.scan(both)["harnesses"]


def test_what_was_cut_outlives_an_append_a_move_and_a_compression(tmp_path, scan):
    claude = busy_session()
    file = write(tmp_path / "tree/t.jsonl", claude)
    scan()
    write(file, claude.records[:4])
    scan()
    claude.refused()
    write(file, claude.records[:4] + claude.records[-2:])
    scan()
    write(tmp_path / "tree/moved/t.jsonl.zst", zstd.compress(file.read_bytes()))
    file.unlink()
    assert scan() == scanner.scan(write(tmp_path / "whole.jsonl", claude))["harnesses"]


def test_an_edit_of_the_same_length_and_a_forged_line_are_seen_but_a_compression_is_not(tmp_path, scan, changes):
    claude = busy_session()
    file = write(tmp_path / "tree/t.jsonl", claude)
    scan()
    packed = write(file.with_suffix(".jsonl.zst"), zstd.compress(file.read_bytes()))
    file.unlink()
    assert changes() == []
    forged = [*claude.records[:6], claude.records[1] | {"uuid": "forged"}, *claude.records[6:]]
    write(packed, zstd.compress(lines(forged).replace(b"secret", b"public")))
    assert changes() == changes() == [("rewritten", 2, 0, 1, 1)]


def frozen(tmp_path, format):
    (tmp_path / "store").mkdir()
    return shutil.copy(Path(__file__).parent / f"format-{format}.sqlite", tmp_path / "store" / FILE_NAME)


def test_a_kill_at_any_point_of_a_migration_loses_nothing(tmp_path):
    file, store = frozen(tmp_path, 1), tmp_path / "store"
    before = file.read_bytes()
    for statements in (7, 12, 18, 24, 10_000):
        killed = subprocess.run([sys.executable, "-c", KILLED, "/sessionscan-format-1", store, str(statements)])
        with closing(sqlite3.connect(file)) as connection:
            assert (killed.returncode, connection.execute("PRAGMA user_version").fetchone()) == (-9, (1,))
        assert file.read_bytes() == before
    tables = scanner.tables("/sessionscan-format-1", store=store)
    assert (len(tables["calls"]), tables["firings"]["duration_ms"].drop_nulls().sort().to_list()) == (6, [40, 150])


def test_a_store_of_the_second_format_still_opens_whole(tmp_path):
    """Never regenerate this file: it stands for the stores that users have."""
    frozen(tmp_path, 2)
    scan = scanner.scan("/sessionscan-format-2", store=tmp_path / "store")
    claude, codex = scan["harnesses"].values()
    assert scan["input"]["files"]["deleted"] == 2
    assert (claude["records"], claude["tools"]["by_mode"], claude["denials"]["retried"]) == (22, {"default": 7}, 1)
    assert (claude["sessions"]["subagents"], claude["hooks"]["failed_open"], claude["tokens"]["input"]) == (1, 1, 90)
    assert (codex["tools"]["calls"], codex["tools"]["nested_calls"], codex["tokens"]["input"]) == (3, 1, 100)
