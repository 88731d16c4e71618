"""The same records, saved in other ways."""

import gzip
import json
import sys

import pytest

import scanner
from scanner.pipeline import collect
from scanner.reading import glued, streams
from tests.records import busy_rollout, busy_session, lines, write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def pretty(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


FORMS = {
    "bom": lambda records: b"\xef\xbb\xbf" + lines(records),
    "crlf": lambda records: lines(records).replace(b"\n", b"\r\n"),
    "blank lines": lambda records: b"\n" + lines(records).replace(b"\n", b"\n\n"),
    "spaces": lambda records: pretty(records).encode(),
    "sorted keys": lambda records: pretty(records, sort_keys=True).encode(),
    "utf-16": lambda records: lines(records).decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16be without a mark": lambda records: lines(records).decode().encode("utf-16be"),
    "jq .": lambda records: pretty(records, indent=2).encode(),
    "jq . on Windows": lambda records: pretty(records, indent=2).replace("\n", "\r\n").encode("utf-16"),
    "jq --tab": lambda records: pretty(records, indent="\t").encode(),
    "no indent": lambda records: pretty(records, indent=0).encode(),
    "jq -s": lambda records: json.dumps(records, indent=2).encode(),
    "jq -sc": lambda records: json.dumps(records).encode(),
    "an array with a record on each line": lambda records: b"[\n" + b",\n".join(lines(records).splitlines()) + b"\n]\n",
    "zstd": lambda records: zstd.compress(lines(records)),
    "zstd in frames": lambda records: b"".join(zstd.compress(lines([record])) for record in records),
    "gzip": lambda records: gzip.compress(lines(records)),
}


@pytest.mark.parametrize("make", [busy_session, busy_rollout])
@pytest.mark.parametrize("form", FORMS)
def test_gives_the_scan_of_the_clean_file(tmp_path, monkeypatch, caplog, make, form):
    records = make().records
    clean = scanner.scan(write(tmp_path / "clean.jsonl", records))
    monkeypatch.setattr(collect, "RANGE", 700)
    monkeypatch.setattr(glued, "BLOCK", 50)
    assert scanner.scan(write(tmp_path / "renamed.txt", FORMS[form](records))) == clean
    assert not caplog.text


@pytest.mark.parametrize("size", [1, 333, 334, 1000])
def test_ranges_read_each_line_once_and_number_it_rightly(tmp_path, monkeypatch, caplog, size):
    records = busy_session().records
    file = write(tmp_path / "t.jsonl", lines(records[:3]) + b"junk\n" + lines(records[3:5]))
    whole = scanner.scan(file)
    monkeypatch.setattr(collect, "RANGE", size)
    assert scanner.scan(file) == whole
    assert caplog.text.count("t.jsonl:4: damaged") == 2


@pytest.mark.parametrize("indent", [2, None])
def test_lenient_values_count_in_an_array_too(tmp_path, indent):
    records = busy_session().records
    records[2] |= {"slug": "\ud800", "effort": float("nan"), "durationMs": 10**400}
    scan = scanner.scan(write(tmp_path / "t.json", json.dumps(records, indent=indent).encode()))
    assert scan["harnesses"]["claude-code"]["records"] == len(records)
    assert not any(scan["input"]["damage"].values())


def test_damage_in_a_pretty_file_costs_one_record(tmp_path):
    records = busy_session().records
    text = pretty(records[:3], indent=2) + pretty(records[3:4], indent=2)[:80] + "\n" + pretty(records[4:], indent=2)
    scan = scanner.scan(write(tmp_path / "t.jsonl", text.encode()))
    assert (scan["harnesses"]["claude-code"]["records"], scan["input"]["damage"]["lost"]) == (len(records) - 1, 1)


def test_a_cut_array_is_read_as_far_as_it_goes(tmp_path):
    records = busy_session().records
    scan = scanner.scan(write(tmp_path / "t.json", json.dumps(records).encode()[:-30]))
    assert (scan["harnesses"]["claude-code"]["records"], scan["input"]["damage"]["lost"]) == (len(records) - 1, 1)


def test_a_compressed_file_beside_its_plain_twin_is_skipped(tmp_path):
    data = lines(busy_session())
    alone = scanner.scan(write(tmp_path / "t.jsonl", data))
    write(tmp_path / "t.jsonl.zst", zstd.compress(data))
    both = scanner.scan(tmp_path)
    assert (both["harnesses"], both["input"]["files"]["twins"]) == (alone["harnesses"], 1)


@pytest.mark.parametrize(
    ("end", "damage"), [(lambda frame: frame[:-9], "incomplete_tail"), (lambda _: b"junk" * 9, "lost")]
)
def test_a_broken_compressed_file_is_read_as_far_as_it_goes(tmp_path, end, damage):
    records = busy_rollout().records
    data = zstd.compress(lines(records[:5])) + end(zstd.compress(lines(records[5:])))
    scan = scanner.scan(write(tmp_path / "t.jsonl.zst", data))
    assert scan["harnesses"]["codex"]["records"] == 5
    assert {kind: n for kind, n in scan["input"]["damage"].items() if n} == {damage: 1}


@pytest.mark.parametrize(("filler", "limit"), [(b"\n", "lines plus one"), (b" ", "times its size")])
def test_a_file_that_expands_without_end_is_refused(tmp_path, monkeypatch, caplog, filler, limit):
    monkeypatch.setattr(streams, "FREE_BYTES", 1 << 20)
    records = busy_rollout().records
    scan = scanner.scan(write(tmp_path / "t.jsonl.zst", zstd.compress(lines(records) + filler * (16 << 20))))
    assert (scan["harnesses"]["codex"]["records"], scan["input"]["damage"]["over_limit"]) == (len(records), 1)
    assert limit in caplog.text


@pytest.mark.parametrize(
    "expanded",
    [
        pytest.param(lambda record: b"[" + b",".join([record] * 5000) + b"]", id="array"),
        pytest.param(lambda record: b"[" + record + b",0" * 5000 + b"]", id="array-of-numbers"),
        pytest.param(lambda record: record * 5000 + b"\n", id="joined-records"),
        pytest.param(lambda record: record + b"\n" + b"a\0" * 5000 + b"\n", id="nul-runs"),
        pytest.param(lambda record: record + b"\n" + b'{"a":1},' * 5000 + b"\n", id="nested-objects"),
    ],
)
def test_values_that_share_a_line_do_not_get_past_the_limit_of_lines(tmp_path, monkeypatch, caplog, expanded):
    monkeypatch.setattr(streams, "FREE_LINES", 100)
    content = expanded(lines(busy_rollout().records[-1:]).strip())
    scan = scanner.scan(write(tmp_path / "t.jsonl.zst", zstd.compress(content)))
    assert scan["input"]["damage"]["over_limit"] == 1
    assert 1 <= scan["harnesses"]["codex"]["records"] < 200
    assert "lines plus one" in caplog.text
    assert scanner.scan(write(tmp_path / "plain.jsonl", content))["input"]["damage"]["over_limit"] == 0
