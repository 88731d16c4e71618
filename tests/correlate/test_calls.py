import pytest

import scanner
from tests.records import REJECTED, Claude, lines, write


def test_results_join_by_id_in_any_order_and_across_files(tmp_path):
    claude = Claude()
    read, bash, edit, _ = (claude.call(tool, "one-response") for tool in ("Read", "Bash", "Edit", "Grep"))
    claude.result(bash, "Exit code 1", True)
    claude.result(read)
    claude.result("toolu_from_nowhere", REJECTED, True)
    resumed = Claude("s2")
    resumed.result(edit)
    write(tmp_path / "s2.jsonl", resumed)
    scan = claude.scan(tmp_path)
    counts = {tool: {name for name, n in row.items() if n} for tool, row in scan["tools"]["by_tool"].items()}
    assert counts == {
        "Read": {"calls", "results"},
        "Bash": {"calls", "results", "errors"},
        "Edit": {"calls", "results"},
        "Grep": {"calls", "calls_without_result"},
        "<absent>": {"results", "results_without_call", "denied"},
    }
    assert (scan["tools"]["calls"], scan["denials"]["by_tool"]) == (4, {"<absent>": 1})


def test_an_id_that_a_proxy_uses_again_is_a_new_call(tmp_path):
    claude = Claude()
    claude.result(claude.call("Read", id="call_0"))
    claude.result(claude.call("Bash", id="call_0"), REJECTED, True)
    scan = claude.scan(tmp_path)
    assert (scan["tools"]["calls"], scan["denials"]["by_tool"]) == (2, {"Bash": 1})


def test_a_line_with_several_results(tmp_path):
    claude = Claude()
    first, second = claude.call(), claude.call()
    claude.result(first)["message"]["content"].append({"type": "tool_result", "tool_use_id": second})
    tools = claude.scan(tmp_path)["tools"]
    assert (tools["results"], tools["results_per_line"]) == (2, {"2": 1})


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (lambda claude: claude.call("mcp__a__one"), "same-tool"),
        (lambda claude: claude.call("mcp__a__two"), "other-tool"),
        (lambda claude: (claude.reply(stop_reason=None), claude.call("Read")), "other-tool"),
        (lambda claude: (claude.call("mcp__a__one", "batch"), claude.call("Read")), "other-tool"),
        (lambda claude: (claude.reply(), claude.call("mcp__a__one")), "turn-ended"),
        (lambda claude: (claude.prompt(), claude.call("mcp__a__one")), "turn-ended"),
        (lambda claude: claude.reply(stop_reason=None), "turn-ended"),
        (lambda claude: None, "not-recorded"),
    ],
)
def test_what_came_next(tmp_path, after, expected):
    claude = Claude()
    claude.result(claude.call("mcp__a__one", "batch"), REJECTED, True)
    after(claude)
    other = Claude("s2", start="2026-09-02")
    other.call("Edit")
    write(tmp_path / "s2.jsonl", other)
    assert claude.scan(tmp_path)["denials"]["by_next"] == {expected: 1}


def test_one_response_over_several_lines_counts_its_usage_once(tmp_path):
    claude = Claude()
    for output_tokens in (1, 40, 7):
        claude.reply(response="one", output_tokens=output_tokens)
    tokens = claude.scan(tmp_path)["tokens"]
    assert (tokens["responses"], tokens["input"], tokens["output"]) == (1, 10, 40)


def test_a_period_holds_both_its_ends_and_makes_no_orphan(tmp_path):
    claude = Claude(start="2026-08-31T23:59:58")
    claude.refused()
    claude.tick(86_400 * 31)
    claude.refused()
    september = claude.scan(tmp_path, since="2026-09", until="2026-09")
    assert (september["months"], september["denials"]["by_tool"]) == ({"2026-09": 1}, {"Bash": 1})
    assert (september["tools"]["calls"], september["tools"]["results_without_call"]) == (0, 0)
    assert claude.scan(tmp_path, until="2026-08-31")["records"] == 1
    assert claude.scan(tmp_path, since="2026-09-01T02:00:00+02:00")["records"] == 3
    assert claude.scan(tmp_path, since="2040-01")["records"] == 0


@pytest.mark.parametrize(
    "period", [{"since": "the other day"}, {"until": "2026-13"}, {"since": "2026-10", "until": "2026-09"}]
)
def test_a_bad_period_names_its_argument(tmp_path, period):
    with pytest.raises(scanner.ScanError, match=next(iter(period))):
        scanner.scan(tmp_path, **period)


def test_an_id_is_the_same_however_its_json_is_escaped(tmp_path):
    claude = Claude()
    claude.result(claude.call(id="toolu_a/b"))
    call, result = lines(claude).splitlines(keepends=True)
    write(tmp_path / "s.jsonl", call + result.replace(b"a/b", rb"a\/b"))
    tools = scanner.scan(tmp_path)["harnesses"]["claude-code"]["tools"]
    assert (tools["calls"], tools["results"], tools.get("results_without_call", 0)) == (1, 1, 0)
