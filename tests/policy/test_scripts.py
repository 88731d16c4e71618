import pytest

from tests.policy.samples import hooks


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ('"$CLAUDE_PROJECT_DIR"/bin/ok.sh --flag', None),
        ("python3 -u ${CLAUDE_PROJECT_DIR}/bin/plain.py", None),
        ("cd bin && ./ok.sh", None),
        ("jq -r .x | xargs npx prettier --write", None),
        ("echo a/b >> ~/log/none.txt", None),
        ("[ -x bin/gone.sh ] && bin/gone.sh", None),
        ("test -f bin/gone.sh && sh bin/gone.sh || true", None),
        ("python3 -m pkg.gone", None),
        ("bash -c 'echo a/b'", None),
        ("uv run --with x bin/plain.py", None),
        ("$ELSEWHERE/gone.sh", None),
        ("bin/gone.sh", "missing-script"),
        ("~/gone.sh", "missing-script"),
        ("ok.sh", "missing-script"),
        ("uv run bin/gone.py", "missing-script"),
        ("cat | node $CLAUDE_PROJECT_DIR/gone.js", "missing-script"),
        ('python3 "$(git rev-parse --show-toplevel)/gone.py"', "missing-script"),
        ("${CLAUDE_PLUGIN_ROOT}/bin/ok.sh", "missing-script"),
        ("A=1 $CLAUDE_PROJECT_DIR/bin/plain.py", "not-executable"),
        ("./bin", "not-executable"),
    ],
)
def test_scripts(machine, command, name):
    machine.write("bin/ok.sh", "", executable=True)
    machine.write("bin/plain.py", "")
    machine.write(".claude/settings.json", hooks(command))
    assert [row["name"] for row in machine.mistakes()] == [name] * bool(name)


def test_a_space_in_the_projects_path_needs_quotes_or_args(machine):
    machine.project /= "my app"
    machine.write("ok.sh", "", executable=True)
    found = []
    for settings in (
        hooks("$CLAUDE_PROJECT_DIR/ok.sh"),
        hooks('"$CLAUDE_PROJECT_DIR/ok.sh"'),
        hooks("${CLAUDE_PROJECT_DIR}/ok.sh", args=[]),
    ):
        machine.write(".claude/settings.json", settings)
        found.append([row["fix"] for row in machine.mistakes()])
    assert found == [['Put quotes around it: "$CLAUDE_PROJECT_DIR/ok.sh".'], [], []]
