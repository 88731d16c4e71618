"""Runs a command hook on a payload, as the CLI would."""

import contextlib
import json
import os
import re
import signal
import subprocess
import threading

from scanner.policy.dialect import Dialect
from scanner.policy.history import PastCall
from scanner.policy.model import Hook, Policy
from scanner.policy.replies import Reply, Ruling

_DEFAULT_TIMEOUT = 600
_NOT_STARTED = 127


class Runner:
    """Safe to use from several threads. Closing it ends the hooks that are still running."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                _kill(process)

    def ruling(self, hook: Hook, past: PastCall, policy: Policy, dialect: Dialect) -> Ruling:
        own = dialect.variables(hook.source, policy.project)
        command = hook.handler["command"]
        if "args" in hook.handler:  # the form that needs no shell
            words = (command, *hook.handler["args"])
            argv = [re.sub(r"\$\{(\w+)\}", lambda name: own.get(name[1], name[0]), word) for word in words]
        else:
            argv = [*dialect.shell(), command]
        payload = json.dumps(dialect.payload(past), separators=(",", ":"), ensure_ascii=False)
        limit = hook.handler.get("timeout") or _DEFAULT_TIMEOUT
        data = f"{payload}\n".encode(errors="backslashreplace")
        reply = self._run(argv, data, str(policy.project), os.environ | policy.env | own, limit)
        ruling = dialect.ruling(reply) if reply else Ruling("failed", f"no answer within {limit:g} s")
        if (ruling.verdict == "failed" or ruling.despite_failure) and hook.fails_closed:
            return Ruling("blocked", f"it failed, and fails closed: {ruling.reason}")
        return ruling

    def _run(self, argv: list[str], data: bytes, folder: str, env: dict[str, str], limit: float) -> Reply | None:
        """None if it was cut off."""
        pipe = subprocess.PIPE
        with self._lock:
            if self._closed:
                return None
            try:
                process = subprocess.Popen(
                    argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=env, start_new_session=True
                )
            except (OSError, ValueError) as error:
                return Reply(_NOT_STARTED, "", getattr(error, "strerror", None) or str(error))
            self._running.add(process)
        with process:
            try:
                stdout, stderr = process.communicate(data, limit)
            except subprocess.TimeoutExpired:
                _kill(process)
                return None
            finally:
                with self._lock:
                    self._running.remove(process)
        return Reply(process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace"))


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
