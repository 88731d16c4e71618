"""The real CLIs play a core set of scenarios, and the scanner must count what each script did."""

from pathlib import Path

import pytest

import scanner
from probes import catalog, suite
from probes.evidence import Evidence
from probes.harnesses import HARNESSES
from probes.matrix import model
from probes.rig.launch import Rig

pytestmark = pytest.mark.live
MATRICES = Path(__file__).parents[2] / "reports/matrices"

# For each scenario: the denials that its script causes, and other counts that follow from it.
CORE = {
    "claude-code": {
        "one-call": ({}, {"hooks.stop.by_outcome.silent": 2, "hooks.failed_open": 0}),
        "tools": ({}, {"hooks.stop.total": 1}),
        "pretool-deny": ({"hook": 1}, {"hooks.by_event.PreToolUse.blocked": 1}),
        "pretool-exit2": ({"hook": 1}, {"hooks.by_event.PreToolUse.blocked": 1}),
        "pretool-exit1": ({}, {"hooks.by_event.PreToolUse.failed": 1, "hooks.failed_open": 1}),
        "pretool-timeout": ({}, {"hooks.by_event.PreToolUse.timed-out": 1, "hooks.failed_open": 1}),
        "pretool-halt": ({}, {"hooks.by_event.PreToolUse.halted": 1}),
        "posttool-block": ({}, {"hooks.by_event.PostToolUse.blocked": 1}),
        "prompt-exit2": ({}, {"hooks.by_event.UserPromptSubmit.blocked": 1}),
        "stop-block": ({}, {"hooks.stop.total": 3, "hooks.stop.by_outcome.blocked": 1}),
        "subagent-deny": ({"hook": 1}, {}),
        "headless-refusal": ({"unattended": 1}, {}),
        "perm-deny": ({"hook": 1}, {"hooks.by_event.PermissionRequest.blocked": 1}),
        "deny-rule": ({"rule": 2}, {}),
        "host-reject": ({"user": 2}, {}),
        "auto-block": ({"auto-mode": 1}, {}),
        "resume-fork": ({"hook": 1}, {"hooks.stop.total": 4}),
        "compact": ({}, {}),
        "api-429": ({}, {"hooks.stop.total": 0}),
        "interrupt": ({}, {}),
    },
    "codex": {
        "one-call": ({}, {}),
        "tools-cm": ({}, {}),
        "mixed": ({}, {}),
        "pretool-deny": ({"hook": 1}, {"hooks.by_event.PreToolUse.blocked": 1}),
        "pretool-deny-cm": ({"hook": 1}, {}),
        "pretool-exit1": ({}, {}),
        "patch-deny": ({"hook": 1}, {}),
        "mcp-deny": ({"hook": 1}, {}),
        "stop-block": ({}, {"hooks.stop.by_outcome.blocked": 1}),
        "guardian-deny": ({"auto-mode": 1}, {}),
        "perm-unanswered": ({"unattended": 1}, {}),
        "subagent-inherit": ({"hook": 1}, {}),
        "fork": ({"hook": 1}, {"hooks.stop.by_outcome.blocked": 1}),
        "compact": ({}, {}),
        "untrusted": ({}, {}),
        "sigint": ({}, {}),
    },
}


@pytest.fixture(scope="session")
def outputs(clis, tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in CORE}
    for name, folder in folders.items():
        scenarios = catalog.select(catalog.load(HARNESSES[name]), list(CORE[name]))
        suite.run_suite(Rig(HARNESSES[name], clis[name], time_limit=240), scenarios, folder, jobs=2)
    return folders


def count(counts, path):
    for key in path.split("."):
        counts = counts.get(key, {})
    return counts or 0


@pytest.mark.parametrize(("harness", "name"), [(harness, name) for harness in CORE for name in CORE[harness]])
def test_the_scanner_counts_what_the_script_did(outputs, harness, name):
    evidence = Evidence(outputs[harness] / "runs" / name)
    document = scanner.scan([evidence.tree], captures=evidence.captures if name != "untrusted" else None)
    counts = document["harnesses"][harness]
    denials, others = CORE[harness][name]
    assert count(counts, "tools.calls") == sum(len(request["calls"]) for request in evidence.requests())
    assert (count(counts, "denials.by_cause") or {}) == denials
    assert {path: count(counts, path) for path in others} == others
    assert not any(document["input"]["damage"].values())
    for event in HARNESSES[harness].events:
        assert count(counts, f"captures.by_event.{event}.fired") == len(evidence.payloads(event))


@pytest.mark.parametrize("harness", CORE)
def test_the_rows_are_those_of_the_committed_matrix(outputs, harness):
    fresh = model.load(outputs[harness])
    committed = model.load(MATRICES / f"{harness}-{fresh.version}")
    names = {row.scenario for row in fresh.rows}
    assert fresh.errors == {}
    assert list(fresh.rows) == [row for row in committed.rows if row.scenario in names], "run `make matrices`"
