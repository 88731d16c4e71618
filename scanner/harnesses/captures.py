"""Turn a hook payload, as any dump hook saves it, into a capture."""

import os

from scanner.harnesses.parser import Parser, time_of
from scanner.reading.decoding import Record, load
from scanner.rows import Capture

# Keys under which dump hooks commonly wrap the payload, to add a time of their own.
_WRAPPERS = ("payload", "input", "stdin", "data", "event")


def is_payload(record: Record) -> bool:
    """A transcript's records have a `type`, and the lines of Codex's prompt history a `ts`."""
    return "hook_event_name" in record or ("session_id" in record and "type" not in record and "ts" not in record)


def read_capture(parser: Parser, record: Record, path: str, line: int) -> Capture | None:
    """`parser` lends its digests. Without hook_event_name, the file's name is the event."""
    if is_payload(record):
        payload = {key: load(value) if len(value) < 4096 else None for key, value in record.items()}
    else:
        wrapped = (load(record[key]) for key in _WRAPPERS if key in record)
        wrapped = (
            value
            for value in wrapped
            if "type" not in record or (isinstance(value, dict) and "hook_event_name" in value)
        )
        payload = next((value for value in wrapped if isinstance(value, dict) and is_payload(value)), {})
        if not payload:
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
