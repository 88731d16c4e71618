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
        b'{"hooks":{"Stop":[{"hooks":[]}]},"n":1e999}',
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


def test_numbers_are_written_back_as_they_were(recorder, tmp_path):
    numbers = ["1e999", "-0", "1.50", "0.10000000000000000001", "9" * 50]
    recorder.file.write_text(f'{{"mine": [{", ".join(numbers)}]}}')
    recorder.on(tmp_path / "captures", full=False)
    recorder.file.write_text(recorder.file.read_text().replace('"mine"', '"edited"'))
    recorder.off()
    assert json.loads(recorder.file.read_text(), parse_int=str, parse_float=str) == {"edited": numbers}
    assert '"1e999"' not in recorder.file.read_text()


@pytest.mark.parametrize(
    ("version", "has", "lacks", "message"),
    [
        ("2.1.50", "ConfigChange", "InstructionsLoaded", "2.1.50 does not know"),
        ("2.1.100", "PermissionDenied", "PostToolBatch", "2.1.100 does not know"),
        ("2.1.358", "PostToolBatch", "WorktreeCreate", "Recording"),
        (None, "PreToolUse", "PermissionRequest", "--cli-version"),
    ],
)
def test_only_events_that_the_installed_version_knows_are_wired(
    probe, executable, recorder, version, has, lacks, message
):
    if version:
        executable("bin/claude", f"echo '{version} (Claude Code)'")
    assert message in probe("record", "on").stdout
    assert (has in wired(recorder)["hooks"], lacks in wired(recorder)["hooks"]) == (True, False)


def test_every_event_has_its_release(recorder):
    assert recorder.events("99.0.0") == recorder.wanted_events


@pytest.mark.parametrize(
    ("args", "file", "text", "cause"),
    [
        ([], ".claude/settings.local.json", '{"disableAllHooks":true}', "disableAllHooks"),
        ([], "~/.claude/settings.json", '{"disableAllHooks":true}', "disableAllHooks"),
        (["--user"], "~/.claude/settings.json", '{"disableAllHooks":true}', "disableAllHooks"),
        (["--harness", "codex", "--user"], "~/.codex/config.toml", "[features]\nhooks = false", "hooks"),
        (["--harness", "codex"], ".codex/hooks.json", '{"stray":1}', "stray"),
    ],
)
def test_it_does_not_claim_to_record_where_no_hook_runs(probe, home, args, file, text, cause):
    path = Path(file).expanduser()
    path.parent.mkdir()
    path.write_text(text)
    done = probe("record", "on", *args)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)
    left = [each for folder in (Path.cwd(), home) for each in folder.glob(".c*/*") if each.is_file()]
    assert [(each.name, each.read_text()) for each in left] == [(path.name, text)]


def test_off_names_each_recorder_that_is_still_on(probe, tmp_path):
    Path("other app").mkdir()
    for args in ([], ["--user"], ["--project", "other app"]):
        assert probe("record", "on", *args).returncode == 0
    said = probe("record", "off").stdout
    assert "off --harness claude-code --user" in said
    assert f"--project '{tmp_path}/other app'" in said
    assert said.count("still on") == 2
