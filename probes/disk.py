"""What the scanner reads in a run's transcripts. Nothing else in this package interprets them."""

from dataclasses import dataclass
from typing import Any

import scanner
from probes.errors import ProbeError
from probes.evidence import Evidence


@dataclass(frozen=True)
class Disk:
    counts: dict[str, Any]

    @classmethod
    def read(cls, evidence: Evidence, harness: str) -> "Disk":
        if not any(evidence.tree.rglob("*.jsonl*")):
            return cls({})
        captures = evidence.captures if any(evidence.captures.iterdir()) else None
        try:
            document = scanner.scan([evidence.tree], captures=captures)
        except scanner.ScanError as error:  # not the same as finding nothing there
            raise ProbeError("the scanner could not read the transcripts of this run") from error
        return cls(document["harnesses"].get(harness, {}))

    def at(self, *path: str) -> Any:
        value: Any = self.counts
        for key in path:
            value = (value or {}).get(key)
        return value

    def outcomes(self, event: str) -> tuple[str, ...]:
        return tuple(sorted(outcome for outcome, count in (self.at("hooks", "by_event", event) or {}).items() if count))

    def traced(self, event: str) -> bool:
        return bool(self.at("captures", "by_event", event, "traced") or self.outcomes(event))
