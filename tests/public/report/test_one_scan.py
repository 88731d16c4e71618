import json
import re
import subprocess
import sys
from typing import get_args

import pytest
from hypothesis import given, settings

import scanner
from scanner.public import model
from scanner.public.coarse import coarsen
from scanner.public.figures import percent
from scanner.public.report import markdown, page, plain
from scanner.public.report.outline import SECTIONS, compose
from scanner.schema.facts import Cause, Evidence, Next, Outcome, Relation, SideKind
from tests.public.report.reading import Parsed, as_markdown, findings, rendered, rows, sections, table, tables
from tests.public.samples import STORED, any_scan, command, save, scan_of, write_claude, write_codex

EVERYTHING = json.loads((STORED / "exact.json").read_text())


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    write_claude(tree, 0, ["call", "denied", "stop", "unknown"], "2.1.50", "2026-06")
    titled = {"type": "user", "message": {"role": "user", "content": "x"}, "slug": "x"}
    write_claude(tree, 1, ["failed-guard", "denied", "denied", "stop", "stop", titled], "2.1.358", "2026-09")
    write_codex(tree, 2, ["prompt", "call"])
    return scanner.scan(tree)


def test_it_opens_with_the_five_findings_that_matter_most(scan):
    report = compose(scan)
    opening = report.sections[0]
    assert (opening.title, [finding.urgent for finding in opening.findings]) == ("Findings", [True] * 2 + [False] * 3)
    assert [text.partition(". ")[0] for text in findings(report)[:5]] == [
        "Claude Code ran 1 tool call although the PreToolUse hook that stood guard had failed or been cut off",
        "Claude Code's hooks failed, timed out or were cut off once: 1 at PreToolUse.",
        "Claude Code was denied 3 of 5 tool calls (60.0%): 3 by the user.",
        "A Stop hook, which runs as Claude Code ends a turn, typically took 1 to 3 s (the median of 3 timed runs).",
        "For 2 tool calls by older versions of Claude Code, the logs cannot show whether a guard hook failed.",
    ]


def test_the_other_findings_stand_once_in_their_sections(scan):
    said = findings(compose(scan))
    assert len(set(said)) == len(said)
    assert (
        "Codex does not log when a guard hook fails and lets a call run, so its 1 tool call cannot be checked." in said
    )
    assert any("shown as <other>: a record type once." in text for text in said)
    assert said[0] in findings(compose(scan, sections=["hooks"]))


def test_a_review_that_was_down_is_not_said_to_have_judged():
    wordings = {"<absent>": {"auto-mode-blocked": 1, "auto-mode-unavailable": 6}}
    denials = {"total": 7, "by_cause": {"auto-mode": 7}, "by_kind_and_wording": wordings}
    assert findings(compose(scan_of({"denials": denials})))[0].endswith("failed to reach a verdict on 6 of them.")


def test_lost_input_outranks_everything_but_a_guard_that_failed_open(scan):
    damaged = scan | {"input": {"files": {"unreadable": 2}, "damage": {"lost": 1}}}
    assert findings(compose(damaged))[1].startswith("The counts are incomplete: they miss 2 files that could not be")


@pytest.mark.parametrize("name", ["findings", "overview", "hooks"])
def test_a_guard_that_failed_open_comes_with_its_remedy(scan, name):
    assert 'set `onFailure: "block"` on the hook' in as_markdown(scan, sections=[name], brief=True)
    assert "set `onFailure" not in as_markdown(scan_of({"records": 1}), sections=[name])


def test_what_codex_does_not_record_is_not_shown_as_zero(scan):
    codex = compose(scan | {"harnesses": {"codex": scan["harnesses"]["codex"]}})
    guards, glance = rows(codex, "Guards"), rows(codex, "The main figures")
    assert (
        guards["Calls that ran although their guard failed"]
        == guards["Prompts that a hook refused"]
        == ["not recorded"]
    )
    assert guards["Calls whose log could not show a failed guard"] == ["1"]
    assert glance["Times that a hook failed or was cut off"] == ["not recorded"]


def test_it_speaks_plainly_and_keeps_paths_to_the_note_under_each_table(scan):
    for document in (scan, EVERYTHING):
        text = as_markdown(document, dictionary=False)
        prose = "\n".join(line for line in text.splitlines() if not line.startswith("*In the JSON:*"))
        assert not re.findall(
            r"(?i)population|\bfloors?\b|\bnull for|harnesses|unauditable|\bfold(?!er)|\bby_\w+", prose
        )
    assert "Codex" not in as_markdown(scan).partition("\n## Claude Code\n")[2].partition("\n## Codex\n")[0]


@pytest.mark.parametrize(
    ("words", "terms"),
    [
        (Cause, plain.CAUSES),
        (Evidence, plain.EVIDENCE),
        (Next, plain.NEXT),
        (Outcome, plain.OUTCOMES),
        (Relation, plain.RELATIONS),
        (SideKind, plain.SIDE_FILES),
        (model.Form, plain.FORMS),
        (model.IdMatch, plain.ID_MATCHES),
    ],
)
def test_each_word_of_our_own_has_a_plain_name(words, terms):
    assert set(get_args(words)) == terms.keys()


def test_two_counts_of_stop_blocks_stand_together_with_the_reason():
    def stops(summaries):
        stop = {"total": summaries, "by_outcome": {"blocked": summaries}}
        report = compose(scan_of({"hooks": {"by_event": {"Stop": {"blocked": 21}}, "stop": stop}}))
        return table(report, "What Stop hooks did")

    assert (stops(19).header, stops(19).rows) == (["Outcome", "Firings", "Summaries"], [["blocked", "21", "19"]])
    assert "some versions lose summaries" in stops(19).note
    assert not stops(21).note


def test_the_tables_that_a_post_on_hooks_needs():
    stop = {
        "total": 9,
        "has_output": {"true": {"filled": 2, "empty": 1}, "false": {"empty": 6}},
        "id_matches": {"nothing": 7, "hook-record": 2},
        "entries": {"timed": 8, "untimed": 3, "callbacks": 4},
    }
    shared = {"hookCount": {"hookCount": 9, "level": 9}, "level": {"hookCount": 9, "level": 12}}
    fields = {
        "hooks": {"stop": stop, "shared_lines": shared},
        "denials": {"total": 5, "by_kind_and_wording": {"permission-rule": {"hook-error": 4, "deny-rule": 1}}},
        "tools": {"results_per_line": {"10-19": 1, "2": 1, "1": 98}},
    }
    report = compose(scan_of(fields))
    assert rows(report, "What `hasOutput` means") == {"false": ["0", "6", "6"], "true": ["2", "1", "3"]}
    assert rows(report, "What `toolUseID` points to")["nothing else"] == ["7", "77.8%"]
    assert list(rows(report, "The hooks that summaries list").values()) == [["8"], ["3"], ["4"]]
    assert rows(report, "Which hook keys share a record") == {"1. hookCount": ["9", "9"], "2. level": ["9", "12"]}
    assert table(report, "How refusals were worded").rows[0] == ["`permission-rule`", "`hook-error`", "4"]
    assert list(rows(report, "Results in one record")) == ["1", "2", "10 to 19"]


def test_every_table_says_where_the_json_has_it():
    report = compose(EVERYTHING)
    assert len(tables(report)) > 40
    assert all(re.match(r"(under )?`(harnesses\.|input)", each.source) for each in tables(report))
    assert len(re.findall(r"^\*In the JSON:\* ", markdown.render(report), re.MULTILINE)) == len(tables(report))


def test_a_reader_can_check_a_number_by_its_path(scan):
    monthly = table(compose(scan), "Denials by month")
    assert monthly.source == "`harnesses.claude-code.denials.by_cause_and_month`"
    assert scan["harnesses"]["claude-code"]["denials"]["by_cause_and_month"] == {"user": {"2026-06": 1, "2026-09": 2}}
    assert monthly.rows == [["`2026-06`", "1"], ["`2026-09`", "2"]]
    assert monthly.chart.series == [("the user", "teal", [1, 0, 0, 2])]
    assert "`auto-mode` = automatic review" in table(compose(EVERYTHING), "Who refused").source


def test_the_dictionary_gives_type_key_share_and_versions(scan):
    found = rows(compose(scan), "`user`")
    assert (found["slug"], found["uuid"]) == (["1", "12.5%", "2.1.358"], ["8", "100%", "2.1.50 to 2.1.358"])
    assert "slug" not in as_markdown(scan, dictionary=False)


def test_the_sections_together_are_the_whole_report(scan):
    parts = [compose(scan, sections=[name]) for name in SECTIONS]
    assert all(part.sections for part in parts)
    assert sorted(t.source for part in parts for t in tables(part)) == sorted(t.source for t in tables(compose(scan)))


def test_sections_are_picked_however_they_are_typed(scan, tmp_path, capfd):
    file = save(tmp_path, "scan.json", scan)
    _, out, _ = command(capfd, "report", file, "--section", "Tokens, denials")
    assert set(re.findall("^### (.*)", out, re.MULTILINE)) == {"Denials and permission modes", "Tokens"}
    assert command(capfd, "report", file, "--section", "denials", "--section", "tokens")[1] == out
    code, out, err = command(capfd, "report", file, "--section", "hook")
    assert (code, out) == (2, "")
    assert "no section 'hook'. --section takes findings, overview, hooks," in err


@settings(max_examples=15)
@given(any_scan() | any_scan(coarse=True))
def test_a_brief_report_fits_an_issue_and_keeps_what_is_urgent(scan):
    brief, whole = compose(scan, brief=True), compose(scan)
    assert markdown.length(markdown.render(brief)) < markdown.ISSUE_LIMIT / 2
    urgent = [{f.text for part in sections(r.sections) for f in part.findings if f.urgent} for r in (brief, whole)]
    assert urgent[0] == urgent[1]


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(part, 10_000) for part in (0, 1, 9999, 10_000)] == ["0%", "under 0.1%", "over 99.9%", "100%"]


@settings(max_examples=15)
@given(any_scan() | any_scan(coarse=True))
def test_markers_survive_rendering_in_the_markdown_of_any_scan(scan):
    report = compose(scan)
    text = markdown.render(report)
    shown = rendered(text)
    assert re.findall("<[a-z]+>", shown.text) == re.findall("<[a-z]+>", text)
    assert shown.tags.count("table") == shown.tags.count("em") == len(tables(report))
    assert "None" not in text


def test_a_coarse_report_claims_no_more_than_the_scan(scan):
    coarse = coarsen(scan)
    text = as_markdown(coarse)
    assert "This scan is coarse" in text
    assert "ran 1 to 9 tool calls although" in text
    assert not re.search(r"2026|2\.1\.358|\| 5 \|", text)
    failures = {event: {"failed": 1} for event in ("PreToolUse", "PostToolUse", "SessionStart")} | {
        "Stop": {"failed": 10}
    }
    assert "cut off about 13 to 37 times" in as_markdown(coarsen(scan_of({"hooks": {"by_event": failures}})))
    pooled = coarsen(scan_of({"denials": {"by_cause_and_tool": {"user": {"Bash": 40}, "rule": {"Bash": 2}}}}))
    assert rows(compose(pooled), "Denials by tool")["Bash"] == ["0 to 9", "40"]


@pytest.mark.parametrize(
    ("options", "caveat"),
    [({"merged": 3}, "total of 3 scans"), ({"keep_copies": True}, "--keep-copies"), ({"period": True}, "--since")],
)
def test_how_the_scan_was_made_is_said_first(options, caveat):
    [said] = compose(scan_of(options=options)).caveats
    assert caveat in said


def test_the_page_has_its_charts_and_refers_to_nothing():
    html = page.render(compose(EVERYTHING))
    assert set(re.findall(r'aria-label="Chart: (.*?)\.', html)) == {
        "Denials by month",
        "Who refused",
        "What hooks did, by event",
        "How long Stop hooks took",
        "Record types by version",
        "How many firings the logs show",
    }
    parsed = Parsed(html)
    assert "<other>" in parsed.text
    assert not {"script", "img", "iframe", "other"} & set(parsed.tags)
    assert not re.search(r"https?:|url\(|@import", html)
    ids = [value for name, value in parsed.attributes if name == "id"]
    assert len(set(ids)) == len(ids)
    assert {value for name, value in parsed.attributes if name == "href"} == {"data:,", *(f"#{name}" for name in ids)}
    assert all(f"{name}:" in html for name in re.findall(r"var\((--[a-z-]+)\)", html))


def test_a_bar_is_as_long_as_its_count():
    by_event = {"Stop": {"blocked": 50, "silent": 150}, "PreToolUse": {"failed": 1}}
    html = page.render(compose(scan_of({"hooks": {"by_event": by_event}}), sections=["hooks"]))
    assert re.findall(r'<rect x="(.*?)" y="\d+" width="(.*?)".*<title>(.*?)<', html) == [
        ("25%", "75%", "Stop, silent: 150"),
        ("0%", "25%", "Stop, blocked: 50"),
        ("0%", "0.5%", "PreToolUse, failed: 1"),
    ]
    assert re.findall(r'<text x="(\S+)" y="\d+" class="middle muted[ a-z]*">(\d+)<', html)[::2] == [
        ("0%", "0"),
        ("50%", "100"),
        ("100%", "200"),
    ]


@pytest.mark.filterwarnings("error")
@given(any_scan() | any_scan(coarse=True))
def test_any_scan_can_be_drawn(scan):
    report = compose(scan, dictionary=False)
    charted = sum(found.chart is not None for found in tables(report))
    assert Parsed(page.render(report)).tags.count("svg") == charted


def test_the_page_is_the_same_in_another_process_which_leaves_nothing_behind(scan, tmp_path, home):
    file = save(tmp_path, "scan.json", scan)
    arguments = [sys.executable, "-m", "scanner", "report", file, "--format", "html"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, check=True)
    assert done.stderr == b""
    same = done.stdout.decode() == page.render(compose(scan))
    assert same
    assert list(home.iterdir()) == []


def test_the_name_or_the_flag_picks_the_format(tmp_path, capfd):
    file = save(tmp_path, "scan.json", scan_of())
    for name, flags, start in [("a.md", [], "# "), ("a.HTML", [], "<!doctype"), ("a.txt", ["--format", "md"], "# ")]:
        assert command(capfd, "report", file, "-o", tmp_path / name, *flags) == (0, "", "")
        assert (tmp_path / name).read_text().startswith(start)
    assert command(capfd, "report", file)[1] == (tmp_path / "a.md").read_text()
    code, _, err = command(capfd, "report", file, "-o", tmp_path / "a.pdf")
    assert (code, (tmp_path / "a.pdf").exists()) == (2, False)
    assert "must end in .md or .html" in err
