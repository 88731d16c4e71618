import pytest
from rich.cells import cell_len

from scanner.cli.app import run
from scanner.cli.views import Page, short
from tests.records import Claude, write

WIDE = "漢" * 35


@pytest.fixture
def shown(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def of(claude, view, *options, code=0):
        assert run([view, str(write(tmp_path / "s.jsonl", claude)), *map(str, options)]) == code
        return "".join(capfd.readouterr())

    return of


@pytest.mark.parametrize(
    ("tool", "input", "line"),
    [
        ("Bash", {"command": "echo a\n\ncat b\n"}, r"echo a \n cat b"),
        ("Bash", {"command": f"echo{' ' * 3000}; cat b"}, "echo ; cat b"),
        ("Write", {"content": "word " * 900, "file_path": "/app/x.py"}, "/app/x.py word word"),
        ("mcp__db__query", {"where": {"id": 7}, "limit": 3}, '{"id": 7} 3'),
    ],
)
def test_the_part_of_an_input_that_matters_is_in_sight(shown, tool, input, line):
    claude = Claude()
    claude.result(claude.call(tool, input=input), "The user doesn't want to proceed with this tool use.", True)
    assert f"\n  {line}" in shown(claude, "calls") and f"\n  tried: {line}" in shown(claude, "denials")


@pytest.mark.parametrize("view", ["calls", "denials"])
def test_a_cut_is_marked_and_full_text_makes_none(shown, view):
    claude = Claude()
    claude.bash(f"echo {'word ' * 900}end", "PreToolUse:Bash hook error: [./deny.sh]: no", True)
    assert "...\n" in shown(claude, view) and "word end" not in shown(claude, view)
    assert "word end" in " ".join(shown(claude, view, "--full-text").split())


def test_a_long_name_hides_neither_the_verdict_nor_itself_in_a_count(shown):
    claude = Claude()
    claude.refused(tool=f"mcp__{WIDE}")
    claude.refused(f"PreToolUse:Bash hook error: [./{WIDE}.sh]: no")
    for view, verdict in (("calls", "...: denied"), ("denials", "...  denied: user")):
        (title,) = (line for line in shown(claude, view).splitlines() if "mcp__" in line)
        assert verdict in title and cell_len(title) <= 80
    assert f"./{WIDE}.sh" in shown(claude, "denials", "--group-by", "hook")


def test_a_denial_without_its_input_claims_no_search_for_a_retry(shown):
    claude = Claude()
    claude.refused()
    assert "cannot tell if it was tried again" in shown(claude, "denials")


def test_an_empty_view_says_so(shown):
    claude = Claude()
    claude.bash("ls")
    assert shown(claude, "calls", "--tool", "Read").endswith("\n\nNo call matches.\n")
    assert shown(claude, "sessions", "--since", "2030").endswith(
        "\n\nNo conversation matches.\nscan: warning: no record lies in this period, so nothing was checked\n"
    )


def test_export_takes_a_format_in_any_letter_case(shown, tmp_path):
    claude = Claude()
    claude.bash("ls")
    assert f"1 row   {tmp_path}/out/calls.csv" in shown(claude, "export", "--format", "CSV", "-o", tmp_path / "out")


def test_unknown_writes_no_file_that_a_harness_would_take_for_its_own(shown, home):
    claude = Claude()
    claude.bash("ls")
    (home / ".codex/sessions").mkdir(parents=True)
    assert "is not overwritten" in shown(claude, "unknown", "-o", home / ".codex/config.toml", code=2)
    assert not (home / ".codex/config.toml").exists()


def test_only_what_lies_in_the_home_folder_begins_with_a_tilde(home):
    assert [short(f"{home}{rest}") for rest in ("", "/app", "work/app")] == ["~", "~/app", f"{home}work/app"]


@pytest.mark.parametrize("word", ["café", "漢字", "漢e\u0301"])
def test_wrapped_text_is_whole_and_fits_whatever_its_characters_widths(word):
    page = Page()
    page.wrap(f"{word} " * 100, indent=2)
    assert " ".join(page.lines).split() == [word] * 100
    assert page.width - 5 <= max(map(cell_len, page.lines)) <= page.width
