"""The dump hook: `dump_hook.py FOLDER EVENT all|ids` appends the payload on stdin to FOLDER/EVENT.jsonl.

It prints nothing and exits 0, so the CLI goes on as if it were not there. `ids` keeps only ids and enum fields.
"""

import fcntl
import json
import os
import re
import sys

IDS = ("hook_event_name", "session_id", "tool_use_id", "prompt_id", "turn_id", "agent_id", "tool_name")
FLAGS = ("stop_hook_active", "is_interrupt")
# A key that is an enum on one event can be free text on another, so each is listed with its events.
ENUMS = {
    "permission_mode": None,
    "source": ("SessionStart", "ConfigChange"),
    "trigger": ("Setup", "PreCompact", "PostCompact"),
    "reason": ("SessionEnd",),
    "error": ("StopFailure",),
    "notification_type": ("Notification",),
    "load_reason": ("InstructionsLoaded",),
}


def reduced(payload: dict[str, object], event: str) -> dict[str, object]:
    def fits(key: str, pattern: str) -> bool:
        value = payload.get(key)
        return isinstance(value, str) and re.fullmatch(pattern, value) is not None

    keys = [key for key in IDS if fits(key, r"[\w.:@|-]{1,200}")]
    keys += [key for key in FLAGS if isinstance(payload.get(key), bool)]
    keys += [key for key, events in ENUMS.items() if event in (events or [event]) and fits(key, r"[A-Za-z_]{1,40}")]
    return {"hook_event_name": event} | {key: payload[key] for key in keys}


def line(raw: bytes, event: str, keep: str) -> bytes:
    try:
        payload = json.loads(raw.decode(errors="replace"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        payload = {"hook_event_name": event}  # it fired, and that much is worth keeping
    return json.dumps(payload if keep == "all" else reduced(payload, event), separators=(",", ":")).encode() + b"\n"


def main(folder: str, event: str, keep: str) -> None:
    data = line(sys.stdin.buffer.read(), event, keep)
    os.umask(0o077)
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, event + ".jsonl"), "ab+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        os.fchmod(file.fileno(), 0o600)
        size = os.fstat(file.fileno()).st_size
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"  # a firing that was killed mid-write
        file.write(b"\n" + data if torn else data)


if __name__ == "__main__":
    main(*sys.argv[1:])
