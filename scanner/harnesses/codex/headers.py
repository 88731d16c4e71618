"""Read a rollout's header: whose thread it is, and where it came from."""

from collections.abc import Container

from scanner.reading.decoding import Record, load
from scanner.schema.columns import MAX_COUNT, NOTHING
from scanner.schema.packing import name_of
from scanner.schema.rows import OwnerRow


def is_header(keys: Container[object]) -> bool:
    """The first line of a rollout of the oldest generation."""
    return "type" not in keys and "instructions" in keys and "id" in keys and "timestamp" in keys


def owner_in(index: int, payload: Record) -> OwnerRow:
    thread = name_of(payload.get("id"))
    source = load(payload.get("source", NOTHING))
    helper = source.get("subagent") if isinstance(source, dict) else None
    spawn = helper.get("thread_spawn") if isinstance(helper, dict) else None
    spawner = name_of(payload.get("parent_thread_id")) or name_of(
        isinstance(spawn, dict) and spawn.get("parent_thread_id")
    )
    parent = name_of(payload.get("forked_from_id")) or spawner
    # `source` is a string for a session that a person or a program started, and an object otherwise.
    subagent = bool(spawner) or (isinstance(source, dict) and "custom" not in source)
    start, git = (load(payload.get(key, NOTHING)) for key in ("subagent_history_start_ordinal", "git"))
    return OwnerRow(
        index,
        session=(name_of(payload.get("session_id")) or parent) if subagent else thread,
        agent=thread if subagent else None,
        subagent=subagent,
        parent=parent,
        own_from=start if type(start) is int and 0 < start <= MAX_COUNT else None,
        replays=bool(name_of(payload.get("forked_from_id"))) and payload.get("history_base", NOTHING) == NOTHING,
        cwd=name_of(payload.get("cwd")),
        branch=name_of(git.get("branch")) if isinstance(git, dict) else None,
    )
