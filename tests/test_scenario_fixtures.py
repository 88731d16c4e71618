"""Sanitized runs of the real CLIs give the counts that follow from their scripts."""

from pathlib import Path

import pytest

import scanner
from tests.scripted import RECORDED, check, count

RUNS = Path(__file__).parents[1] / "fixtures/scenarios"


@pytest.mark.parametrize(("harness", "name"), [(harness, name) for harness in RECORDED for name in RECORDED[harness]])
def test_a_recorded_run_counts_as_its_script(harness, name):
    check(scanner.scan(RUNS / harness / name), harness, RECORDED[harness][name])


@pytest.mark.parametrize("path", ["tool.calls", "tools.cals", "hooks.by_event.Stopp.blocked", "tools.calls.more"])
def test_a_misspelt_path_is_no_zero(path):
    document = scanner.scan(RUNS / "codex/mode-change")
    assert count(document, "codex", "hooks.by_event.Stop.blocked") == 0
    with pytest.raises(KeyError, match="no scan has"):
        count(document, "codex", path)
