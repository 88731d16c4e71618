"""The committed examples are what today's code makes of today's fixtures."""

from pathlib import Path

import pytest

from scanner.cli.app import run

ROOT = Path(__file__).parent.parent
STALE = "is stale: run `make reports`"


@pytest.fixture
def fresh_scan(tmp_path):
    fixtures, scan = ROOT / "fixtures" / "sanitized", tmp_path / "scan.json"
    assert run([str(fixtures / "transcripts"), "--captures", str(fixtures / "captures"), "-j1", "-o", str(scan)]) == 0
    return scan


def test_the_scan_is_fresh(fresh_scan):
    same = fresh_scan.read_text("utf-8") == (ROOT / "reports" / "scan.json").read_text("utf-8")
    assert same, f"reports/scan.json {STALE}"


@pytest.mark.parametrize("name", ["report.md", "report.html"])
def test_the_report_is_fresh(fresh_scan, tmp_path, name):
    assert run(["report", str(fresh_scan), "-o", str(tmp_path / name)]) == 0
    same = (tmp_path / name).read_text("utf-8") == (ROOT / "reports" / name).read_text("utf-8")
    assert same, f"reports/{name} {STALE}"
