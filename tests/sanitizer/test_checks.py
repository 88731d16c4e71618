"""The self-checks catch a faulty rewriter, and then nothing is written."""

from pathlib import PurePosixPath

import pytest

from scanner.harnesses.claude_code import naming
from scanner.sanitizer import CheckError, sanitize, writing
from scanner.sanitizer.records import Rewriter
from scanner.sanitizer.standins import StandIns
from scanner.sanitizer.texts import Rewording
from tests.sanitizer import samples
from tests.sanitizer.samples import NUMBER, SECRET


@pytest.fixture
def refused(source, dumps, out, tmp_path):
    def run(why):
        before = sorted(tmp_path.iterdir())
        with pytest.raises(CheckError, match=why) as caught:
            sanitize([source], out, captures=dumps)
        assert sorted(tmp_path.iterdir()) == before
        return str(caught.value)

    return run


def tamper(monkeypatch, change):
    rewrite = Rewriter.record
    monkeypatch.setattr(Rewriter, "record", lambda self, record: change(rewrite(self, record)))


@pytest.mark.parametrize(
    "leak",
    [
        {"gitBranch": SECRET},
        {"gitBranch": "Bash"},
        {"gitBranch": "<command-1>"},
        {SECRET: None},
        {"<key-1>": SECRET},
        {"prNumber": NUMBER},
        {"sentAtMs": 1773500941000},
        {"todos": [SECRET]},
        {"todos": ["<text>", "<text>"]},
        {"toolUseResult": {"type": "user"}},
        {"requestId": samples.SESSION},
        {"version": f"2.1.280-{SECRET}"},
        {"requestedModel": f"claude-{SECRET}"},
        {"name": f"mcp__{SECRET}"},
        {"level": f"{SECRET}<word-1>"},
        {"hookErrors": [f"Failed to run: {SECRET}"]},
        {"hookErrors": [f"[{SECRET}]: <text>"]},
    ],
    ids=str,
)
def test_a_value_that_is_not_admitted_at_its_path(leak, refused, monkeypatch):
    tamper(monkeypatch, lambda record: {**record, **leak} if record.get("type") == "user" else record)
    assert SECRET not in refused("not admitted at")


def test_a_leak_in_a_capture(refused, monkeypatch):
    tamper(monkeypatch, lambda record: {**record, "transcript_path": SECRET} if "tool_name" in record else record)
    refused(r"captures/PreToolUse.jsonl:1 .* at \.transcript_path")


@pytest.mark.parametrize(("owner", "method"), [(StandIns, "id"), (StandIns, "time"), (Rewording, "rebuild")])
def test_a_step_that_passes_its_input_on(owner, method, refused, monkeypatch):
    monkeypatch.setattr(owner, method, lambda self, value, *_: value)
    assert SECRET not in refused("not admitted")


def test_bytes_that_a_parser_would_skip(refused, monkeypatch):
    line = writing._line
    hidden = f'{{"type":"{SECRET}",'.encode()
    monkeypatch.setattr(
        writing, "_line", lambda record: hidden + line(record)[1:] if "type" in record else line(record)
    )
    refused("not one plain JSON object")


def test_a_private_name(refused, monkeypatch):
    monkeypatch.setattr(naming, "_project", lambda folder, fresh: PurePosixPath(folder.name))
    assert SECRET not in refused("name of a file or folder")


def test_a_side_file_with_content(source, refused, monkeypatch):
    samples.write(source / "s/tool-results/a.txt", b"{}")
    monkeypatch.setattr(writing, "TEXT", SECRET)
    refused("txt holds something")


def test_lost_hook_evidence(refused, monkeypatch):
    monkeypatch.setattr(Rewording, "rebuild", lambda *_: "<text>")
    refused("counts differently")


def test_a_transcript_that_grows_meanwhile(source, refused, monkeypatch):
    copy = writing.Writer.transcript

    def grow_and_copy(self, path, harness):
        with open(path, "a") as file:
            file.write('{"type": "summary", "leafUuid": "a"}\n')
        copy(self, path, harness)

    monkeypatch.setattr(writing.Writer, "transcript", grow_and_copy)
    refused("changed while it was read")
