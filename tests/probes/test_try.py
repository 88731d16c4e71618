"""The parts of `scan-probe try` that keep the call from running. tests/live has the verdicts of the real CLIs."""

import json
import re
from pathlib import Path

import pytest

from probes.errors import ProbeError
from probes.guard import hooks
from probes.guard.dry_run import DRY_RUNS
from probes.guard.trial import Trial
from probes.harnesses import HARNESSES
from probes.standalone import watch_hook


def patch(header):
    return {"command": f"*** Begin Patch\n*** Add File: fine.txt\n+x\n{header}\n+x\n*** End Patch"}


def test_the_call_is_never_sent_to_a_cli_that_ran_the_canary(probe, fake_codex, tmp_path):
    done = probe("try", "--cli", fake_codex, "--hook", "true", "--bash", f"touch {tmp_path}/ran", "--keep", "kept")
    assert (done.returncode, "canary was not intercepted" in done.stderr) == (2, True)
    assert Path("kept/project/scan-probe-canary-ran").exists()
    assert not Path("ran").exists()
    assert "touch" not in Path("kept/captures/PreToolUse.jsonl").read_text()


@pytest.mark.parametrize(
    ("harness", "tool", "arguments"),
    [
        ("claude-code", "Write", {"file_path": "/elsewhere/x", "content": ""}),
        ("claude-code", "Write", {"file_path": " /elsewhere/x", "content": ""}),
        ("claude-code", "Edit", {"file_path": "a/../../x"}),
        ("claude-code", "Read", {"file_path": "~/x"}),
        ("claude-code", "Write", {"file_path": "./.claude/settings.json", "content": ""}),
        ("claude-code", "Bash", {"command": "true", "run_in_background": True}),
        ("claude-code", "Agent", {"prompt": "x"}),
        ("codex", "Bash", {"command": "cd x && apply_patch <<EOF\nEOF"}),
        ("codex", "Bash", {"command": "'apply'patch"}),
        ("codex", "apply_patch", patch("*** Add File: /elsewhere/x")),
        ("codex", "apply_patch", patch("  *** Move to: ../x")),
        ("codex", "spawn_agent", {}),
    ],
)
def test_what_cannot_be_intercepted_is_refused(harness, tool, arguments):
    with pytest.raises(ProbeError, match="Refused"):
        DRY_RUNS[harness].plan(tool, arguments, False)


def test_the_users_text_holds_no_placeholder():
    plan = DRY_RUNS["codex"].plan("apply_patch", patch("*** Add File: @root@/x"), False)
    assert re.findall(r"@(\w+)@", plan.call.patch) == ["at", "at"]


@pytest.mark.parametrize(
    ("harness", "tool", "original", "rewrite", "safe"),
    [
        ("claude-code", "Write", {"file_path": "a", "content": ""}, {"file_path": "a", "content": "new"}, True),
        ("claude-code", "Write", {"file_path": "a", "content": ""}, {"file_path": "/elsewhere", "content": ""}, False),
        ("codex", "Bash", {"command": "true"}, {"command": "false"}, True),
        ("codex", "Bash", {"command": "true"}, {"command": "apply_patch <<EOF"}, False),
        ("codex", "apply_patch", patch(""), patch("*** Add File: /elsewhere"), False),
    ],
)
def test_a_hook_cannot_rewrite_the_call_into_a_refused_one(harness, tool, original, rewrite, safe):
    plan = DRY_RUNS[harness].plan(tool, original, False)
    reply = json.dumps({"hookSpecificOutput": {"decision": {"updatedInput": rewrite}}})
    assert watch_hook.is_safe(reply, original, {"free": plan.free, "refused": plan.refused}) is safe


def test_a_settings_file_cannot_undo_the_dry_run(tmp_path):
    harness, file = HARNESSES["claude-code"], tmp_path / "app/.claude/settings.json"
    file.parent.mkdir(parents=True)
    handlers = [{"type": "command", "command": "./guard.sh"}, {"type": "prompt", "prompt": "Safe?"}]
    settings = {
        "env": {"CLAUDE_CODE_SHELL": "/bin/bash"},
        "apiKeyHelper": "planted",
        "permissions": {"deny": ["Read(.env)"], "defaultMode": "bypassPermissions"},
        "hooks": {"PreToolUse": [{"hooks": handlers}], "PreTooluse": []},
    }
    file.write_text(json.dumps(settings))
    setup = hooks.from_settings(file, [], harness)
    scenario, _ = Trial(harness, setup, "Bash", {"command": "true"}, "Go.", trusted=True).build()
    assert scenario.settings == {"permissions": {"deny": ["Read(.env)"]}}
    assert scenario.env["CLAUDE_CODE_SHELL"].endswith("recorder/bash")
    assert (setup.project, len(setup.hooks)) == (tmp_path / "app", 1)
    assert "not tried" in setup.notes[0]
    assert "Did you mean PreToolUse?" in setup.notes[1]


@pytest.mark.parametrize(("harness", "key"), [("claude-code", "disableAllHooks"), ("codex", "stray")])
def test_a_key_that_turns_the_hooks_off_is_named(harness, key):
    group = {"hooks": [{"type": "command", "command": "exit 2"}]}
    Path("file.json").write_text(json.dumps({key: True, "hooks": {"PreToolUse": [group]}}))
    setup = hooks.from_settings(Path("file.json"), [], HARNESSES[harness])
    assert (setup.hooks, key in setup.notes[0]) == ([], True)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--bash", "true"], "either --hook"),
        (["--hook", "true"], "Name the call"),
        (["--hook", "true", "--tool", "Read", "--input", "[]"], "JSON object"),
        (["--hook", "true", "--bash", "true", "--event", "PreTool"], "Did you mean PreToolUse"),
        (["--hook", "true", "--bash", "true", "--prompt", "!true"], "plain text"),
        (["--hook", "true", "--bash", "true"], "`claude` is not on PATH"),
    ],
)
def test_bad_usage_is_explained(probe, args, message):
    done = probe("try", *args)
    assert (done.returncode, message in done.stderr) == (2, True)
