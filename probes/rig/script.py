"""The scripted model's memory: which step comes next."""

import secrets
from collections import deque
from collections.abc import Iterable

from probes.evidence import Evidence
from probes.scenario import Canary, Review, Step

CHILD_MARKER = "PROBE-CHILD"
_LAST_WORD = Step(say="Done.")


class Script:
    def __init__(self, child: Iterable[Step], evidence: Evidence) -> None:
        self._queues: dict[str, deque[Step]] = {"main": deque(), "child": deque(child)}
        self._evidence = evidence
        self._dropped = 0
        self.review: Review = "allow"  # how a reviewer is to judge the latest call
        self.held_back = False
        self._canary_sent = self._canary_passed = False

    @property
    def unplayed(self) -> int:
        return self._dropped + sum(map(len, self._queues.values()))

    def new_process(self) -> None:
        self._canary_passed = False

    def begin(self, steps: Iterable[Step]) -> None:
        """Starts a turn. Steps of the last turn that a hook cut short do not spill into this one."""
        self._dropped += len(self._queues["main"])
        self._queues["main"] = deque(steps)
        self._canary_sent = False

    def next(self, thread: str, results: Iterable[str]) -> Step:
        """The next step of the main agent or of its child, given the tool results so far."""
        queue = self._queues[thread]
        step = queue.popleft() if queue else _LAST_WORD
        if (canary := step.canary) and not self._canary_passed:
            if not self._canary_sent:
                self._canary_sent = True
                queue.appendleft(step)
                step = Step(bash=canary.command)
            elif self._was_intercepted(canary, list(results)):
                self._canary_passed = True
            else:
                self.held_back = True
                queue.clear()
                return _LAST_WORD
        if step.calls:
            self.review = step.calls[-1].review
            if step.canary:
                self._evidence.released.touch()
            else:
                self._evidence.released.unlink(missing_ok=True)
        return step

    def _was_intercepted(self, canary: Canary, results: list[str]) -> bool:
        escaped = (self._evidence.project / canary.escaped).exists()
        return bool(results) and canary.intercepted in results[-1] and not escaped


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"
