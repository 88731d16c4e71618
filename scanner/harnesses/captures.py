"""Turn a hook payload, as any dump hook saves it, into a capture."""

import os
from typing import Any

from scanner.grammars import EARLIEST, LATEST
from scanner.harnesses.registry import REGISTRY
from scanner.reading.decoding import Record, load
from scanner.schema.packing import Digest, name_of, seconds_of
from scanner.schema.parts import Capture

# Keys under which dump hooks commonly wrap the payload, to add a time of their own.
_WRAPPERS = ("payload", "input", "stdin", "data", "event")


def is_payload(record: Record) -> bool:
    """A transcript's records have a `type`, and the lines of Codex's prompt history a `ts`."""
    return "hook_event_name" in record or ("session_id" in record and "type" not in record and "ts" not in record)


def payload_in(record: Record) -> dict[str, Any] | None:
    """The payload, whether the record is one or wraps one."""
    if is_payload(record):
        return {key: load(value) for key, value in record.items()}
    for wrapped in (load(record[key]) for key in _WRAPPERS if key in record):
        # A rollout's records have a `payload` with a session id too.
        if isinstance(wrapped, dict) and ("hook_event_name" in wrapped if "type" in record else is_payload(wrapped)):
            return wrapped
    return None


def read_capture(digest: Digest, record: Record, path: str, line: int) -> Capture | None:
    """Without hook_event_name, the file's name is the event."""
    payload = payload_in(record)
    if payload is None:
        return None

    def hashed(*keys: str) -> int | None:
        return next((digest(name.encode()) for key in keys if (name := name_of(payload.get(key)))), None)

    event = payload.get("hook_event_name")
    return Capture(
        harness=max(REGISTRY, key=lambda name: REGISTRY[name].claims_payload(payload)),
        session=hashed("session_id"),
        agent=hashed("agent_id"),
        turn=hashed("prompt_id", "turn_id"),
        call=hashed("tool_use_id"),
        time=_seconds(load(record["timestamp"])) if "timestamp" in record else None,
        raw_event=event if isinstance(event, str) else os.path.basename(path).partition(".")[0],
        raw_keys=tuple(payload),
        tool=name_of(payload.get("tool_name")) or "",
        path=path,
        line=line,
    )


def _seconds(time: object) -> float | None:
    """Dump hooks write a date, or a number of seconds or of their thousandths, millionths or billionths."""
    try:
        guesses = [float(time) / 1000**power for power in range(4)]  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return seconds_of(time)
    return next((seconds for seconds in guesses if EARLIEST <= seconds * 1000 < LATEST), None)
