"""Decide how a call ended, from its output. Codex has no field for it: errors and denials are prose."""

import re

from msgspec import Raw

from scanner.harnesses.wording import Match, Wordings
from scanner.reading.decoding import load, text_of
from scanner.schema.facts import Verdict

# These match the JSON text, so that the output of a command that ran is never decoded.
_HEADER = re.compile(
    rb'"(?:(?:Chunk ID|Command): .{0,8000}?\\n)?Wall time: [^\\]*+\\nProcess (?:exited with code (-?[0-9]+)|running)'
    rb'|"Exit code: (-?[0-9]+)\\n'
)
_METADATA = re.compile(rb'\\"metadata\\": ?\{\\"exit_code\\": ?(-?[0-9]+)[^{}]*\}\}"\Z')

OK = Verdict("ok")
EXIT_CODE = Verdict("error", wording="exit-code")


def judge(output: Raw, wording: dict[str, Wordings]) -> tuple[Verdict, str | None, str]:
    """The verdict, the rule that the output names, and the reason."""
    view = memoryview(output)
    if header := _HEADER.match(view):
        return OK if (header[1] or header[2] or b"0") == b"0" else EXIT_CODE, None, ""
    if bytes(view[:3]) == b'"{\\':
        metadata = _METADATA.search(view[-160:])
        return EXIT_CODE if metadata and metadata[1] != b"0" else OK, None, ""

    texts = _texts(output)
    match = wording["result"].match(texts[0]) if texts else None
    if not match:
        return OK, None, ""
    text = texts[0]
    if match.wording.name == "script-failed" and (error := wording["script"].match(texts[-1])):
        text = error.rest
        match = wording["result"].match(text) or match
    match = _innermost(match, wording)
    found = match.wording
    if found.cause:
        reason = match.rest if found.cause == "hook" or found.name == "rejected" else text
        return (
            Verdict("denied", found.cause, "wording", found.name, event=found.event),
            match.slots.get("command"),
            reason,
        )
    return Verdict(found.status or "error", wording=found.name), None, text


def _innermost(match: Match, wording: dict[str, Wordings]) -> Match:
    while match.wording.then and (inner := wording[match.wording.then].match(match.rest)):
        match = inner
    return match


def _texts(output: Raw) -> list[str]:
    if bytes(memoryview(output)[:1]) != b"{":
        return text_of(output)
    content = load(output)  # the oldest rollouts wrap a failure as {content, success}
    content = content.get("content") if isinstance(content, dict) else None
    return [content] if isinstance(content, str) else []
