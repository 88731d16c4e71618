import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scanner.public.coarse import coarsen
from scanner.public.report import markdown, page
from scanner.public.report.outline import compose
from tests.public.report.reading import Parsed, as_markdown, findings, rendered, rows, table
from tests.public.samples import any_scan, command, save, scan_of


def person(calls, denied, failed_open=0, **top):
    fields = {
        "records": calls,
        "tools": {"calls": calls},
        "denials": {"total": denied, "by_cause": {"user": denied}},
        "hooks": {"failed_open": failed_open},
    }
    return scan_of(fields, **top)


TEAM = [person(100, 1), person(200, 50, failed_open=3), person(1000, 20, failed_open=None)]
LABELS = ["laptop", "desktop", "CI"]


def test_each_scan_has_a_column_and_a_bar_beside_their_total():
    report = compose(*TEAM, labels=LABELS)
    glance = rows(report, "Claude Code")
    assert glance["Tool calls"] == ["100", "200", "1,000", "1,300"]
    assert glance["Share of calls denied"] == ["1.0%", "25.0%", "2.0%", "5.5%"]
    assert glance["Calls that ran although their guard hook failed"] == ["0", "3", "not recorded", "not recorded"]
    assert table(report, "Who refused").chart.series == [("the user", "teal", [1, 50, 20])]
    assert "|  | `laptop` | `desktop` | `CI` | Together |" in markdown.render(report)


def test_the_findings_say_where_and_how_far_apart():
    guard, denied, calls = findings(compose(*TEAM, labels=LABELS))
    assert (
        'had failed: 3 in desktop (not recorded in CI). To have such calls refused instead, set onFailure: "' in guard
    )
    assert denied.endswith("that were denied ranges from 1.0% in laptop to 25.0% in desktop.")
    assert calls.endswith("the number of tool calls ranges from 100 in laptop to 1,000 in CI.")


def test_a_scan_without_a_harness_has_no_zeros_for_it():
    report = compose(person(5, 0), scan_of(harnesses={"codex": {"records": 1, "tools": {"calls": 9}}}))
    assert (rows(report, "Claude Code")["Tool calls"], rows(report, "Codex")["Tool calls"]) == (["5"], ["9"])
    assert table(report, "Codex").about == "No such logs in Scan 1."


def test_each_column_is_as_exact_as_its_scan():
    report = compose(person(1234, 3), coarsen(person(1234, 3)))
    assert rows(report, "Denials")["Denied calls"] == ["3", "1 to 9"]
    assert any(caveat.startswith("Scan 2 is coarse") for caveat in report.caveats)
    assert not any("denied" in text for text in findings(report))


def test_a_mode_that_is_too_rare_to_name_is_not_said_to_be_unused():
    often, seldom = (scan_of({"tools": {"calls": 100, "by_mode": {"bypassPermissions": count}}}) for count in (50, 3))
    assert any("from 3.0% in Scan 2 to 50.0% in Scan 1" in text for text in findings(compose(often, seldom)))
    assert not any("bypassPermissions" in text for text in findings(compose(often, coarsen(seldom))))


def test_scans_that_count_in_different_ways_have_no_total():
    text = as_markdown(person(5, 0), person(9, 0, options={"keep_copies": True}))
    assert "Scan 2 was made with `--keep-copies`" in text
    assert "Together" not in text


@pytest.mark.parametrize(
    "label",
    [
        "<script>alert(1)</script>",
        '"><img src=x onerror=alert(1)>',
        "a | b \\| c \\",
        "`code` and ``more",
        "`",
        "*bold* _it_ ~~gone~~ [link](https://example.org) ![](x)",
        "@someone #12 :smile: &amp; --brief <other> {0}",
        "Together",
        "Zoë 👩\u200d💻 قائمة",
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_a_label_stays_text(label, count):
    odd, usual = (compose(*TEAM[1 : 1 + count], labels=[text, "other"][:count]) for text in (label, "PLAIN"))
    for read in (lambda report: rendered(markdown.render(report)), lambda report: Parsed(page.render(report))):
        assert read(odd).tags == read(usual).tags
        assert read(odd).text == read(usual).text.replace("PLAIN", label) != read(usual).text


def test_a_label_is_one_line_without_control_characters():
    assert as_markdown(TEAM[0], labels=["a\n# b\x1b[2J\u202e\udcff\x1f"]).startswith(
        "# Session scan report: `a # b\\x1b[2J\\u202e\\udcff`\n"
    )


def test_file_names_stay_out_of_the_report_and_labels_are_checked(tmp_path, capfd):
    files = [save(tmp_path, f"secret-{at}.json", scan) for at, scan in enumerate(TEAM[:2])]
    code, out, err = command(capfd, "report", *files)
    assert (code, "secret" in out, "| Scan 1 | Scan 2 |" in out, f"Scan 2 is {files[1]}" in err) == (
        0,
        False,
        True,
        True,
    )
    assert command(capfd, "report", *files, "--label", "a", "--label", "b")[::2] == (0, "")
    for flags, message in [
        (["--label", "a"], "--label must name each scan, in order: 1 given for 2"),
        (["--label", "a", "--label", " a"], "are the same"),
        (["--label", "a", "--label", " "], "1 to 100 characters"),
        (["--section", "dictionary"], "describes one scan"),
    ]:
        code, out, err = command(capfd, "report", *files, *flags)
        assert (code, out, message in err) == (2, "", True)


def test_a_brief_report_of_a_large_team_still_fits_an_issue():
    team = [person(1000 + at, at, failed_open=at) for at in range(150)]
    text = as_markdown(*team, labels=[f"{at:0100}" for at in range(150)], brief=True)
    assert markdown.length(text) <= markdown.ISSUE_LIMIT
    assert "To fit a GitHub issue, this report leaves out" in text
    assert "| Tool calls | 1,000 | 1,001 |" in text


@settings(max_examples=15)
@given(st.lists(any_scan() | any_scan(coarse=True), min_size=2, max_size=3))
def test_any_scans_can_stand_side_by_side(scans):
    report = compose(*scans)
    text = markdown.render(report)
    assert "None" not in text
    assert rendered(text).tags.count("table") == Parsed(page.render(report)).tags.count("table") > 0
