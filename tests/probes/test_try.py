"""`scan-probe try`, as far as it goes without a real CLI."""

from pathlib import Path

import pytest


def test_the_call_is_never_sent_to_a_cli_that_ran_the_canary(probe, fake_codex, tmp_path):
    done = probe("try", "--cli", fake_codex, "--hook", "true", "--bash", f"touch {tmp_path}/ran", "--keep", "kept")
    assert (done.returncode, "canary was not intercepted" in done.stderr) == (2, True)
    assert Path("kept/project/scan-probe-canary-ran").exists()
    assert not Path("ran").exists()
    assert "touch" not in Path("kept/captures/PreToolUse.jsonl").read_text()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--bash", "true"], "either --hook"),
        (["--hook", "true"], "Name the call"),
        (["--hook", "true", "--tool", "Read", "--input", "[]"], "JSON object"),
        (["--hook", "true", "--bash", "true", "--event", "PreTool"], "Did you mean PreToolUse"),
        (["--hook", "true", "--bash", "true", "--prompt", "!true"], "plain text"),
        (["--hook", " ", "--bash", "true"], "hook is empty"),
        (["--plugin", "absent", "--bash", "true"], "not a folder"),
        (["--bash", "true", "--on-failure", "block"], "go with --hook"),
        (["--hook", "true", "--bash", "true", "--stand-in", "https://127.0.0.1"], "plain http"),
        (["--hook", "true", "--bash", "true", "--keep", ".claude/kept"], "belongs to Claude Code"),
        (["--hook", "true", "--bash", "true"], "`claude` is not on PATH"),
    ],
)
def test_bad_usage_is_explained(probe, args, message):
    done = probe("try", *args)
    assert (done.returncode, message in done.stderr) == (2, True)
