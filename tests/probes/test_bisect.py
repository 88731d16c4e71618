import json
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probes import bisect
from probes.errors import ProbeError
from probes.matrix.compare import Change

VERSIONS = [f"1.0.{number}" for number in range(40)]
QUESTION = bisect.Question(None, lambda old, new: [Change("x", f"{old} -> {new}")] * (old != new))
SCENARIO = """[mine]
trigger = "One call"
turns = [{ prompt = "Go.", steps = [{ bash = "true" }] }]
watch = ["PreToolUse"]
"""


@settings(max_examples=300)
@given(st.integers(1, 39), st.sets(st.integers(1, 38)))
def test_the_change_lies_where_it_is_said_to_whatever_cannot_be_installed(first, broken):
    def answer_of(version):
        if VERSIONS.index(version) in broken:
            raise ProbeError("no")
        return VERSIONS.index(version) >= first

    found = bisect.search(VERSIONS, answer_of, QUESTION, lambda _: None)
    assert VERSIONS[first] in (*found.untested_between, found.first_changed)
    assert set(found.untested_between) <= set(found.skipped) <= {VERSIONS[number] for number in broken}
    assert broken or len(found.tested) <= 8


def test_a_second_change_is_told_apart():
    found = bisect.search(
        VERSIONS, lambda version: VERSIONS.index(version) // 20 + (version == "1.0.39"), QUESTION, print
    )
    assert (found.first_changed, found.changes, found.later_changes) == (
        "1.0.20",
        [Change("x", "0 -> 1")],
        [Change("x", "1 -> 2")],
    )


def test_equal_ends_are_no_finding():
    with pytest.raises(ProbeError, match="same result"):
        bisect.search(VERSIONS, lambda _: 1, QUESTION, print)


def test_versions_are_ordered_as_numbers():
    assert bisect.between(["1.0.10", "1.0.9", "1.0.2", "2.0.0"], "1.0.11", "1.0.2") == [
        "1.0.2",
        "1.0.9",
        "1.0.10",
        "1.0.11",
    ]


def test_the_command_skips_what_does_not_install_and_leaves_no_release_behind(probe, executable, home):
    fake = Path(__file__).with_name("fake_codex.py").read_text()
    Path("old.py").write_text(fake)
    Path("new.py").write_text(fake.replace('hooks("PreToolUse"', 'hooks("Never"'))
    for name in ("old", "new"):
        executable(name, f'exec {shlex.join([sys.executable, "-IS", str(Path(f"{name}.py").absolute())])} "$@"')
    executable(
        "bin/npm",
        """PATH=/usr/bin:/bin
        case "$*" in
          view*) echo '["0.1.0", "0.1.1", "0.1.2", "0.1.2-alpha.1", "0.1.3", "0.1.4"]'; exit ;;
          *@0.1.2) exit 1 ;;
          *@0.1.[01]) cli=old ;;
          *) cli=new ;;
        esac
        install -D $cli "$3/node_modules/.bin/codex" """,
    )
    Path("mine.toml").write_text(SCENARIO)
    done = probe("bisect", "mine", "--scenarios", "mine.toml", "--good", "0.1.0", "--bad", "v0.1.4", "--json")
    found = json.loads(done.stdout)
    assert (found["first_changed"], found["untested_between"], list(found["skipped"])) == (
        "0.1.3",
        ["0.1.2"],
        ["0.1.2"],
    )
    assert found["changes"] == [{"subject": "PreToolUse silent (mine)", "what": "fired: yes -> no"}]
    assert list((home / ".cache/sessionscan/cli").iterdir()) == []


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--good", "latest", "--bad", "2.1.2", "one-call"], "exact version"),
        (["--good", "2.1.2", "--bad", "2.1.2", "one-call"], "same release"),
        (["--good", "2.1.1", "--bad", "2.1.2"], "Name a scenario"),
        (["--good", "2.1.1", "--bad", "2.1.2", "one-cal"], "Did you mean one-call"),
        (["--good", "2.1.1", "--bad", "2.1.2", "absent.toml"], "No such file"),
        (["--good", "2.1.1", "--bad", "2.1.2", "one-call"], "needs npm"),
    ],
)
def test_bad_usage_is_explained(probe, args, message):
    done = probe("bisect", *args)
    assert (done.returncode, message in done.stderr) == (2, True)
