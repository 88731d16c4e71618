import pytest

from probes import install
from probes.errors import ProbeError
from probes.harnesses import HARNESSES

CODEX = HARNESSES["codex"]


def test_the_default_is_the_cli_on_path(executable):
    cli = executable("bin/codex", "true")
    assert install.locate(CODEX, None, None, print) == cli


def test_a_version_is_installed_once_from_the_makers_package(executable, home, tmp_path):
    executable(
        "bin/npm",
        """PATH=/usr/bin:/bin; echo "$@" >> calls; mkdir -p "$3/node_modules/.bin"
        install /dev/null "$3/node_modules/.bin/codex" """,
    )
    first, second = (install.locate(CODEX, None, "1.2.3", print) for _ in range(2))
    assert first == second == home / ".cache/sessionscan/cli/codex-1.2.3/node_modules/.bin/codex"
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert call.endswith(" @openai/codex@1.2.3")


def test_a_failed_install_is_not_cached(executable, home):
    executable("bin/npm", "echo 'No matching version' >&2; exit 1")
    with pytest.raises(ProbeError, match="No matching version"):
        install.locate(CODEX, None, "1.2.3", print)
    assert list((home / ".cache/sessionscan/cli").iterdir()) == []
