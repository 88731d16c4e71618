import json

import pytest
from hypothesis import given

import scanner
from scanner import vocabulary
from scanner.public.coarse import coarsen
from scanner.public.diff import text
from scanner.public.diff.changes import compare
from tests.public.samples import WORDS, any_scan, command, save, scan_of, write_claude

USUAL = ["prompt", "call", "stop"]


@pytest.fixture
def scan(tmp_path_factory):
    """Scans a tree with one session for each version."""

    def make(by_version, **options):
        tree = tmp_path_factory.mktemp("tree")
        for number, (version, steps) in enumerate(by_version.items()):
            write_claude(tree, number, steps, version)
        return scanner.scan(tree, **options)

    return make


def found(old, new, words=WORDS, **options):
    changes = compare(old, new, words, **options).harnesses["claude-code"].changes
    return {(change.event, change.cause, change.kind, *change.under, change.word) for change in changes}


def types(counts, revision=1, **options):
    return scan_of(
        {"records": sum(counts.values()), "types": counts}, vocabulary={"revision": revision}, options=options
    )


def test_what_appeared_or_vanished_is_listed_once_with_its_versions(scan):
    novel = [
        {"type": "pr-link"},
        {"type": "system", "subtype": "turn_duration"},
        {"type": "user", "message": {"role": "user", "content": "x"}, "permissionMode": "plan"},
    ]
    old = scan({"2.1.50": USUAL})
    new = scan({"2.1.50": USUAL, "2.1.99": novel, "2.1.100": novel})
    expected = {
        ("type", "pr-link"),
        ("subtype", "system", "turn_duration"),
        ("key", "user", "<absent>", "permissionMode"),
        ("value", "permission_mode", "plan"),
    }
    for event, pair in (("appeared", (old, new)), ("vanished", (new, old))):
        assert found(*pair) == {(event, "format", *word) for word in expected}
        diff = compare(*pair, WORDS)
        assert diff.drift
        assert {tuple(change.versions) for change in diff.harnesses["claude-code"].changes} == {("2.1.99", "2.1.100")}
    assert not compare(new, old, WORDS, ignore_vanished=True).drift


def test_a_key_that_came_to_several_subtypes_is_one_row(scan):
    plain = [{"type": "system", "subtype": subtype} for subtype in ("turn_duration", "informational")]
    new = scan({"2.1.99": [plain[0] | {"slug": "x"}], "2.1.100": [plain[1] | {"slug": "x"}]})
    harness = compare(scan({"2.1.50": plain}), new, WORDS).harnesses["claude-code"]
    [short], [long] = (text.listings(harness, everything=everything) for everything in (False, True))
    assert short.rows == [("key", "system/(2 subtypes) slug", "2", "2.1.99 to 2.1.100")]
    assert [row[1] for row in long.rows] == ["system/informational slug", "system/turn_duration slug"]


def test_more_of_the_same_in_a_new_version_is_no_change(scan):
    steps = [*USUAL, "unknown"]
    assert found(scan({"2.1.50": steps}), scan({"2.1.50": steps, "2.1.358": steps})) == set()


@pytest.mark.parametrize(
    ("before", "after", "grew"),
    [(0, 1, True), (10, 13, True), (10, 12, False), (10, 3, False), (10, 0, False)],
)
def test_growth_of_other_is_drift(before, after, grew):
    old, new = (types({"user": 1000 - count, "<other>": count}) for count in (before, after))
    assert found(old, new) == ({("grew", "format", "type", "<other>")} if grew else set())


def test_shifts_in_shares_are_listed_and_are_not_drift():
    old, new = types({"user": 50, "assistant": 48, "tag": 2}), types({"user": 45, "assistant": 52, "tag": 3})
    assert found(old, new) == {("shifted", "use", "type", "user")}
    assert not compare(old, new, WORDS).drift
    assert found(types({"user": 5, "tag": 1}), types({"user": 1, "tag": 5})) == set()


def test_a_new_model_or_tool_is_not_drift():
    old, new = (
        scan_of({"records": 1, "values": {"model": {model: 1}}, "tools": {"by_tool": {tool: {"calls": 1}}}})
        for model, tool in (("claude-opus-4", "Bash"), ("claude-opus-5", "Read"))
    )
    assert {cause for _, cause, *_ in found(old, new)} == {"use"}
    assert len(found(old, new)) == 4


def test_extra_words_on_the_same_data_are_a_change_of_vocabulary(scan, tmp_path):
    extra = tmp_path / "words.toml"
    extra.write_text('[claude-code]\ntype = ["never-heard-of"]\nkey = ["novelKey"]\n')
    words = vocabulary.load(extra)
    steps = [*USUAL, "unknown", {"type": "tag", "novelKey": 1}]
    plain, named = scan({"2.1.50": steps}), scan({"2.1.50": steps}, vocabulary=extra)
    assert found(plain, named, words) == {
        ("appeared", "vocabulary", "type", "never-heard-of"),
        ("appeared", "vocabulary", "key", "tag", "<absent>", "novelKey"),
    }
    assert {cause for _, cause, *_ in found(named, plain, words)} == {"vocabulary"}

    # The same vocabulary hides neither a built-in word that is new, nor an extra word that OLD did not have at all.
    drifted = scan({"2.1.50": [*steps, {"type": "pr-link"}]}, vocabulary=extra)
    assert ("appeared", "format", "type", "pr-link") in found(plain, drifted, words)
    assert ("appeared", "format", "type", "never-heard-of") in found(scan({"2.1.50": USUAL}), named, words)


def test_a_file_of_extra_words_that_grew_still_opens_the_older_scan(scan, tmp_path, capfd):
    extra, files = tmp_path / "words.toml", []
    for words in ('["one"]', '["one", "two"]'):
        extra.write_text(f"[claude-code]\ntype = {words}\n")
        document = scan({"2.1.50": [{"type": "one"}, {"type": "two"}]}, vocabulary=extra)
        files.append(save(tmp_path, f"{len(files)}.json", document))
    code, out, _ = command(capfd, "diff", *files, "--check", "--vocabulary", extra)
    assert code == 0
    assert f"with 1 extra word to revision {vocabulary.REVISION} with 2 extra words" in out
    assert "type two 0 -> 1" in " ".join(out.split())


def test_a_newer_revision_explains_only_words_in_versions_that_had_unknown_ones(scan):
    old = scan({"2.1.50": [*USUAL, "unknown"]})
    old["vocabulary"]["revision"] = 0
    new = scan({"2.1.50": [*USUAL, {"type": "tag"}], "2.1.358": [{"type": "pr-link"}]})
    assert found(old, new) == {("appeared", "vocabulary", "type", "tag"), ("appeared", "format", "type", "pr-link")}
    assert "The vocabulary changed, from revision 0" in compare(old, new, WORDS).notes[0]


def test_a_word_that_may_be_among_the_rare_ones_is_not_drift():
    new = types({"user": 1000, "tag": 12})
    assert found(coarsen(types({"user": 1000, "tag": 9})), new) == {("appeared", "rounding", "type", "tag")}
    assert found(coarsen(types({"user": 1000})), new) == {("appeared", "format", "type", "tag")}


def test_rounding_alone_does_not_make_other_grow():
    old, new, grown = (coarsen(types({"user": 1000, "<other>": count})) for count in (14, 15, 60))
    assert found(old, new) == set()
    assert compare(old, grown, WORDS).drift


def test_with_keep_copies_on_one_side_only_words_are_compared():
    old, new = types({"user": 90, "<other>": 10}), types({"user": 90, "<other>": 90, "tag": 1}, keep_copies=True)
    assert found(old, new) == {("appeared", "format", "type", "tag")}
    assert "counts copied history" in compare(old, new, WORDS).notes[0]


def test_capture_keys_are_compared_for_events_that_both_captured():
    def captured(**events):
        by_event = {event: {"fired": 1, "keys": dict.fromkeys(keys, 1)} for event, keys in events.items()}
        return scan_of({"records": 1, "captures": {"by_event": by_event}})

    old, new = captured(Stop=["cwd"]), captured(Stop=["cwd", "session_id"], SessionEnd=["cwd"])
    assert found(old, new) == {("appeared", "format", "capture key", "Stop", "session_id")}


@given(any_scan(), any_scan() | any_scan(coarse=True))
def test_any_scan_equals_itself_and_compares_with_any_other(one, other):
    for same in (one, coarsen(one)):
        assert not any(harness.changes for harness in compare(one, same, WORDS).harnesses.values())
    diff = compare(one, other, WORDS)
    assert text.verdict(diff).startswith("Format drift") == diff.drift
    for harness in diff.harnesses.values():
        assert sum(len(listing.rows) for listing in text.listings(harness, everything=True)) == len(harness.changes)


def test_the_command_exits_1_only_on_drift_and_only_when_asked(scan, tmp_path, capfd):
    old = save(tmp_path, "secret-old.json", scan({"2.1.50": USUAL}))
    new = save(tmp_path, "secret-new.json", scan({"2.1.50": USUAL, "2.1.358": [{"type": "pr-link"}, "unknown"]}))
    code, out, _ = command(capfd, "diff", old, new)
    assert code == 0
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "type pr-link 1 2.1.358" in lines
    assert "type <other> 0% -> 12.5% 2.1.358" in lines
    assert lines[-1] == "Format drift: 1 word appeared, <other> grew in 1 place."
    assert "secret" not in out
    assert command(capfd, "diff", old, new, "--check") == (1, out, "")
    assert command(capfd, "diff", old, old, "--check")[0] == 0
    assert command(capfd, "diff", new, old, "--check", "--ignore-vanished")[0] == 0
    code, out, _ = command(capfd, "diff", old, new, "--json", "--check")
    assert (code, json.loads(out)["harnesses"]["claude-code"]["changes"][0]["path"]) == (1, "types")


def test_a_check_with_nothing_to_compare_does_not_pass(tmp_path, capfd):
    old = save(tmp_path, "old.json", types({"user": 1}))
    new = save(tmp_path, "new.json", scan_of(harnesses={"codex": {"records": 1}}))
    assert "Only NEW has Codex records" in command(capfd, "diff", old, new)[1]
    assert command(capfd, "diff", old, new, "--check")[0] == 2
