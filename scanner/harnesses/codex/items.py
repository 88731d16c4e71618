"""Codex's own notes that a command, a patch or an MCP call has ended. Inside a script they are all there is."""

from msgspec import Raw

from scanner.harnesses.codex import outputs
from scanner.harnesses.codex.payloads import OBJECT
from scanner.harnesses.parser import Parser
from scanner.reading.decoding import Record, load
from scanner.schema.columns import NOTHING
from scanner.schema.facts import Verdict
from scanner.schema.packing import name_of
from scanner.schema.rows import ItemRow

# The type of an event or of an item -> the tool, and the key that holds what it was given.
KINDS = {
    "exec_command_end": ("exec_command", "command"),
    "CommandExecution": ("exec_command", "command"),
    "patch_apply_end": ("apply_patch", "changes"),
    "FileChange": ("apply_patch", "changes"),
    "mcp_tool_call_end": (None, "arguments"),
    "McpToolCall": (None, "arguments"),
}
_OK, _ERROR, _UNKNOWN = Verdict("ok"), Verdict("error"), Verdict("unrecognized")
_DECLINED = Verdict("denied", "undetermined", "field")
_BY_STATUS = {"completed": _OK, "failed": _ERROR, "declined": _DECLINED}
_USERS_OWN = Raw(b'"user_shell"')


def read_item(parser: Parser, kind: str, status: object, item: Record, id: Raw | None) -> None:
    if item.get("source") == _USERS_OWN:  # a command that the person typed after `!`
        return
    name, key = KINDS[kind]
    verdict, text = _BY_STATUS.get(str(status), _UNKNOWN), item.get("aggregated_output") or item.get("stdout")
    if name is None:
        call = OBJECT.decode(item["invocation"]) if "invocation" in item else item
        name, given = f"mcp__{name_of(call.get('server'))}__{name_of(call.get('tool'))}", call.get(key)
        verdict, text = _mcp_end(parser, item, verdict)
    else:
        given = Raw(b'{"%b":%b}' % (key.encode(), item.get(key, NOTHING)))
        code, success = (load(item.get(field, NOTHING)) for field in ("exit_code", "success"))
        if verdict is not _DECLINED and (code is not None or success is not None):
            verdict = _OK if verdict is not _ERROR and not code and success is not False else _ERROR
    tool, declined = parser.tool(name), verdict is _DECLINED
    parser.items.append(
        ItemRow(parser.index, name_of(id), declined, parser.number(verdict), tool, name, given, text, item.get("cwd"))
    )


def _mcp_end(parser: Parser, item: Record, verdict: Verdict) -> tuple[Verdict, Raw | None]:
    result = OBJECT.decode(item.get("result", NOTHING))
    failure = result.get("Err") or OBJECT.decode(item.get("error", NOTHING)).get("message")
    if failure:
        judged = outputs.judge(failure, parser.wording)[0]
        return judged if judged.status == "denied" else _ERROR, failure
    answer = OBJECT.decode(result["Ok"]) if "Ok" in result else result
    if load(answer.get("isError", NOTHING)) is True:
        return _ERROR, answer.get("content")
    return _OK if "Ok" in result else verdict, answer.get("content")
