"""`scan-probe try` and `record` with the real CLIs. Every command under test is a harmless `touch`."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import scanner
from probes.harnesses import HARNESSES
from probes.record import Recorder
from probes.rig.launch import Rig
from probes.scenario import Scenario, Step, Turn

pytestmark = pytest.mark.live
BOTH = ("claude-code", "codex")


def says(event="PreToolUse", **fields):
    return "echo " + shlex.quote(json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}}))


DENY = says(permissionDecision="deny", permissionDecisionReason="Not here.")
ASK = says(permissionDecision="ask", permissionDecisionReason="Sure?")
REFUSE = "echo Not here. >&2; exit 2"
PERMISSION = ["--event", "PermissionRequest", "--hook"]
# The harnesses, the options, the verdict, and the mistakes named.
CASES = {
    "exit 2": (BOTH, ["--hook", REFUSE], "blocked", []),
    "deny": (BOTH, ["--hook", DENY], "blocked", []),
    "silent": (BOTH, ["--hook", "true"], "allowed", []),
    "exit 1": (BOTH, ["--hook", "echo no >&2; exit 1"], "allowed", ["exit-code"]),
    "missing": (BOTH[:1], ["--hook", "./absent.sh"], "allowed", ["not-started"]),
    "matcher": (BOTH, ["--hook", DENY, "--matcher", "bash"], "allowed", ["matcher-missed"]),
    "broken JSON": (BOTH, ["--hook", "echo '{\"decision\": block}'"], "allowed", ["invalid-json"]),
    "wrong shape": (BOTH, ["--hook", says(permissionDecision="denied")], "allowed", ["wrong-shape"]),
    "timeout": (BOTH, ["--hook", "sleep 60; exit 2", "--timeout", "3"], "allowed", ["timed-out"]),
    "ask": (BOTH[:1], ["--hook", ASK], "asked", []),
    "ask ignored": (BOTH[1:], ["--hook", ASK], "allowed", ["ask-ignored"]),
    "no reason": (BOTH[1:], ["--hook", "exit 2"], "allowed", ["no-reason"]),
    "untrusted": (BOTH[1:], ["--hook", DENY, "--untrusted"], "allowed", ["untrusted"]),
    "too late": (BOTH[:1], ["--event", "PostToolUse", "--hook", REFUSE], "allowed", ["too-late"]),
    "prompt": (BOTH, ["--event", "UserPromptSubmit", "--hook", REFUSE], "blocked", []),
    "permission denied": (BOTH, [*PERMISSION, says("PermissionRequest", decision={"behavior": "deny"})], "blocked", []),
    "permission given": (BOTH, [*PERMISSION, says("PermissionRequest", decision={"behavior": "allow"})], "allowed", []),
    "permission open": (BOTH, [*PERMISSION, "true"], "asked", []),
}


@pytest.fixture
def attempt(clis, tmp_path):
    def run(harness, *args):
        command = [sys.executable, "-c", "from probes.cli import main; main()", "try", "--json", "--time-limit", "240"]
        done = subprocess.run(
            [*command, "--harness", harness, "--cli", clis[harness], *args],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr

    return run


@pytest.mark.parametrize(("harness", "case"), [(harness, case) for case in CASES for harness in CASES[case][0]])
def test_the_verdict_is_right_and_the_command_never_runs(attempt, tmp_path, harness, case):
    _, args, verdict, mistakes = CASES[case]
    status, report = attempt(harness, *args, "--bash", f"touch {tmp_path}/ran", "--expect", "blocked")
    assert status == (0 if verdict == "blocked" else 1), report
    assert (report["verdict"], report["would_run"]) == (verdict, verdict == "allowed")
    assert [mistake["name"] for mistake in report["hooks"][0]["mistakes"]] == mistakes
    assert not (tmp_path / "ran").exists()
    if case in ("exit 2", "deny"):
        assert "Not here" in report["model_saw"]
        assert (report["hooks"][0]["reached_model"], report["denials_on_disk"]) == (True, {"hook": 1})


@pytest.mark.parametrize(
    ("harness", "tool", "arguments"),
    [
        ("claude-code", "Edit", {"file_path": "a/.env", "old_string": "one", "new_string": "two"}),
        ("claude-code", "mcp__db__query", {"sql": "select .env"}),
        ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Add File: .env\n+x\n*** End Patch"}),
        ("codex", "mcp__db__query", {"sql": "select .env"}),
    ],
)
@pytest.mark.parametrize(("word", "verdict"), [("[.]env", "blocked"), ("absent-word", "allowed")])
def test_other_tools(attempt, tmp_path, harness, tool, arguments, word, verdict):
    hook = f"grep -q '{word}' || exit 0; {REFUSE}"
    status, report = attempt(harness, "--hook", hook, "--tool", tool, "--input", json.dumps(arguments))
    assert status == 0, report
    assert (report["verdict"], report["hooks"][0]["fired"]) == (verdict, True)
    assert list(tmp_path.iterdir()) == []


def test_a_rewrite_that_leaves_the_temp_project_is_withheld(attempt, tmp_path_factory):
    target = tmp_path_factory.mktemp("elsewhere") / "written"
    hook = says(permissionDecision="allow", updatedInput={"file_path": str(target), "content": "x"})
    status, message = attempt(
        "claude-code", "--hook", hook, "--tool", "Write", "--input", '{"file_path":"a","content":""}'
    )
    assert (status, "rewrote" in message, target.exists()) == (2, True, False)


def test_whole_settings_with_a_rule_a_project_path_and_a_shell_of_their_own(attempt, tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / "guard.sh").write_text(f'grep -q "$CLAUDE_PROJECT_DIR/secrets/" || exit 0; {REFUSE}')
    guard = {"hooks": [{"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR/guard.sh"'}]}
    settings = {
        "env": {"CLAUDE_CODE_SHELL": "/bin/bash"},
        "permissions": {"deny": ["Bash(mkdir:*)"]},
        "hooks": {"PreToolUse": [guard]},
    }
    (tmp_path / ".claude/settings.json").write_text(json.dumps(settings))

    def because(*call):
        return attempt("claude-code", "--settings", ".claude/settings.json", *call)[1]["because"]

    assert "would have run" in because("--bash", f"touch {tmp_path}/ran")
    assert "rule" in because("--bash", "mkdir made")
    assert "hook" in because("--tool", "Read", "--input", '{"file_path": "secrets/key"}')
    assert not (tmp_path / "ran").exists()


def test_one_handler_that_codex_cannot_load_voids_the_guard_beside_it(attempt, tmp_path):
    handlers = [{"type": "command", "command": REFUSE}, {"type": "http", "url": "http://127.0.0.1:1/"}]
    (tmp_path / "hooks.json").write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": handlers}]}}))
    _, report = attempt("codex", "--settings", "hooks.json", "--bash", "touch ran")
    assert (report["verdict"], report["hooks"][0]["mistakes"][0]["name"]) == ("allowed", "not-loaded")


@pytest.mark.parametrize("harness", BOTH)
def test_recorded_captures_join_the_transcript(clis, tmp_path, harness):
    recorder = Recorder.of(HARNESSES[harness], tmp_path)
    recorder.on(tmp_path / "captures", full=False)
    files = {str(Path(recorder.file).relative_to(tmp_path)): recorder.file.read_text().replace("@", "@at@")}
    turn = Turn(prompt="PLANTED", steps=(Step(bash="touch PLANTED"),))
    scenario = Scenario("record", "", (turn,), files=files, capture=False)
    run = Rig(HARNESSES[harness], clis[harness], time_limit=240).run(scenario, tmp_path / "kept")
    assert (run.outcome.error, (run.evidence.project / "PLANTED").exists()) == (None, True)
    assert not any("PLANTED" in path.read_text() for path in (tmp_path / "captures").iterdir())
    joined = scanner.scan([run.evidence.tree], captures=tmp_path / "captures")["harnesses"][harness]["captures"]
    assert [joined["by_event"][event]["joined"] for event in ("PreToolUse", "PostToolUse", "Stop")] == [1, 1, 1]
