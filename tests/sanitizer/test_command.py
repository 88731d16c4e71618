"""`scan sanitize`: where it writes, what it says, and its exit codes."""

import os
import shutil

import pytest

from scanner.cli.app import run
from scanner.sanitizer import sanitize
from scanner.sanitizer.texts import Rewording
from tests.sanitizer.samples import SECRET, files, write


@pytest.fixture
def command(capsys):
    def invoke(*arguments):
        code = run(["sanitize", *map(str, arguments)])
        return code, *capsys.readouterr()

    return invoke


def test_it_says_what_it_wrote_and_leaves_the_input_alone(command, source, dumps, tmp_path):
    write(source / "notes.md", b"notes")
    before, out = files(source), tmp_path / "new/parent/out"
    code, said, complaints = command(source, "--captures", dumps, "-o", out, "--keep-times")
    assert (code, complaints) == (0, "")
    assert said.startswith(f"Wrote {out}: 2 transcripts, ")
    assert "2 captures. Times are kept." in said
    assert "Left out: 1 other file." in said
    assert files(source) == before
    assert sorted(os.listdir(tmp_path)) == ["dumps", "new", "source"]


def test_an_empty_folder_is_filled_and_not_replaced(command, source, out, monkeypatch):
    out.mkdir()
    monkeypatch.chdir(out)
    assert command(source, "-o", ".")[0] == 0
    assert sorted(os.listdir()) == ["sanitized.json", "transcripts"]


def test_an_empty_folder_stays_empty_if_filling_it_fails(source, dumps, out, monkeypatch):
    move = shutil.move

    def interrupted(old, new):
        if new.name == "captures":
            raise KeyboardInterrupt
        move(old, new)

    out.mkdir()
    monkeypatch.setattr(shutil, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sanitize([source], out, captures=dumps)
    assert not os.listdir(out)


@pytest.mark.parametrize(
    ("output", "why"),
    [
        ("full", "is not empty"),
        ("full/mine.txt", "is a file"),
        ("full/mine.txt/below", "cannot write"),
        ("source", "input is never written to"),
        ("source/new/out", "input is never written to"),
        ("link/out", "input is never written to"),
        ("dumps/out", "input is never written to"),
    ],
)
def test_an_unfit_folder_is_refused(output, why, command, source, dumps, tmp_path):
    write(tmp_path / "full/mine.txt", b"mine")
    (tmp_path / "link").symlink_to(source)
    before = sorted(tmp_path.rglob("*")), files(tmp_path)
    code, said, complaint = command(source, "--captures", dumps, "-o", tmp_path / output)
    assert (code, said) == (2, "")
    assert why in complaint
    assert (sorted(tmp_path.rglob("*")), files(tmp_path)) == before


def test_missing_input_is_bad_usage(command, source, dumps, out, tmp_path):
    for arguments, why in [
        ([tmp_path / "nowhere"], "no such file or folder"),
        ([source, "--captures", tmp_path / "nowhere"], "no such file or folder"),
        ([dumps], "no transcript found"),
        ([], "PATH"),
    ]:
        code, _, complaint = command(*arguments, "-o", out)
        assert code == 2
        assert why in complaint
    assert not out.exists()


def test_a_failed_check_exits_with_1(command, source, out, monkeypatch):
    monkeypatch.setattr(Rewording, "rebuild", lambda self, text, tables: text)
    code, said, complaint = command(source, "-o", out)
    assert (code, said) == (1, "")
    assert "nothing was written" in complaint
    assert SECRET not in complaint
    assert not out.exists()
