"""The scripted model's memory: which step comes next."""

import secrets
from collections import deque
from collections.abc import Iterable

from probes.evidence import Evidence
from probes.scenario import Review, Step

CHILD_MARKER = "PROBE-CHILD"
_LAST_WORD = Step(say="Done.")


class Script:
    def __init__(self, child: Iterable[Step], evidence: Evidence) -> None:
        self._queues: dict[str, deque[Step]] = {"main": deque(), "child": deque(child)}
        self._evidence = evidence
        self._dropped = 0
        self.review: Review = "allow"  # how a reviewer is to judge the latest call
        self.held_back = False

    @property
    def unplayed(self) -> int:
        return self._dropped + sum(map(len, self._queues.values()))

    def begin(self, steps: Iterable[Step]) -> None:
        """Starts a turn. Steps of the last turn that a hook cut short do not spill into this one."""
        self._dropped += len(self._queues["main"])
        self._queues["main"] = deque(steps)

    def next(self, thread: str, results: Iterable[str]) -> Step:
        """The next step of the main agent or of its child, given the tool results so far."""
        queue = self._queues[thread]
        step = queue.popleft() if queue else _LAST_WORD
        if step.canary:
            intercepted = any(step.canary.intercepted in result for result in results)
            if not intercepted or (self._evidence.project / step.canary.escaped).exists():
                self.held_back = True
                queue.clear()
                return _LAST_WORD
            self._evidence.released.touch()
        if step.calls:
            self.review = step.calls[-1].review
        return step


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"
