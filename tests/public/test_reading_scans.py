"""What report, diff and merge have in common: they read scans, through the gate, and never write to them."""

import codecs
import io
import json
import subprocess
import sys

import pytest

from scanner.public import gate
from scanner.public.figures import complete
from tests.public.samples import STORED, WORDS, command, leaves, save, scan_of

CANARY = "acme-payroll"
every_command = pytest.mark.parametrize("name", ["report", "diff", "merge"])


@pytest.fixture
def use(name, tmp_path, capfd):
    """Runs the command on a file, beside a good scan if it takes two."""
    good = [] if name == "report" else [save(tmp_path, "good.json", scan_of({"records": 1}))]
    return lambda file, *flags: command(capfd, name, *good, file, *flags)


@every_command
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(scan_of({"types": {CANARY: 1}})), "$.harnesses.claude-code.types"),
        (json.dumps(scan_of({"records": CANARY})), "$.harnesses.claude-code.records"),
        (json.dumps(scan_of(vocabulary={"revision": 10**6})), "upgrade"),
        (json.dumps({"format": "sessionscan/2"}), "upgrade"),
        (f'{{"type": "user", "cwd": "{CANARY}"}}\n' * 2, "not valid JSON"),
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


def test_neither_polars_nor_matplotlib_is_loaded_for_text():
    one, other = (str(STORED / name) for name in ("exact.json", "coarse.json"))
    script = f"""
import sys
from scanner.cli.app import run
one, other = {one!r}, {other!r}
assert [run(["report", one]), run(["diff", one, other]), run(["merge", one, other, "--coarse"])] == [0, 0, 0]
assert not {{"polars", "matplotlib"}} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
