import copy
import json

import jsonschema
import pytest

import scanner
from scanner import vocabulary
from scanner.public import gate
from tests.records import FIXTURES, TRANSCRIPTS, busy_session, command, write
from tools import reference

SCHEMA = jsonschema.Draft202012Validator(json.loads((reference.DOCS / "scan.schema.json").read_text()))


@pytest.fixture
def scan(tmp_path):
    return scanner.scan(write(tmp_path / "t.jsonl", busy_session()))


def objects(value, path="$"):
    if isinstance(value, dict):
        yield path, value
        for key, inner in value.items():
            yield from objects(inner, f"{path}.{key}")


def test_no_object_admits_a_foreign_key_and_no_leaf_a_string(scan):
    for path, holder in list(objects(scan)):
        for key, value in [("SECRET", 1), *((key, "SECRET") for key in list(holder)[:1])]:
            before = dict(holder)
            holder[key] = value
            with pytest.raises(scanner.GateError) as refusal:
                scanner.verify(scan)
            assert refusal.value.path.startswith(path) and "SECRET" not in str(refusal.value)
            holder.clear()
            holder.update(before)
    scanner.verify(scan)


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [
        *(("types", "user", value) for value in (-1, 1.5, True, None, 2**64, [1])),
        ("types", "Bash", 1),
        ("versions", "2.1.280-secret", 1),
        ("months", "1987-06", 1),
        ("months", "2026-09-23", 1),
        ("values", "model", {"claude-acme": 1}),
        ("values", "level", {"user-rejected": 1}),
    ],
)
def test_the_gate_and_the_schema_refuse_the_same_things(scan, table, key, value):
    assert SCHEMA.is_valid(scan)
    broken = copy.deepcopy(scan)
    broken["harnesses"]["claude-code"][table][key] = value
    assert not SCHEMA.is_valid(broken)
    with pytest.raises(scanner.GateError):
        scanner.verify(broken)


@pytest.mark.parametrize("coarse", [False, True])
def test_a_scan_of_the_fixtures_fits_the_schema(coarse):
    SCHEMA.validate(scanner.scan(TRANSCRIPTS, captures=FIXTURES / "captures", coarse=coarse))


def test_the_schema_and_the_reference_page_are_current():
    for file, content in reference.documents().items():
        assert file.read_text("utf-8") == content, "run `make docs`"


def test_a_repeated_key_cannot_hide_text():
    with pytest.raises(scanner.GateError, match="same key twice"):
        gate.loads(b'{"format": "SECRET", "format": "sessionscan/1"}', vocabulary.load())


@pytest.mark.parametrize("change", [{"format": "sessionscan/2"}, {"vocabulary": {"revision": vocabulary.REVISION + 1}}])
def test_a_newer_scan_says_to_upgrade(scan, change):
    with pytest.raises(scanner.GateError, match="upgrade"):
        scanner.verify(scan | change)


def test_verify_names_the_path_and_not_the_text(scan, tmp_path):
    file = tmp_path / "scan.json"
    file.write_text(json.dumps(scan))
    assert command("verify", file).returncode == 0
    scan["harnesses"]["claude-code"]["tools"]["by_tool"]["SECRET"] = {"calls": 1}
    for text, path in ((json.dumps(scan), "$.harnesses.claude-code.tools.by_tool:"), ("SECRET {", "$: not valid JSON")):
        file.write_text(text)
        result = command("verify", file)
        assert (result.returncode, path in result.stderr, "SECRET" in result.stdout + result.stderr) == (1, True, False)
    assert command("verify", tmp_path / "missing.json").returncode == 2
