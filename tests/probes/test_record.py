import json
import shutil
import subprocess
from pathlib import Path

import pytest

from probes.errors import ProbeError
from probes.harnesses import HARNESSES
from probes.record import Recorder

GUARD = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard.sh"}]}


@pytest.fixture
def recorder(tmp_path):
    (tmp_path / ".claude").mkdir()
    return Recorder.of(HARNESSES["claude-code"], tmp_path)


def wired(recorder):
    return json.loads(recorder.file.read_text())


@pytest.mark.parametrize(
    "original",
    [
        b"",
        b"{}",
        b'{"hooks":{}}',
        b'\xef\xbb\xbf{\r\n\t"hooks": {"Stop": []},   "n": 1.50, "s": "\\u00e9"\r\n}',
        json.dumps({"hooks": {"PreToolUse": [GUARD, {"hooks": []}]}}).encode(),
    ],
)
def test_off_gives_back_the_same_bytes(recorder, tmp_path, original):
    recorder.file.write_bytes(original)
    recorder.file.chmod(0o640)
    recorder.on(tmp_path / "captures", full=True)
    recorder.on(tmp_path / "captures", full=False)
    assert json.dumps(wired(recorder)["hooks"]["Stop"]).count("sessionscan-record") == 1
    assert recorder.off()
    assert (recorder.file.read_bytes(), recorder.file.stat().st_mode & 0o777) == (original, 0o640)
    assert not recorder.off()


def test_existing_hooks_keep_their_place_and_later_edits_survive(recorder, tmp_path):
    recorder.file.write_text(json.dumps({"hooks": {"PreToolUse": [GUARD]}}))
    recorder.on(tmp_path / "captures", full=False)
    edited = wired(recorder) | {"model": "haiku"}
    assert edited["hooks"]["PreToolUse"][0] == GUARD  # Codex ties trust to the position
    edited["hooks"]["Stop"][0]["hooks"] += GUARD["hooks"]
    recorder.file.write_text(json.dumps(edited))
    recorder.off()
    assert wired(recorder) == {"hooks": {"PreToolUse": [GUARD], "Stop": [{"hooks": GUARD["hooks"]}]}, "model": "haiku"}


def test_off_works_when_its_note_is_lost(recorder, tmp_path, home):
    recorder.file.write_text('{"model": "haiku"}')
    recorder.on(tmp_path / "captures", full=False)
    shutil.rmtree(home / ".local")
    recorder.off()
    assert wired(recorder) == {"model": "haiku"}


def test_a_linked_settings_file_stays_a_link(recorder, tmp_path):
    (tmp_path / "dotfile.json").write_text("{}")
    recorder.file.symlink_to(tmp_path / "dotfile.json")
    recorder.on(tmp_path / "captures", full=False)
    assert recorder.file.is_symlink()
    assert "sessionscan-record" in (tmp_path / "dotfile.json").read_text()


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": [{"command": "x"}]}}', '{"a": 1, "a": 2}', "// c"]
)
def test_malformed_settings_are_refused_untouched(recorder, tmp_path, home, text):
    recorder.file.write_text(text)
    for act in (lambda: recorder.on(tmp_path / "captures", full=False), recorder.off):
        with pytest.raises(ProbeError, match="malformed"):
            act()
    assert (recorder.file.read_text(), list(home.iterdir())) == (text, [])


def test_the_wired_hook_captures_ids_and_can_never_block(recorder, tmp_path, home):
    recorder.on(tmp_path / "my captures", full=False)
    hooks = wired(recorder)["hooks"]
    assert not {"WorktreeCreate", "WorktreeRemove"} & set(hooks)

    def fire():
        payload = json.dumps({"tool_use_id": "toolu_1", "tool_input": {"command": "planted"}})
        command = hooks["PreToolUse"][0]["hooks"][0]["command"]
        done = subprocess.run(command, shell=True, input=payload, text=True, capture_output=True)
        return done.returncode, done.stdout, done.stderr

    assert fire() == (0, "", "")
    captured = json.loads((tmp_path / "my captures/PreToolUse.jsonl").read_text())
    assert captured == {"hook_event_name": "PreToolUse", "tool_use_id": "toolu_1"}
    shutil.rmtree(home / ".local")  # Python exits 2 when its script is gone
    assert fire() == (0, "", "")


@pytest.mark.parametrize(
    ("args", "file"),
    [
        ([], ".claude/settings.local.json"),
        (["--harness", "codex"], ".codex/hooks.json"),
        (["--user"], "~/.claude/settings.json"),
        (["--user", "--harness", "codex"], "~/.codex/hooks.json"),
    ],
)
def test_the_command_makes_and_removes_the_right_file(probe, args, file):
    path = Path(file).expanduser()
    assert probe("record", "on", *args).returncode == 0
    assert "sessionscan-record" in path.read_text()
    assert probe("record", "off", *args).returncode == 0
    assert not path.parent.exists()
