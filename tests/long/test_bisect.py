import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.live


@pytest.fixture(scope="session")
def own_environment():
    """From before the temp HOME, so that npm keeps its settings. No CLI gets it."""
    return dict(os.environ)


def test_the_release_from_which_a_headless_run_consults_permission_hooks(own_environment):
    args = ["bisect", "perm-request-plain", "--good", "2.1.259", "--bad", "2.1.358", "--time-limit", "240", "--json"]
    command = [sys.executable, "-c", "from probes.cli import main; main()", *args]
    done = subprocess.run(command, env=own_environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["last_unchanged"], found["first_changed"]) == ("2.1.267", "2.1.268")
    assert "fired: no -> yes" in [change["what"] for change in found["changes"]]
