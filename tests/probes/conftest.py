import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

SCAN_PROBE = [sys.executable, "-c", "from probes.cli import main; main()"]


@pytest.fixture(autouse=True)
def _nothing_of_this_machine(tmp_path, monkeypatch):
    """A PATH with no CLI and no npm on it, and no cache or data folder but those under the temp home."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SESSIONSCAN_SYSTEM_ROOT", str(tmp_path / "system"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def executable(tmp_path):
    def write(name, body):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def fake_codex(executable):
    script = Path(__file__).with_name("fake_codex.py")
    return executable("fake-codex", f'exec {shlex.join([sys.executable, "-IS", str(script)])} "$@"')


@pytest.fixture
def start_probe():
    def start(*args):
        command = [*SCAN_PROBE, *map(os.fspath, args)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return start


@pytest.fixture
def probe(start_probe):
    def run(*args):
        with start_probe(*args) as process:
            stdout, stderr = process.communicate()
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    return run
