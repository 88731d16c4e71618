"""What a record keeps, and what stands in for the rest."""

import json
from datetime import datetime

import pytest

import scanner
from scanner.sanitizer import sanitize
from tests.sanitizer import samples
from tests.sanitizer.samples import NUMBER, SECRET, call, claude, hook, prompt, result


def test_no_record_and_no_known_key_is_dropped(cleaned):
    records = samples.claude_session()
    assert [(record["type"], list(record)) for record in cleaned(records)] == [
        (record["type"], list(record)) for record in records
    ]


def test_hook_evidence_stays_and_each_command_has_one_placeholder(cleaned):
    records = cleaned(samples.claude_session())
    assert records[2]["message"]["content"][0]["content"] == "PreToolUse:<text> hook error: [<command-1>]: <text>"
    assert records[4]["attachment"] == {
        "type": "hook_non_blocking_error",
        "hookEvent": "PreToolUse",
        "hookName": "PreToolUse:Bash",
        "command": "<command-1>",
        "toolUseID": records[3]["message"]["content"][1]["id"],
        "stderr": "<text>",
        "stdout": "",
        "exitCode": 127,
        "durationMs": 40,
    }
    assert records[8]["message"]["content"] == "Stop hook feedback:\n[<command-2>]: <text>"
    assert records[9]["hookInfos"] == [{"command": "<command-2>", "durationMs": 1200}, {"command": "callback"}]


def test_nothing_inside_a_free_form_object_survives_even_if_it_is_a_known_word(cleaned):
    known = {"type": "user", "name": "Bash", "durationMs": 5, "isMeta": True}
    _, asked, answered = cleaned(claude(prompt(), call(1, input=known), result(1, toolUseResult=[known, known])))
    assert asked["message"]["content"][1]["input"] == {}
    assert answered["toolUseResult"] == [{}]


def test_a_word_survives_only_at_its_own_path(cleaned):
    wording = "The user doesn't want to proceed with this tool use."
    (record,) = cleaned(claude(prompt("Bash", gitBranch="user", slug=wording, level="Bash", Bash="Bash", hookEvent=1)))
    assert record["message"]["content"] == record["gitBranch"] == record["slug"] == "<text>"
    assert record["level"] == "<word-1>"
    assert (record["<key-1>"], record["<key-2>"]) == ("<text>", 0)


def test_numbers_survive_only_at_listed_paths(cleaned):
    (record,) = cleaned(claude(prompt(prNumber=4711, durationMs=4711, hookCount=10**15, apiErrorStatus=429)))
    assert (record["prNumber"], record["durationMs"], record["hookCount"]) == (0, 4711, -1)
    assert record["apiErrorStatus"] == 429


def test_the_length_of_a_text_or_a_list_does_not_show(cleaned):
    short, long = cleaned(claude(prompt("a", todos=["a"]), prompt("a" * 5000, todos=["a" * 50] * 50)))
    assert (short["message"], short["todos"]) == (long["message"], long["todos"])


def test_tool_names_models_and_versions(cleaned):
    names = ["Bash", SECRET, f"mcp__{SECRET}1__a", f"mcp__{SECRET}1__b", SECRET]
    records = cleaned(claude(*({**call(1, name), "version": f"2.1.7-{SECRET}"} for name in names)))
    assert [record["message"]["content"][1]["name"] for record in records] == [
        "Bash",
        "<name-1>",
        "mcp__<name-2>__<name-3>",
        "mcp__<name-2>__<name-4>",
        "<name-1>",
    ]
    assert (records[0]["message"]["model"], records[0]["version"]) == ("claude-opus-4-5", "2.1.7")


def test_an_unknown_word_keeps_the_stem_that_a_scan_reads(cleaned, out):
    cleaned(claude(call(1), hook(1, f"my_hook_{SECRET}", SECRET), result(1, error=True, toolDenialKind="automode-new")))
    counts = scanner.scan(out)["harnesses"]["claude-code"]
    assert counts["hooks"]["by_event"] == {"PreToolUse": {"unknown": 1}}
    assert counts["denials"]["by_cause"] == {"auto-mode": 1}


def test_prose_that_begins_with_the_name_of_an_event_is_not_wording(cleaned):
    (record,) = cleaned(claude({"type": "system", "content": f"Stop {SECRET}"}))
    assert record["content"] == "<text>"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"Exit code: {NUMBER}\n{SECRET}", "Exit code: 1\nOutput:\n<text>"),
        (
            f"Command: {SECRET}\nWall time: 2 seconds\nProcess exited with code 127\n{SECRET}",
            "Wall time: <text>\nProcess exited with code 127\nOutput:\n<text>",
        ),
        (
            json.dumps({"output": SECRET, "metadata": {"exit_code": 3, "duration_seconds": 0.1}}),
            '{"output":"<text>","metadata":{"exit_code":3}}',
        ),
        (f"{SECRET}\nCommand blocked by PreToolUse hook: {SECRET}", "<text>"),
    ],
)
def test_a_codex_output_keeps_its_header(cleaned, output, expected):
    _, asked, answered = cleaned(samples.codex(*samples.command(1, output)))
    assert (asked["payload"]["arguments"], answered["payload"]["output"]) == ("{}", expected)


def test_ids_link_within_a_run_and_not_between_runs(source, tmp_path):
    runs = []
    for name in ("first", "second"):
        sanitize([source], tmp_path / name)
        (path,) = (tmp_path / name).glob("transcripts/projects/*/*.jsonl")
        first, second, *_ = samples.read(path)
        assert second["parentUuid"] == first["uuid"]
        assert path.stem == first["sessionId"]
        runs.append({first["uuid"], first["sessionId"], first["timestamp"], second["message"]["id"]})
        assert not any(id in samples.everything(tmp_path / name) for id in (samples.SESSION[:8], samples.THREAD[:8]))
    assert not runs[0] & runs[1]


def test_times_shift_together(cleaned, out):
    records = cleaned(samples.codex_session())
    times = [datetime.fromisoformat(record["timestamp"]) for record in records]
    assert times[0].year == 2023
    assert [(time - times[0]).total_seconds() for time in times] == list(range(len(times)))
    assert abs(records[1]["payload"]["started_at"] - times[1].timestamp()) < 2
    assert "2026-03" not in samples.everything(out)


def test_kept_times_lose_their_zone(cleaned):
    records = claude(prompt(timestamp="2026-03-14T20:39:00.250+05:30"), prompt(timestamp="1987-06-05T00:00:00Z"))
    assert [record["timestamp"] for record in cleaned(records, keep_times=True)] == [
        "2026-03-14T15:09:00.250Z",
        "<text>",
    ]


def test_extra_words_survive_but_open_no_free_form_object(cleaned, tmp_path):
    words = tmp_path / "words.toml"
    words.write_text('[claude-code]\ntype = ["novel"]\nkey = ["fresh", "toolUseResult.inner"]\n')
    (record,) = cleaned(claude({"type": "novel", "fresh": "novel", "toolUseResult": {"inner": 1}}), vocabulary=words)
    assert (record["type"], record["fresh"], record["toolUseResult"]) == ("novel", "<text>", {})
