import copy
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scanner
from scanner.public import gate, library
from scanner.public.coarse import coarsen, rounded
from scanner.public.figures import complete
from tests.public.samples import STORED, WORDS, any_scan, leaves, scan_of, write_claude, write_codex


def coarse_claude(**fields):
    return coarsen(scan_of(fields))["harnesses"]["claude-code"]


@pytest.mark.parametrize(
    ("count", "expected"),
    [(0, 0), (1, 5), (9, 5), (10, 10), (14, 10), (15, 20), (95, 100), (104, 100), (1249, 1200), (57956, 58000)],
)
def test_rounding(count, expected):
    assert rounded(count) == expected


@given(st.integers(0, gate.MAX_COUNT - 1))
def test_rounding_keeps_order_and_range(count):
    assert rounded(count) <= rounded(count + 1) <= gate.MAX_COUNT
    assert rounded(rounded(count)) == rounded(count)


@given(any_scan())
def test_no_exact_count_month_or_patch_version_is_left(scan):
    before = copy.deepcopy(scan)
    coarse = coarsen(scan)
    assert scan == before
    assert coarse["options"]["coarse"] is True
    assert not re.search(rb"\d{4}-\d\d\"|\d\.\d+\.\d", gate.dumps(coarse, WORDS))
    counts = [count for name in ("input", "harnesses") for _, count in leaves(coarse[name]) if count is not None]
    assert all(re.fullmatch(r"0|5|[1-9]0|[1-9][0-9]0+", str(count)) for count in counts)
    assert coarsen(coarse) == coarse


@given(any_scan())
def test_null_stays_null_and_something_never_becomes_nothing(scan):
    coarse = coarsen(scan)
    for name, harness in complete(scan)["harnesses"].items():
        exact, blurred = harness["hooks"]["failed_open"], coarse["harnesses"][name]["hooks"]["failed_open"]
        assert (exact is None, exact == 0) == (blurred is None, blurred == 0)


def test_small_rows_are_pooled_before_rounding_and_other_stays_apart():
    types = {"user": 123, "tag": 9, "summary": 9, "pr-link": 9, "<other>": 1}
    assert coarse_claude(types=types)["types"] == {"user": 120, "<rare>": 30, "<other>": 5}


def test_patch_versions_are_added_up_before_they_are_judged_small():
    versions = {"2.1.1": 6, "2.1.200": 6, "1.0.3": 2, "<absent>": 20}
    assert coarse_claude(versions=versions)["versions"] == {"2.1": 10, "<other>": 5, "<absent>": 20}


def test_findings_keep_their_names():
    hooks = {"by_event": {"PreToolUse": {"failed": 1}}}
    coarse = coarse_claude(hooks=hooks, denials={"by_cause": {"sandbox": 2}})
    assert coarse["hooks"]["by_event"] == {"PreToolUse": {"failed": 5}}
    assert coarse["denials"]["by_cause"] == {"sandbox": 5}


def test_a_rare_type_or_model_is_named_nowhere_although_it_has_many_keys_and_tokens(tmp_path):
    write_claude(tmp_path, 0, ["prompt"] * 20 + ["call"] * 3 + [{"type": "pr-link"}] * 4)
    exact = scanner.scan(tmp_path)
    for word in ('"pr-link"', '"claude-opus-5"', '"Bash"'):
        assert word in json.dumps(exact)
        assert word not in json.dumps(coarsen(exact))


def test_histories_that_differ_a_little_give_the_same_bytes(tmp_path):
    write_claude(tmp_path / "a", 0, ["prompt"] * 20, "2.1.280", "2026-03")
    write_claude(tmp_path / "b", 1, ["prompt"] * 22, "2.1.358", "2026-09")
    one, other = (gate.dumps(coarsen(scanner.scan(tmp_path / name)), WORDS) for name in "ab")
    assert one == other


def test_codex_work_is_not_dated_by_its_version(tmp_path):
    write_codex(tmp_path / "a", 0, ["prompt"] * 20, "0.58.0", "2025-11")
    write_codex(tmp_path / "b", 1, ["prompt"] * 20, "0.177.3", "2026-12")
    one, other = (scanner.scan(tmp_path / name, coarse=True) for name in "ab")
    assert one == other
    assert one["harnesses"]["codex"]["versions"] == {"0": 20}
    assert "| Versions | `0.x` |" in library.report(one)


def test_a_stored_coarse_scan_keeps_its_codex_version_but_does_not_pass_it_on():
    stored = json.loads((STORED / "coarse.json").read_text())
    assert "| `0.177` |" in library.report(stored)
    new = coarsen(scan_of(harnesses={"codex": {"records": 30, "versions": {"0.152.1": 30}}}))
    assert library.merge([stored, new])["harnesses"]["codex"]["versions"] == {"0": 50}


@pytest.mark.parametrize(
    ("coarse", "fields"),
    [
        (True, {"months": {"2026-09": 10}}),
        (True, {"versions": {"2.1.358": 10}}),
        (False, {"versions": {"2.1": 10}}),
        (False, {"versions": {"0": 10}}),
        (False, {"types": {"<rare>": 10}}),
    ],
)
def test_the_gate_holds_a_scan_to_what_it_says_it_is(coarse, fields):
    scanner.verify(scan_of(fields, options={"coarse": not coarse}))
    with pytest.raises(scanner.GateError):
        scanner.verify(scan_of(fields, options={"coarse": coarse}))
