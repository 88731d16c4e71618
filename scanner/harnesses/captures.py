"""Turn a hook payload, as any dump hook saves it, into a capture."""

import os
from typing import Any

from scanner.harnesses.parser import Parser, time_of
from scanner.reading.decoding import Record, load
from scanner.rows import Capture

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


def read_capture(parser: Parser, record: Record, path: str, line: int) -> Capture | None:
    """`parser` lends its digests. Without hook_event_name, the file's name is the event."""
    payload = payload_in(record)
    if payload is None:
        return None
    event, transcript, tool = (payload.get(key) for key in ("hook_event_name", "transcript_path", "tool_name"))
    if isinstance(transcript, str):
        codex = "rollout-" in transcript.replace("\\", "/").rpartition("/")[2]
    else:
        codex = "transcript_path" in payload or ("turn_id" in payload and "prompt_id" not in payload)
    return Capture(
        harness="codex" if codex else "claude-code",
        session=parser.identify(payload.get("session_id")),
        agent=parser.identify(payload.get("agent_id")),
        turn=parser.identify(payload.get("prompt_id") or payload.get("turn_id")),
        call=parser.identify(payload.get("tool_use_id")),
        time=time_of(record.get("timestamp")),
        raw_event=event if isinstance(event, str) else os.path.basename(path).partition(".")[0],
        raw_keys=tuple(payload),
        tool=tool if isinstance(tool, str) else "",
        path=path,
        line=line,
    )
