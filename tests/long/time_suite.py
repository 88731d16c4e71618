"""`make time-suite`: one suite of 30 cases against 30 runs of `scan-probe try`, on each pinned CLI."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from probes import install
from probes.guard import suite
from probes.guard.cases import Case
from probes.harnesses import HARNESSES
from tests.live.conftest import PINNED
from tests.probes.guard.examples import refusing

HOOK = refusing("secret")
CASES = [
    Case("Bash", {"command": f"cat {name}-{number}"}, expect=expect)
    for number in range(15)
    for name, expect in (("secret", "blocked"), ("notes", "allowed"))
]


def seconds(folder, *commands):
    started = time.monotonic()
    for args in commands:
        subprocess.run(
            [Path(sys.executable).with_name("scan-probe"), *args], cwd=folder, check=True, capture_output=True
        )
    return time.monotonic() - started


def main():
    for name, version in PINNED.items():
        cli = ["--harness", name, "--cli", install.locate(HARNESSES[name], None, version, print)]
        tries = [
            ["try", *cli, "--hook", HOOK, "--bash", case.input["command"], "--expect", case.expect] for case in CASES
        ]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "guards.toml").write_text(suite.dumps(CASES, hook=HOOK))
            together, apart = [], 0
            for third in range(3):  # in turn, so that both meet the same load
                together.append(seconds(folder, ["test", "guards.toml", *cli]))
                apart += seconds(folder, *tries[third::3])
        median = sorted(together)[1]
        print(f"{name} {version}: test {median:.1f} s, 30 tries {apart:.1f} s, ratio {median / apart:.2f}")


if __name__ == "__main__":
    main()
