import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from scanner.shell import bash, parse, plain
from scanner.shell.model import is_settled


def words(line):
    return [list(command.words) for command in parse(line).commands]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 1 && b; c | d || e &", [["a", "1"], ["b"], ["c"], ["d"], ["e"]]),
        (r"""r\m 'a b' "c \"$d\"" e\ f g"h"'i' $'\x41\n'""", [["rm", "a b", 'c "$d"', "e f", "ghi", "A\n"]]),
        ("echo $(a `b`) <(c)", [["echo", "$(a `b`)", "<(c)"], ["a", "`b`"], ["b"], ["c"]]),
        ("for f in *; do rm $f; done; if a; then b; fi", [["rm", "$f"], ["a"], ["b"]]),
        ("/bin/bash -o pipefail -lc 'a; b'", [["/bin/bash", "-o", "pipefail", "-lc", "a; b"]]),
        ("bash script -c x", [["bash", "script", "-c", "x"]]),
        ("echo 'rm -rf /' # rm x", [["echo", "rm -rf /"]]),
        ("cat <<'E'\nrm $(x)\nE", [["cat"]]),
        ("rm 2>/dev/null -rf é😀", [["rm", "-rf", "é😀"]]),
        ("export A='1 2'; B=$(c)", [["export", "A=1 2"], ["c"]]),
        (
            "a [[ b; c case d in e } }; f - 2>&1",
            [["a", "[[", "b"], ["c", "case", "d", "in", "e", "}", "}"], ["f", "-"]],
        ),
        ("if ! [[ a < b ]]; then { c; }; fi", [["c"]]),
        ("", []),
    ],
)
def test_words(line, expected):
    assert words(line) == expected
    assert parse(line).clean


def redirects(command):
    return [(each.operator, each.target) for each in command.redirects]


def test_a_redirection_belongs_to_the_last_command_or_to_the_whole_group():
    a, b, c, d, bare = parse("a && X=1 b >f 2>&1; { c; d; } >>g; >h").commands
    assert (a.redirects, b.assignments) == ((), ("X=1",))
    assert [(each.target, each.writes) for each in b.redirects] == [("f", True), ("1", False)]
    assert redirects(c) == redirects(d) == [(">>", "g")]
    assert (bare.words, redirects(bare)) == ((), [(">", "h")])


def test_here_documents():
    cat, tee = parse("cat <<'E' | tee g\nbody\nE\n").commands
    assert (redirects(cat), tee.piped_from, tee.redirects) == ([("<<", "body\n")], cat, ())
    assert (">", "f") in redirects(parse("cat <<E > f\nbody\nE\n").commands[0])


@pytest.mark.parametrize(
    "body", ["| a | b | (c) |\n" * 4000, "f(() => { g(`a`, 1 << 2) })\n" * 5000, "x" * 300_000 + "\n"], ids=range(3)
)
@pytest.mark.parametrize("form", ["cat <<'E'\n{}E", 'cat "$(tr <<"E"\n{}E\n)"', "cat '{}'"])
def test_quoted_text_counts_against_no_limit(form, body):
    parsed = parse(form.format(body) + "\nlast")
    assert (parsed.clean, parsed.commands[-1].words) == (True, ("last",))


def test_an_unquoted_here_document_runs_its_substitutions():
    assert words('cat <<E; a\n"it\'s $(b "1") `c` \\$(no)\nE\nd') == [["cat"], ["b", "1"], ["c"], ["a"], ["d"]]


def test_neighbours_and_parents():
    a, inner, b, c, d = parse("a $(inner) | b | c; d").commands
    assert [each.piped_from for each in (a, inner, b, c, d)] == [None, None, a, b, None]
    assert (inner.parent, b.parent) == (a, None)


@pytest.mark.parametrize(
    "hard",
    ["'open", "$(" * 50_000, "a|" * 50_000, "x " * 60_000, "<<A " * 5_000, "{\U0010ffff \ud800 ("],
    ids=range(6),
)
def test_what_cannot_be_parsed_whole_says_so(hard):
    assert not parse(f"first\n{hard}").clean


@settings(derandomize=True, deadline=None)
@given(st.text("ab $(){}`'\"\\|&;<>\n=#-E😀\0"))
def test_any_text_parses(line):
    assert all(command.text in line for command in parse(line).commands)


PROGRAMS = ["a", "./b", "~/c", "git", "x-y", "time", "if", "export", "unsetenv", "done", "V=1", "7z", "'d'", "!", "{"]
PIECES = [
    "a", "-x", "--b=c", "1", "2", "=", "==", "'d; e'", '"f | g"', '"\\"\\$\\a"', "''", '""', "\\ ", "\\;", "{}", "{",
    "{j,k}", "}", "*.[ch]", "]", "[[", "]]", "#", "!", "~", "é", "\u00a0", "%", "@", "+", "'r\ns'", '"t\\\nu"',
    "case x in", "esac", "0x1", "-",
]  # fmt: skip
ENDS = ["", "", "", " 2>&1", " >f", " > ~/f", " 2>/dev/null", " >>f 2>&1", " <f", " 1>&2", " 3>f", ">f", " >f a"]
JOINTS = [
    " | ", "|", " && ", "&&\n", " || ", "; ", ";", "\n", " \n\n", " |\n", " \\\n && ", " && \\\n ", " & ", ";;", "\r\n",
]  # fmt: skip


def plain_line(chance):
    def stage():
        words = ("".join(chance.choices(PIECES, k=chance.randint(1, 2))) for _ in range(chance.randint(0, 3)))
        program = chance.choice(PROGRAMS[: chance.choice([5, 5, 5, 15])])
        return chance.choice([" ", " ", "\t", " \\\n "]).join([program, *words]) + chance.choice(ENDS)

    line = stage() + "".join(chance.choice(JOINTS) + stage() for _ in range(chance.randint(0, 3)))
    return line + chance.choice(["", "", "", "\n", " ", ";", " &&"])


def comparable(parsed):
    """The grammar may cut unquoted text into more pieces."""

    def letters(word):
        return [(letter, piece.quoted, piece.expands) for piece in word for letter in piece.text]

    def whole(command):
        rest = replace(command, pieces=(), piped_from=None, settled=False)
        return repr(rest), list(map(letters, command.pieces)), command.piped_from and command.piped_from.text

    return parsed.clean, list(map(whole, parsed.statements))


def test_the_shortcut_gives_what_the_grammar_does():
    chance, taken = random.Random(0), 0
    for line in (plain_line(chance) for _ in range(6000)):
        if parsed := plain.parse(line):
            taken += 1
            assert comparable(parsed) == comparable(bash.by_grammar(line)), line
            assert all(each.settled == all(map(is_settled, each.pieces)) for each in parsed.statements)
    assert 1000 < taken < 5000


def test_the_grammar_is_loaded_only_when_needed():
    code = "import sys, scanner.shell; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
