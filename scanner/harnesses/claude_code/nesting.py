"""Work that lies inside another record, and would be lost with the file that it was copied from."""

from collections.abc import Iterator

from msgspec import Raw

from scanner.harnesses.claude_code.messages import OBJECT
from scanner.reading.decoding import Record
from scanner.schema.columns import NOTHING

_INHERITED = ("sessionId", "version", "cwd", "gitBranch", "timestamp")
_TRUE, _AGENT_PROGRESS = Raw(b"true"), Raw(b'"agent_progress"')


def subagent_records(progress: Record, data: Record) -> Iterator[Record]:
    """The records in an `agent_progress`, each as it stands in the subagent's own file."""
    # Before subagents had ids, the call that started one stands for it.
    agent = data.get("agentId") or progress.get("parentToolUseID", NOTHING)
    envelope = {key: progress[key] for key in _INHERITED if key in progress} | {"agentId": agent, "isSidechain": _TRUE}
    record = OBJECT.decode(data.get("message", NOTHING))
    inner = OBJECT.decode(record["data"]) if "data" in record else {}
    if inner.get("type") == _AGENT_PROGRESS:  # of a subagent's own subagent
        yield from subagent_records(envelope | record, inner)
    elif "type" in record:
        yield envelope | {"uuid": NOTHING} | record
