"""What report, diff and merge have in common: they read scans, through the gate, and never write to them."""

import codecs
import io
import json
import subprocess
import sys

import pytest

from scanner.public import gate
from scanner.public.figures import complete
from scanner.vocabulary import REVISION
from tests.public.samples import STORED, WORDS, command, leaves, save, scan_of

CANARY = "acme-payroll"
every_command = pytest.mark.parametrize("name", ["report", "diff", "merge"])


@pytest.fixture
def use(name, tmp_path, capfd):
    """Runs the command on a file, beside a good scan if it takes two."""
    good = [] if name in ("report", "verify") else [save(tmp_path, "good.json", scan_of({"records": 1}))]
    return lambda file, *flags: command(capfd, name, *good, file, *flags)


@every_command
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(scan_of({"types": {CANARY: 1}})), "$.harnesses.claude-code.types"),
        (json.dumps(scan_of({"records": CANARY})), "$.harnesses.claude-code.records"),
        (json.dumps(scan_of(vocabulary={"revision": 10**6})), "upgrade"),
        (json.dumps({"format": "sessionscan/2"}), "upgrade"),
        (f'{{"type": "user", "cwd": "{CANARY}"}}\n' * 2, "not valid JSON, at line 2, column 1"),
        ("", "not valid JSON"),
    ],
)
def test_what_fails_the_gate_is_refused_and_not_quoted(use, tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    code, out, err = use(tmp_path / "bad.json")
    assert (code, out) == (2, "")
    assert "bad.json" in err
    assert message in err
    assert CANARY not in err


NEWER = {
    "wording": scan_of({"denials": {"by_kind_and_wording": {"<absent>": {"brand-new": 1}}}}),
    "outcome": scan_of({"hooks": {"by_event": {"Stop": {"brand-new": 1}}}}),
    "cause": scan_of({"denials": {"by_cause": {"brand-new": 1}}}),
    "bucket": scan_of({"tools": {"results_per_line": {"50+": 1}}}),
    "marker": scan_of({"types": {"<brand-new>": 1}}),
    "version": scan_of({"versions": {"10.0.0": 1}}),
    "field": scan_of({"brand_new": {"total": 1, "by_thing": None}}),
    "option": scan_of(options={"brand_new": True}),
    "null": scan_of({"duplicates": None}),
    "harness": scan_of(harnesses={"brand-new": {"records": 1}}),
}


@pytest.mark.parametrize("name", ["report", "diff", "merge", "verify"])
@pytest.mark.parametrize("revision", [1, REVISION, REVISION + 1])
@pytest.mark.parametrize("kind", NEWER)
def test_a_word_of_a_newer_release_fails_the_gate_and_says_to_upgrade(use, tmp_path, name, revision, kind):
    code, out, err = use(save(tmp_path, "newer.json", NEWER[kind] | {"vocabulary": {"revision": revision}}))
    assert (code, out) == (1 if name == "verify" and revision <= REVISION else 2, "")
    assert "newer.json" in err and "upgrade sessionscan" in err
    assert "not safe" not in err and "brand" not in err.replace(str(tmp_path), "")
    assert ("do not publish" in err) == (revision <= REVISION)


@pytest.mark.parametrize("name", ["verify"])
@pytest.mark.parametrize(
    "fields", [{"types": {"/home/acme/payroll": 1}}, {"note": "acme"}, {"records": 1.5}, {"new": 1, "records": "acme"}]
)
def test_what_no_release_would_write_is_not_put_down_to_age(use, tmp_path, fields):
    code, _, err = use(save(tmp_path, "edited.json", scan_of(fields)))
    assert (code, "not safe to publish" in err, "upgrade" in err, "acme" in err) == (1, True, False, False)


@every_command
def test_a_folder_or_a_missing_file_gets_advice(use, tmp_path):
    assert "Make one first" in use(tmp_path)[2]
    code, _, err = use(tmp_path / "missing.json")
    assert code == 2
    assert "cannot read" in err


@every_command
def test_extra_words_need_their_file(use, tmp_path):
    file = save(tmp_path, "scan.json", scan_of({"records": 2, "types": {"novel": 2}}, vocabulary={"extra_words": 1}))
    (tmp_path / "words.toml").write_text('[claude-code]\ntype = ["novel"]\n')
    assert "--vocabulary" in use(file)[2]
    code, out, _ = use(file, "--vocabulary", tmp_path / "words.toml")
    assert code == 0
    assert "novel" in out


@every_command
@pytest.mark.parametrize("start", [b"", codecs.BOM_UTF8])
def test_a_scan_with_only_its_format_comes_from_standard_input(use, monkeypatch, start):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(start + json.dumps(scan_of()).encode())))
    code, out, _ = use("-")
    assert code == 0
    assert out


@pytest.mark.parametrize(("name", "flags"), [("report", ["--format", "md"]), ("merge", [])])
def test_neither_an_input_nor_a_transcript_is_overwritten(use, tmp_path, flags):
    file, transcript = save(tmp_path, "scan.json", scan_of()), save(tmp_path, "session.jsonl", {"type": "user"})
    (tmp_path / "link").symlink_to(file)
    for target in (file, tmp_path / "link", transcript):
        before = target.read_bytes()
        code, _, err = use(file, "-o", target, *flags)
        assert (code, target.read_bytes()) == (2, before)
        assert "not overwritten" in err


@pytest.mark.parametrize("file", sorted(STORED.glob("*.json")), ids=lambda file: file.name)
def test_scans_that_earlier_releases_stored_still_open(file, tmp_path, capfd):
    """The stored scans hold every path of their release. Add to them; never change or regenerate them."""
    stored = gate.loads(file.read_bytes(), WORDS)
    assert dict(leaves(stored)).items() <= dict(leaves(complete(stored))).items()
    other = save(tmp_path, "other.json", scan_of({"records": 1}))
    assert command(capfd, "report", file)[0] == 0
    assert command(capfd, "diff", file, file, "--check")[0] == 0
    assert command(capfd, "merge", file, other, "--coarse")[0] == 0


def test_a_figure_that_a_stored_scan_lacks_is_not_recorded_rather_than_zero():
    """So a field that is added to the model has the default None."""

    def added_since(stored, filled):
        for name, value in filled.items():
            if name not in stored:
                yield name, value
            elif isinstance(value, dict):
                yield from added_since(stored[name], value)

    stored = json.loads((STORED / "exact.json").read_text())
    assert [
        name for name, value in added_since(stored["harnesses"], complete(stored)["harnesses"]) if value is not None
    ] == []


def test_polars_is_not_loaded():
    one, other = (str(STORED / name) for name in ("exact.json", "coarse.json"))
    script = f"""
import sys
from scanner.cli.app import run
one, other = {one!r}, {other!r}
for arguments in (["report", one, "--format", "html"], ["diff", one, other], ["merge", one, other, "--coarse"]):
    assert run(arguments) == 0
assert "polars" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
