"""A line that is decoded in one pass gives the rows that its record would."""

import json
from unittest import mock

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from scanner import vocabulary
from scanner.harnesses.claude_code.parser import ClaudeCodeParser
from scanner.pipeline.extract import Extractor, Job, Settings
from tests.records import TRANSCRIPTS, Claude, busy_session, lines, write

VALUES = [None, True, False, 0, 1, 1.5, "", "true", "user", "2026-09-01", "1970-01-01T00:00:00Z", "\ud800", [], [1], {}]
VALUES += [{"decision": "reject", "source": "hook"}, {"kind": "task"}, [{"type": "tool_result"}], "\0mismatch"]
KEYS = ["type", "uuid", "parentUuid", "sessionId", "agentId", "isSidechain", "isMeta", "timestamp", "version", "error"]
KEYS += ["permissionDecision", "origin", "forkedFrom", "requestId", "promptId", "isUnmetered", "new", "_0", "a\nb", "é"]
INNER = ["id", "model", "content", "usage", "stop_reason"]


def read_both_ways(*paths):
    """The two replies, and how many lines took the shortcut."""
    taken, add_line = [], ClaudeCodeParser.add_line

    def noting(*arguments):
        taken.append(add_line(*arguments))
        return taken[-1]

    replies = []
    for shortcut in (noting, lambda *_: False):
        with mock.patch.object(ClaudeCodeParser, "add_line", shortcut):
            extractor = Extractor(Settings(vocabulary.load(), private=True))
            replies.append(extractor.read(Job(str(path)) for path in paths))
    return *replies, sum(taken)


def test_real_transcripts_give_the_same_rows():
    quick, slow, taken = read_both_ways(*sorted(TRANSCRIPTS.rglob("*.jsonl")))
    assert quick == slow
    assert taken > 100


@settings(phases=[Phase.generate])
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(KEYS + INNER), st.sampled_from([*VALUES, ...]))))
def test_any_value_under_any_key_gives_the_same_rows(tmp_path, changes):
    records = list(busy_session())
    messages = [record for record in records if "message" in record]
    for position, key, value in changes:
        record = messages[position % len(messages)]
        place = record["message"] if key in INNER else record
        place.pop(key, None) if value is ... else place.update({key: value})
    quick, slow, taken = read_both_ways(write(tmp_path / "s.jsonl", records * 3))  # keys are learned on the way
    assert quick == slow
    assert taken


@pytest.mark.parametrize("key", KEYS)
def test_lines_that_differ_only_in_one_value_keep_their_own_outlines(tmp_path, key):
    first = Claude().prompt()
    without = {name: value for name, value in first.items() if name != key}
    varied = [without, *(first | {key: value} for value in ["word", *VALUES])]
    quick, slow, taken = read_both_ways(write(tmp_path / "s.jsonl", [first, first, *varied, *varied]))
    assert quick == slow
    assert taken


def test_a_key_that_no_version_had_yet_is_learned(tmp_path):
    transcript = Claude(brandNewKey={"nested": ["x"]})
    for _ in range(50):
        transcript.reply()
    assert read_both_ways(write(tmp_path / "s.jsonl", transcript))[2] == 49


def test_a_common_key_is_learned_after_hundreds_of_rare_ones(tmp_path):
    first = Claude().prompt()
    records = [first | {f"key{number}": 1} for number in range(300)] + [first | {"common": 1}] * 50
    quick, slow, taken = read_both_ways(write(tmp_path / "s.jsonl", records))
    assert quick == slow
    assert taken >= 48


def test_a_value_too_deep_to_judge_leaves_no_half_record(tmp_path):
    transcript = Claude(permissionDecision={"decision": "reject", "source": "DEEP"})
    for _ in range(3):
        transcript.add("user", message={"content": [{"type": "tool_result", "tool_use_id": "c", "is_error": True}]})
    text = lines(transcript)
    for depth in range(600, 1100, 50):
        deep = json.dumps("DEEP").encode(), b"[" * depth + b"]" * depth
        quick, slow, _ = read_both_ways(write(tmp_path / "s.jsonl", text + text.replace(*deep)))
        assert quick.parts[0].sections[0].records in (3, 6)
        assert len(quick.parts[0].sections[0].tables["results"]) == len(slow.parts[0].sections[0].tables["results"])
