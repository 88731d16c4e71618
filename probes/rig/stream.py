"""A headless CLI process and the JSON lines that it prints."""

import contextlib
import json
import queue
import signal
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from probes.evidence import parse_object
from probes.rig.stage import POLL, Stage
from probes.scenario import Interrupt

Message = dict[str, Any]


class Stream:
    def __init__(self, stage: Stage, argv: Sequence[str], *, piped: bool) -> None:
        self._stage = stage
        self._process = stage.spawn(
            argv, stdout=subprocess.PIPE, stdin=subprocess.PIPE if piped else subprocess.DEVNULL
        )
        self._messages: queue.Queue[Message | None] = queue.Queue()
        self.ended = False
        threading.Thread(target=self._pump, daemon=True).start()

    def send(self, message: Message) -> None:
        if self._process.stdin and not self._process.stdin.closed:
            with contextlib.suppress(BrokenPipeError):  # the reader will find that the process has ended
                self._process.stdin.write(json.dumps(message).encode() + b"\n")
                self._process.stdin.flush()

    def receive(self) -> Message:
        """The next message, or an empty one after a short wait."""
        try:
            message = self._messages.get(timeout=POLL)
        except queue.Empty:
            return {}
        self.ended = message is None
        return message or {}

    def interrupt(self, interrupt: Interrupt) -> None:
        self._process.send_signal(signal.Signals[interrupt.by])

    def close(self) -> int:
        """Closes the input, and waits for the exit status."""
        if self._process.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.close()
        while not self.ended:
            self.receive()
        return self._process.wait()

    def _pump(self) -> None:
        assert self._process.stdout
        with self._stage.evidence.output_log.open("ab", buffering=0) as log, self._process.stdout as lines:
            for line in lines:
                message = parse_object(line) or {}
                if not str(message.get("subtype")).startswith("hook_"):  # an echo of a hook's output is not its effect
                    log.write(line)
                self._messages.put(message)
        self._messages.put(None)
