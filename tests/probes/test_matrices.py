"""The committed matrices, and `scan-probe diff`."""

import json
import re
from pathlib import Path

import pytest

from probes import catalog
from probes.harnesses import HARNESSES
from probes.matrix import model, render

ROOT = Path(__file__).parents[2]
MATRICES = ROOT / "reports/matrices"
NAMES = ["claude-code-2.1.358", "claude-code-2.1.259", "codex-0.177.3", "codex-0.152.1"]


@pytest.mark.parametrize("name", NAMES)
def test_a_committed_matrix_is_current_complete_and_free_of_paths(name):
    matrix = model.load(MATRICES / name)
    expected = [
        row
        for scenario in catalog.load(HARNESSES[matrix.harness]).values()
        for row in [
            *((event, "silent", scenario.name) for event in scenario.watch),
            *((hook.event, hook.reply, scenario.name) for hook in scenario.hooks),
        ]
    ]
    assert sorted(row.key[:3] for row in matrix.rows) == sorted(expected), "run `make matrices`"
    assert (MATRICES / name / "matrix.md").read_text(encoding="utf-8") == render.markdown(matrix)
    assert (f"{matrix.harness}-{matrix.version}", matrix.errors) == (name, {})
    assert not [row for row in matrix.rows if row.scenario in matrix.skipped]
    assert not re.search(rb"/(tmp|home|root|work|Users)/", matrix.to_json())


@pytest.mark.parametrize("name", ["claude-code-2.1.358", "codex-0.177.3"])
def test_every_event_fired_on_the_pinned_version(name):
    matrix = model.load(MATRICES / name)
    assert {row.event for row in matrix.rows if row.fired} == set(HARNESSES[matrix.harness].events)


def test_diff_names_each_change_and_fails_only_with_check(probe):
    original = MATRICES / "codex-0.177.3"
    changed = json.loads((original / "matrix.json").read_text())
    next(row for row in changed["rows"] if row["scenario"] == "pretool-deny")["honored"] = False
    changed["rows"] = [row for row in changed["rows"] if row["scenario"] != "stop-block"]
    changed["payload_keys"]["Stop"].append("novel")
    Path("b.json").write_text(json.dumps(changed))
    assert json.loads(probe("diff", original, "b.json", "--json").stdout)["changes"] == [
        {"subject": "PreToolUse deny (pretool-deny)", "what": "honored: yes -> no"},
        {"subject": "Stop block (stop-block)", "what": "only in the first"},
        {"subject": "Stop payload keys", "what": "+novel"},
    ]
    assert probe("diff", original, "b.json").returncode == 0
    assert probe("diff", original, "b.json", "--check").returncode == 1
    assert probe("diff", original, original / "matrix.json", "--check").returncode == 0


@pytest.mark.parametrize("content", [b"{}", b"[", b"\xff\xfe"])
def test_diff_refuses_what_is_not_a_matrix(probe, content):
    Path("other.json").write_bytes(content)
    done = probe("diff", "other.json", "other.json")
    assert (done.returncode, "not a matrix" in done.stderr) == (2, True)
