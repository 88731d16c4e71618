"""Decide how a call ended, from its output. Codex has no field for it: errors and denials are prose.

So a success needs the shape of one. An output that fits no shape is unrecognized.
"""

import re

from msgspec import Raw

from scanner.harnesses.wording import Match, Wordings, innermost
from scanner.reading.decoding import load, text_of
from scanner.schema.facts import Verdict

# These match the JSON text, so that the output of a command that ran is never decoded. The lines before
# `Wall time` differ between releases; no refusal begins with a label of one word.
_HEADER = re.compile(
    rb'"(?:(?:Chunk ID|[A-Za-z]+): .{0,8000}?\\n)?Wall time: [^\\]*+\\nProcess (?:exited with code (-?[0-9]+)|running)'
    rb'|"Exit code: (-?[0-9]+)\\n'
)
_METADATA = re.compile(rb'\\"metadata\\": ?\{\\"exit_code\\": ?(-?[0-9]+)[^{}]*\}\}"\Z')
# A tool that fails answers in prose, so a JSON object, an image and the empty text are successes.
_JSON_OBJECT = re.compile(rb'"\{(?:\\|\}")')
_NOTHING_OR_IMAGE = re.compile(rb'""|\[\s*\{\s*"type":\s*"input_image"')
# The wordings after which a hook or a person gives the reason.
_LEADS = ("hook-blocked", "rejected", "stdin-rejected")

OK = Verdict("ok")
UNRECOGNIZED = Verdict("unrecognized")
EXIT_CODE = Verdict("error", wording="exit-code")


def judge(output: Raw, wording: dict[str, Wordings]) -> tuple[Verdict, str | None, str]:
    """The verdict, the rule that the output names, and the reason."""
    view = memoryview(output)
    if header := _HEADER.match(view):
        return OK if (header[1] or header[2] or b"0") == b"0" else EXIT_CODE, None, ""
    if _JSON_OBJECT.match(view):
        metadata = _METADATA.search(view[-160:])
        return EXIT_CODE if metadata and metadata[1] != b"0" else OK, None, ""
    if _NOTHING_OR_IMAGE.match(view):
        return OK, None, ""

    texts, unworded = _texts(output)
    match, text = _match(texts, wording)
    if not match:
        return unworded, None, ""
    found = match.wording
    if found.cause:
        verdict = Verdict(
            "denied", found.cause, "wording", found.name, event=found.event, failed_closed=found.failed_closed
        )
        return verdict, match.slots.get("command"), match.rest if found.name in _LEADS else match.text
    if found.status == "ok":
        return OK, None, ""
    return Verdict(found.status or "error", wording=found.name), None, text


def _match(texts: list[str], wording: dict[str, Wordings]) -> tuple[Match | None, str]:
    """The wording that decides, and the text in which it stands."""
    match = wording["result"].match(texts[0]) if texts else None
    if not match:
        return None, ""
    if match.wording.name == "mcp-header" and texts[1:] and (refusal := wording["mcp"].match(texts[1])):
        return refusal, texts[1]
    if match.wording.name == "script-failed" and (error := wording["script"].match(texts[-1])):
        thrown = innermost(error, wording)
        return match if thrown is error or thrown.wording.status == "ok" else thrown, error.rest
    return innermost(match, wording), texts[0]


def _texts(output: Raw) -> tuple[list[str], Verdict]:
    """The parts of an output, and its verdict if no wording fits."""
    if bytes(memoryview(output)[:1]) != b"{":
        return text_of(output), UNRECOGNIZED
    match load(output):  # the oldest rollouts wrap an output as {content, success}
        case {"success": True}:
            return [], OK
        case {"content": str(content), **rest}:
            return [content], Verdict("error") if rest.get("success") is False else UNRECOGNIZED
    return [], UNRECOGNIZED
