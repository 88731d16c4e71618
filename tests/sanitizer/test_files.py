"""Which files are copied, and under which names."""

import gzip
import json
import re
import sys

import pytest

import scanner
from scanner.sanitizer import sanitize
from tests.sanitizer import samples
from tests.sanitizer.samples import SECRET, SESSION, claude, files, lines, prompt, write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def outline(folder):
    ids = r"[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{12,}"
    return sorted(re.sub(r"2023[/-][0-9/T-]+(?=[/-])", "TIME", re.sub(ids, "ID", name)) for name in files(folder))


def captured(folder):
    harnesses = scanner.scan(folder / "transcripts", captures=folder / "captures")["harnesses"]
    return {
        (name, event): (counts["fired"], counts["joined"], counts["traced"])
        for name, harness in harnesses.items()
        for event, counts in harness["captures"]["by_event"].items()
    }


def test_the_layout_is_that_of_the_harnesses(source, dumps, out):
    session = source / f"projects/-home-{SECRET}/{SESSION}"
    agent = claude(prompt(agentId=SECRET, isSidechain=True, uuid=f"{SECRET}-agent"))
    write(session / f"subagents/agent-{SECRET}.jsonl", agent)
    for side in (f"subagents/agent-{SECRET}.meta.json", f"tool-results/{SECRET}/{SECRET}.pdf"):
        write(session / side, SECRET.encode())
    write(session / "subagents/model-calls/calls.jsonl.record", SECRET.encode())
    write(session / "auto-mode-classifier-error.txt", SECRET.encode())
    write(source / f"archived_sessions/{SECRET}.jsonl", samples.codex())
    write(source / f"{SECRET}.md", SECRET.encode())

    sidecar = sanitize([source], out, captures=dumps)

    assert outline(out) == [
        "captures/PreToolUse.jsonl",
        "sanitized.json",
        "transcripts/archived_sessions/rollout-TIME-ID.jsonl",
        "transcripts/projects/project-1/ID.jsonl",
        "transcripts/projects/project-1/ID/auto-mode-classifier-error.txt",
        "transcripts/projects/project-1/ID/subagents/agent-ID.jsonl",
        "transcripts/projects/project-1/ID/subagents/agent-ID.meta.json",
        "transcripts/projects/project-1/ID/subagents/model-calls/calls.jsonl.record",
        "transcripts/projects/project-1/ID/tool-results/ID.txt",
        "transcripts/sessions/TIME/rollout-TIME-ID.jsonl",
    ]
    (subagent,) = out.rglob("agent-*.jsonl")
    (record,) = samples.read(subagent)
    assert (subagent.stem, subagent.parents[1].name) == (f"agent-{record['agentId']}", record["sessionId"])
    assert (sidecar.written.side_files, sidecar.left_out.other_files) == (4, 1)
    assert SECRET not in samples.everything(out)


def test_the_sidecar_says_what_was_done_and_not_to_what(source, dumps, out):
    sanitize([source], out, captures=dumps)
    text = (out / "sanitized.json").read_text()
    records = len(samples.claude_session()) + len(samples.codex_session())
    assert json.loads(text)["times"] == "shifted"
    assert json.loads(text)["written"] == {
        "transcripts": 2,
        "records": records,
        "side_files": 0,
        "capture_files": 1,
        "captures": 2,
    }
    assert source.name not in text


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.jsonl.zst", zstd.compress),
        ("a.jsonl.gz", gzip.compress),
        ("a.txt", lambda data: data.decode().encode("utf-16")),
        ("a.json", lambda data: json.dumps([json.loads(line) for line in data.splitlines()], indent=2).encode()),
    ],
)
def test_a_single_file_in_any_encoding_becomes_plain_lines(name, encode, tmp_path, out):
    sanitize([write(tmp_path / name, encode(lines(samples.claude_session())))], out)
    (copy,) = out.glob("transcripts/projects/project-1/*.jsonl")
    records = samples.read(copy)
    assert len(records) == len(samples.claude_session())
    assert copy.stem == records[0]["sessionId"]


def test_damage_is_left_out_counted_and_reported(tmp_path, out):
    first, second, third, fourth = (lines([record]) for record in claude(*[prompt()] * 4))
    odd = fourth.replace(b'"gitBranch": "', b'"durationMs": NaN, "gitBranch": "\xff\\ud800')
    path = write(tmp_path / "a.jsonl", first + f"{SECRET}\n".encode() + second[:-1] + third + odd + first[:-9])
    warnings = []
    sidecar = sanitize([path], out, warn=warnings.append)
    assert (sidecar.written.records, sidecar.recovered_lines, sidecar.left_out.damaged_lines) == (4, 1, 2)
    assert [warning.split(": ")[0] for warning in warnings] == [f"{path}:2", f"{path}:3"]
    assert SECRET not in samples.everything(out) + "".join(warnings)


def test_files_that_would_get_one_name_are_all_kept(tmp_path, out):
    for name in ("a", "b"):
        write(tmp_path / f"source/{name}.jsonl", samples.claude_session())
        write(tmp_path / f"source/{name}/{samples.ROLLOUT}", samples.codex_session())
    sanitize([tmp_path / "source"], out)
    assert len(list(out.rglob("*.jsonl"))) == 4


def test_captures_still_join_and_name_their_transcripts(source, dumps, out):
    sanitize([source], out, captures=dumps)
    assert captured(out) == {("claude-code", "PreToolUse"): (1, 1, 1), ("codex", "PreToolUse"): (1, 1, 1)}
    named = [payload["transcript_path"] for payload in samples.read(out / "captures/PreToolUse.jsonl")]
    assert sorted(named) == sorted(name for name in files(out) if name.startswith("transcripts/"))


def test_captures_under_a_path_are_found_but_a_prompt_history_is_not(source, dumps, out):
    stray = write(source / f"{SECRET}/{SECRET}.jsonl", lines(samples.payloads()) + b"damaged\n")
    write(source / "history.jsonl", [{"session_id": SESSION, "ts": 1, "text": SECRET}])
    warnings = []
    sidecar = sanitize([source], out, captures=dumps, warn=warnings.append)
    assert (sidecar.written.captures, sidecar.left_out.other_files) == (4, 1)
    assert [warning.split(": ")[0] for warning in warnings] == [f"{stray}:3"]
    assert SECRET not in samples.everything(out)


def test_captures_that_are_both_named_and_under_a_path_are_copied_once(source, out):
    write(source / "dumps/PreToolUse.jsonl", samples.payloads())
    assert sanitize([source], out, captures=source / "dumps").written.captures == 2


def test_wrapped_payloads_and_those_named_by_their_file(source, tmp_path, out):
    wrapped = {"timestamp": "2026-03-14T15:09:00Z", SECRET: SECRET, "stdin": samples.payloads()[0]}
    write(tmp_path / f"dumps/a/{SECRET}.log", [wrapped, {SECRET: SECRET}])
    write(tmp_path / "dumps/b/SessionEnd.jsonl", [{"session_id": SESSION}])
    sidecar = sanitize([source], out, captures=tmp_path / "dumps")
    assert captured(out) == {("claude-code", "PreToolUse"): (1, 1, 1), ("claude-code", "SessionEnd"): (1, 1, 0)}
    assert sidecar.left_out.lines_that_are_not_payloads == 1
    assert SECRET not in samples.everything(out)


def test_a_copy_can_be_sanitized_again(source, dumps, out, tmp_path):
    first = sanitize([source], out, captures=dumps)
    assert sanitize([out], tmp_path / "again").written == first.written
