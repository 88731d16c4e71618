import functools
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

import scanner
from scanner.public.coarse import coarsen
from scanner.public.figures import percent
from scanner.public.report import markdown, page
from scanner.public.report.outline import compose
from tests.public.samples import STORED, any_scan, command, save, scan_of, write_claude, write_codex


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    write_claude(tree, 0, ["call", "denied", "stop", "unknown"], "2.1.50", "2026-06")
    titled = {"type": "user", "message": {"role": "user", "content": "x"}, "slug": "x"}
    write_claude(tree, 1, ["failed-guard", "denied", "denied", "stop", "stop", titled], "2.1.358", "2026-09")
    write_codex(tree, 2, ["prompt", "call"])
    return scanner.scan(tree)


def as_markdown(document, **options):
    return markdown.render(compose(document, **options))


def tables(sections):
    for section in sections:
        yield from section.tables
        yield from tables(section.sections)


def table(document, title):
    return next(found for found in tables(compose(document).sections) if found.title == title)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_it_opens_with_the_findings(scan):
    opening = as_markdown(scan).partition("\n## Claude Code")[0]
    assert opening.startswith("# Session scan report\n\n## Findings\n")
    for sentence in [
        "in 2 sessions, 2026-06 to 2026-09, versions 2.1.50 to 2.1.358.",
        "1 call ran although a `PreToolUse` hook failed or was cut off. 2 calls cannot be audited",
        "3 calls were denied: 3 by the user.",
        "Of 3 timed runs of a `Stop` hook, the median took 1 to 3 s.",
        "counted as `<other>`: a record type once.",
        "is not recorded: 1 call cannot be audited.",
    ]:
        assert sentence in opening


def test_what_codex_does_not_record_is_not_shown_as_zero(scan):
    codex = scan | {"harnesses": {"codex": scan["harnesses"]["codex"]}}
    assert [row[:2] for row in table(codex, "Guards").rows] == [
        ["`failed_open`", "not recorded"],
        ["`unauditable_calls`", "1"],
        ["`refused_prompts`", "not recorded"],
    ]


@pytest.mark.parametrize("name", ["exact.json", "coarse.json"])
def test_every_table_has_a_population_and_a_path_that_is_in_the_scan(name):
    stored = json.loads((STORED / name).read_text())
    found, text = list(tables(compose(stored).sections)), as_markdown(stored)
    assert len(found) > 30
    for each in found:
        assert each.population
        first, *_ = [functools.reduce(dict.__getitem__, path.split("."), stored) for path in each.paths]
        assert first
    assert len(re.findall(r"^Population: .+\. JSON: `.+`\n\n\|", text, re.MULTILINE)) == len(found)


def test_a_reader_can_check_a_number_by_its_path(scan):
    monthly = table(scan, "Denials by cause and month")
    assert monthly.paths == ["harnesses.claude-code.denials.by_cause_and_month"]
    assert scan["harnesses"]["claude-code"]["denials"]["by_cause_and_month"] == {"user": {"2026-06": 1, "2026-09": 2}}
    assert monthly.rows == [["`2026-06`", "1", "1"], ["`2026-09`", "2", "2"]]
    assert monthly.chart.series == {"user": [1, 0, 0, 2]}
    assert [row[0] for row in table(scan, "Stop hook durations").rows] == ["`300-999`", "`1000-2999`"]


def test_the_dictionary_gives_type_key_share_and_versions(scan):
    rows = table(scan, "`user`").rows
    assert ["`slug`", "1", "12.5%", "2.1.358"] in rows
    assert ["`uuid`", "8", "100%", "2.1.50 to 2.1.358"] in rows
    assert "slug" not in as_markdown(scan, dictionary=False)


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(part, 10_000) for part in (0, 1, 9999, 10_000)] == ["0%", "under 0.1%", "over 99.9%", "100%"]


@settings(max_examples=15)
@given(any_scan() | any_scan(coarse=True))
def test_markers_survive_rendering_in_the_markdown_of_any_scan(scan):
    report = compose(scan)
    text = markdown.render(report)
    rendered = Parsed(MarkdownIt("commonmark").enable("table").render(text))
    assert re.findall("<[a-z]+>", rendered.text) == re.findall("<[a-z]+>", text) != []
    assert rendered.tags.count("table") == len(list(tables(report.sections)))
    assert "em" not in rendered.tags


def test_a_coarse_report_claims_no_more_than_the_scan(scan):
    coarse = coarsen(scan)
    text = as_markdown(coarse)
    assert "This scan is coarse" in text
    assert "1 to 9 calls ran although" in text
    assert not re.search(r"2026|2\.1\.358|\| 5 \|", text)
    folded = coarsen(scan_of({"denials": {"by_cause_and_tool": {"user": {"Bash": 40}, "rule": {"Bash": 2}}}}))
    assert ["`Bash`", "0 to 9", "40"] in table(folded, "Denials by tool and cause").rows


@pytest.mark.parametrize(
    ("options", "caveat"),
    [({"merged": 3}, "total of 3 scans"), ({"keep_copies": True}, "--keep-copies"), ({"period": True}, "--since")],
)
def test_how_the_scan_was_made_is_said_first(options, caveat):
    [said] = compose(scan_of(options=options)).caveats
    assert caveat in said


def test_the_page_has_five_kinds_of_chart_and_refers_to_nothing():
    html = page.render(compose(json.loads((STORED / "exact.json").read_text())))
    assert set(re.findall(r'aria-label="Chart: (.*?)\.', html)) == {
        "Denials by cause and month",
        "Hook outcomes by event",
        "Stop hook durations",
        "Record types by version",
        "Fired against traced",
    }
    parsed = Parsed(html)
    assert "<other>" in parsed.text
    assert not {"script", "img", "iframe", "other"} & set(parsed.tags)
    assert not re.search(r"https?:|url\(|@import", html)
    ids = [value for name, value in parsed.attributes if name == "id"]
    assert len(set(ids)) == len(ids)
    assert {value for name, value in parsed.attributes if name == "href"} == {"data:,", *(f"#{name}" for name in ids)}
    assert all(f"{name}:" in html for name in re.findall(r"var\((--[a-z-]+)\)", html))
    assert "#abcd" not in html


@pytest.mark.filterwarnings("error")
@settings(max_examples=4)
@given(any_scan() | any_scan(coarse=True))
def test_any_scan_can_be_drawn(scan):
    report = compose(scan, dictionary=False)
    charted = sum(found.chart is not None for found in tables(report.sections))
    assert Parsed(page.render(report)).tags.count("svg") == 2 * charted


def test_the_page_is_the_same_in_another_process_which_leaves_nothing_behind(scan, tmp_path, home):
    file = save(tmp_path, "scan.json", scan)
    (tmp_path / "matplotlibrc").write_text("font.size: 30\naxes.facecolor: black\ntext.usetex: True\n")
    arguments = [sys.executable, "-m", "scanner", "report", file, "--format", "html"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG", "MPL"))}
    done = subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, check=True)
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
