"""Everything that a driver needs during a run: folders, environment, script, and ways to start and await things."""

import json
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from probes import standalone
from probes.errors import ProbeError
from probes.evidence import Evidence
from probes.rig.script import Script
from probes.scenario import Scenario, Turn

T = TypeVar("T")
POLL = 0.05
MADE_UP_KEY = "scan-probe-made-up-key-0000000000"


@dataclass
class Stage:
    cli: str
    scenario: Scenario
    evidence: Evidence
    config: Path
    env: dict[str, str]
    script: Script
    names: dict[str, str] = field(default_factory=dict)  # what each @name@ in a scenario stands for

    def __post_init__(self) -> None:
        self.names |= {
            "at": "@",
            "project": str(self.evidence.project),
            "captures": shlex.quote(str(self.evidence.captures)),
            "root": str(self.evidence.root),
            "config": str(self.config),
            "python": str(Path(sys.executable).resolve()),
            "mcp_server": str(standalone.FOLDER / "mcp_server.py"),
        }

    def fill(self, value: T) -> T:
        """A copy of a JSON value, with each known @name@ replaced."""
        text = re.sub(r"@(\w+)@", lambda name: json.dumps(self.names.get(name[1], name[0]))[1:-1], json.dumps(value))
        filled: T = json.loads(text)
        return filled

    def write(self, path: Path, content: str | dict[str, Any]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding="utf-8")

    def spawn(self, argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        with self.evidence.stderr_log.open("ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options}
            return subprocess.Popen(argv, cwd=self.evidence.project, env=self.env, start_new_session=True, **options)

    def run_command(self, turn: Turn) -> None:
        if turn.command is not None:
            self._run([self.cli, *self.fill(turn.command)], f"the CLI's `{turn.command[0]}` command")
        elif turn.shell is not None:
            self._run(["/bin/sh", "-ec", self.fill(turn.shell)], "a shell turn")

    def _run(self, argv: Sequence[str], what: str) -> None:
        if code := self.spawn(argv).wait():
            raise ProbeError(f"{what} exited with status {code}")

    def wait_for_sign(self, turn: Turn, tick: Callable[[], object] = lambda: time.sleep(POLL)) -> bool:
        """Waits for the turn's `until`, for as long as its patience lasts, and says whether it came."""
        deadline = time.monotonic() + turn.patience
        while turn.until is not None and not self.evidence.shows(turn.until):
            if time.monotonic() > deadline:
                return False
            tick()
        return True
