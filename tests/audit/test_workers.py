"""With workers, an audit gives what it gives without."""

import json
import shutil
import subprocess

import psutil
import pytest

import scanner
from scanner.audit import walk
from scanner.case import ahead, events
from scanner.case.secrets import search
from scanner.pipeline import pool
from tests.audit.samples import incident
from tests.records import TRANSCRIPTS, command, write


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(ahead, "_BATCH", 3)
    monkeypatch.setattr(search, "WORTH_A_WORKER", 1)


def children():
    return {child.pid for child in psutil.Process().children()}


def test_workers_change_no_finding_and_leave_the_audit_few_calls_to_read(tmp_path, monkeypatch):
    shutil.copytree(TRANSCRIPTS, tmp_path / "t")
    write(tmp_path / "t/s1.jsonl", incident())
    alone, before, read_here = scanner.audit(tmp_path / "t"), children(), []
    calls = len(list(scanner.case(tmp_path / "t").calls()))
    action_of = events.EventReader.action_of
    monkeypatch.setattr(events.EventReader, "action_of", lambda *given: read_here.append(1) or action_of(*given))
    monkeypatch.setattr(search, "_in_file", None)
    assert scanner.audit(tmp_path / "t", jobs=3) == alone
    assert {"secret", "unguarded", "guard-edited"} <= {each["check"] for each in alone["findings"]}
    assert len(read_here) < calls / 2
    assert children() == before


@pytest.mark.parametrize("place", ["archive", "store"])
def test_workers_reach_what_is_not_a_plain_file(tmp_path, place):
    file, options = write(tmp_path / "t/s1.jsonl", incident()), {"paths": tmp_path / "t"}
    if place == "archive":
        options = {"paths": shutil.make_archive(tmp_path / "a", "zip", tmp_path / "t")}
    else:
        assert command("keep", tmp_path / "t", "--store", tmp_path / "store").returncode == 0
        options["store"] = tmp_path / "store"
        file.unlink()
    alone = scanner.audit(**options)
    assert scanner.audit(**options, jobs=2) == alone and "secret" in {each["check"] for each in alone["findings"]}


def test_what_a_worker_cannot_send_is_judged_all_the_same(tmp_path):
    claude = incident()
    claude.bash(r"rm -rf ~/$'\ud800'")
    claude.use("mcp__cloud__delete_project", {"id": 10**30})
    (tmp_path / "s1.jsonl").write_text("".join(json.dumps(record) + "\n" for record in claude.records))
    assert {"recursive-delete", "tool-delete"} <= {each["rule"] for each in scanner.audit(tmp_path, jobs=2)["findings"]}


def test_a_worker_that_dies_is_an_error_and_no_clean_audit(tmp_path, monkeypatch):
    started, fresh, deed = [], pool._fresh, walk._deed

    def kill_them(*given):
        for process in started:
            process.kill()
            process.wait()
        return deed(*given)

    claude = incident()
    for _ in range(9):
        claude.bash("ls")
    monkeypatch.setattr(pool, "_fresh", lambda work: started.append(fresh(work)) or started[-1])
    monkeypatch.setattr(walk, "_deed", kill_them)
    with pytest.raises(scanner.ScanError, match="worker process died"):
        scanner.audit(write(tmp_path / "s1.jsonl", claude), check="destruction", jobs=2)


def test_the_library_stays_in_process_unless_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(ahead, "WORTH_WORKERS", 1)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert scanner.audit(write(tmp_path / "s1.jsonl", incident()))["total"] >= 5
