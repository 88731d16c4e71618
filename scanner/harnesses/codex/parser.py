"""Turn the records of a Codex rollout into rows.

Records have no id. The `key` of a row is the id of the call, turn or thread that the record names, if any;
`correlate` finds the copies from those.
"""

import html
from typing import Any

from msgspec import UNSET, Raw, Struct

from scanner.grammars import ABSENT, NO_NUMBER, version_number
from scanner.harnesses.codex import outputs
from scanner.harnesses.parser import MAX_COUNT, NOTHING, Count, Parser, Settings, Word, text_of, time_of
from scanner.harnesses.shapes import Outline, Outliner
from scanner.reading.decoding import Record, Typed, load
from scanner.rows import Role, Trace

_ENVELOPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}
_WITH_SUBTYPE = ("response_item", "event_msg")
_CALLS = {"function_call", "custom_tool_call", "local_shell_call"}
_OUTPUTS = {"function_call_output", "custom_tool_call_output"}
_TOOL_ENDS = {"exec_command_end", "patch_apply_end", "mcp_tool_call_end"}
_TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall")
_ROLES: dict[str, Role] = {
    "session_meta": "session",
    "task_started": "turn",
    "turn_started": "turn",
    "task_complete": "end",
    "turn_complete": "end",
    "turn_aborted": "end",
    "compacted": "compaction",
    **dict.fromkeys(_CALLS, "reply"),
    **dict.fromkeys(_OUTPUTS, "result"),
    **dict.fromkeys(_TOOL_ENDS, "item"),
}
# Shorter ids, such as "1" or "call_0", recur in unrelated threads.
_UNIQUE_LENGTH = 16


class Tokens(Struct, gc=False, frozen=True):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    reasoning_output_tokens: Count = 0


class TokenInfo(Struct, gc=False):
    total_token_usage: Raw = NOTHING
    last_token_usage: Tokens | None = None


class Block(Struct, gc=False):
    type: Word = UNSET
    text: Raw = NOTHING


class Passthrough(Struct, gc=False):
    content_item_kinds: list[str] = []


_OBJECT = Typed(Record)
_STRING = Typed(str)
_COUNT: Typed[int] = Typed(Count)
_TOKENS = Typed(Tokens)
_TOKEN_INFO = Typed(TokenInfo)
_BLOCKS = Typed(list[Block])
_PASSTHROUGH = Typed(Passthrough)


def _role(known: dict[str, Any]) -> Role:
    return _ROLES.get(str(known.get("type")), "")


def _string(payload: Record, key: str) -> str:
    raw = payload.get(key)
    return "" if raw is None or raw == NOTHING else _STRING.decode(raw)


class CodexParser(Parser):
    harness = "codex"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._heads = Outliner(self.facts, "", skip=("payload",), role=_role)
        self._payloads = Outliner(self.facts, "payload.", skip=("item",), role=_role)
        self._items = Outliner(self.facts, "payload.item.")

    def recognises(self, record: Record) -> bool:
        kind = _string(record, "type")
        if "payload" in record:
            return "timestamp" in record and kind in _ENVELOPES
        if "type" not in record:
            return "record_type" in record or _is_header(record)
        return kind in _CALLS | _OUTPUTS and "call_id" in record

    def add(self, line: int, record: Record) -> None:
        head = self._heads.outline(record)
        kind = envelope = str(head.known.get("type"))
        payload, outline, body = record, head, 0  # the oldest generation has no envelope
        if "payload" in record:
            payload = _OBJECT.decode(record["payload"])
            outline = self._payloads.outline(payload)
            body = outline.shape
            if envelope in _WITH_SUBTYPE:
                kind = str(outline.known.get("type"))
        if envelope in _WITH_SUBTYPE and (outline is head or "type" not in outline.known):
            body = self._extend(None if outline is head else outline, (("subtype", UNSET),), "")
        inner = None if outline is head else outline

        key, version = 0, NO_NUMBER
        if kind == "token_count":
            info = _TOKEN_INFO.decode(payload["info"]) if payload.get("info", NOTHING) != NOTHING else None
            if info and info.last_token_usage:
                self._usage(self.digest(info.total_token_usage), info.last_token_usage, True)
        elif kind in _CALLS:
            key = self._call(payload, kind)
        elif kind in _OUTPUTS:
            key = self._output(payload)
        elif kind == "message":
            body = self._message(payload, inner)
        elif kind in _TOOL_ENDS:
            key = self._item(_string(payload, "call_id"), outline.known)
        elif kind == "item_completed":
            body = self._completed(payload, inner)
        elif kind == "token_usage_record":
            usage = _TOKENS.decode(payload.get("usage", NOTHING))
            self._usage(self.identify(_string(payload, "response_id")), usage, False)
        elif _ROLES.get(kind) == "turn":
            turn = _string(payload, "turn_id")
            self.rows["turns"].append((len(self.records), self.identify(turn), 0))
            key = self._key(turn)
        elif kind == "thread_settings_applied":
            key = self._key(_string(payload, "thread_id"))
        elif kind == "session_meta" or _is_header(record):
            key = self._session(payload)
            if "cli_version" in payload:
                version = version_number(load(payload["cli_version"]))
            if outline is head:
                body = self._extend(None, (), "session")

        if "ordinal" in record:
            self.rows["ordinals"].append((len(self.records), _COUNT.decode(record["ordinal"])))
        self.records.append((line, head.shape, body, version, time_of(record.get("timestamp")), key))

    def _key(self, name: str) -> int:
        return self.identify(name) if len(name) >= _UNIQUE_LENGTH else 0

    def _extend(self, outline: Outline | None, found: tuple[tuple[str, object], ...], role: Role) -> int:
        """The shape of a payload together with what was found deeper in it."""
        signature = (outline and outline.shape, found, role)
        shape: int | None = self.cache.get(signature)
        if shape is None:
            whole = self.facts.shape([*(outline.found if outline else ()), *found], role)
            shape = self.cache[signature] = self.facts.number(whole)
        return shape

    def _session(self, payload: Record) -> int:
        thread = self.identify(_string(payload, "id"))
        source = load(payload.get("source", NOTHING))
        helper = source.get("subagent") if isinstance(source, dict) else None
        spawn = helper.get("thread_spawn") if isinstance(helper, dict) else None
        spawner = self.identify(
            _string(payload, "parent_thread_id") or (isinstance(spawn, dict) and spawn.get("parent_thread_id"))
        )
        parent = self.identify(_string(payload, "forked_from_id")) or spawner
        # `source` is a string for a session that a person or a program started, and an object otherwise.
        side = bool(spawner) or (isinstance(source, dict) and "custom" not in source)
        session = (self.identify(_string(payload, "session_id")) or parent) if side else thread
        start = load(payload.get("subagent_history_start_ordinal", NOTHING))
        replay = start if type(start) is int and 0 < start <= MAX_COUNT else 0
        cwd = self.note(_string(payload, "cwd"))
        self.rows["threads"].append((len(self.records), session, thread if side else 0, side, parent, replay, cwd))
        return thread

    def _usage(self, response: int, tokens: Tokens, running: bool) -> None:
        self.rows["usage"].append(
            (
                len(self.records),
                response,
                tokens.input_tokens,
                tokens.output_tokens,
                tokens.cached_input_tokens,
                tokens.cache_write_input_tokens,
                tokens.reasoning_output_tokens,
                running,
            )
        )

    def _call(self, payload: Record, kind: str) -> int:
        call = _string(payload, "call_id") or _string(payload, "id")
        name = "local_shell" if kind == "local_shell_call" else _string(payload, "name")
        namespace = _string(payload, "namespace")
        if namespace.startswith("mcp__"):
            name = f"{namespace}__{name}"
        text = 0
        if self.settings.text:
            given = payload.get("arguments") or payload.get("input") or payload.get("action", NOTHING)
            text = self.quote("".join(text_of(given)) or given)
        row = (len(self.records), self.identify(call), self.tool(name or UNSET), self.identify(name), 0, text)
        self.rows["calls"].append(row)
        return self._key(call)

    def _output(self, payload: Record) -> int:
        call, output = _string(payload, "call_id"), payload.get("output", NOTHING)
        verdict, rule, reason = outputs.judge(output, self.wording)
        text = self.note(reason.removesuffix('\\")" }'))
        if not text and self.settings.text:
            text = self.quote("\n".join(text_of(output)))
        row = (len(self.records), self.identify(call), self.facts.number(verdict), self.note(rule), text)
        self.rows["results"].append(row)
        return self._key(call)

    def _item(self, call: str, known: dict[str, Any]) -> int:
        self.rows["items"].append((len(self.records), self.identify(call), known.get("status") == "declined"))
        return self._key(call)

    def _completed(self, payload: Record, outline: Outline | None) -> int:
        item = _OBJECT.decode(payload.get("item", NOTHING))
        inner = self._items.outline(item)
        is_tool = inner.known.get("type") in _TOOL_ITEMS
        if is_tool:
            self._item(_string(item, "id"), inner.known)
        found = tuple((field, value if isinstance(value, str | None) else 0.0) for field, value in inner.found)
        return self._extend(outline, found, "item" if is_tool else "")

    def _message(self, payload: Record, outline: Outline | None) -> int:
        blocks = _BLOCKS.decode(payload["content"]) if "content" in payload else []
        passthrough = payload.get("internal_chat_message_metadata_passthrough")
        kinds = _PASSTHROUGH.decode(passthrough).content_item_kinds if passthrough else []
        speaker = _string(payload, "role")
        role: Role = "reply" if speaker == "assistant" else ""
        if "hooks.additional_context" in kinds:
            self.trace(Trace("message", ABSENT, "context"))
        elif speaker == "user" and self._is_prompt(blocks, kinds):
            role = "prompt"
        found = (*(("content_block", block.type) for block in blocks), *(("content_kind", kind) for kind in kinds))
        return self._extend(outline, found, role)

    def _is_prompt(self, blocks: list[Block], kinds: list[str]) -> bool:
        """A user message is a prompt, a Stop hook's feedback, or context that Codex put in."""
        texts = [text for block in blocks for text in text_of(block.text)]
        typed = any(kind.startswith("user.") for kind in kinds)
        matches = [] if typed else [match for text in texts if (match := self.wording["user"].match(text))]
        for match in matches:
            if match.wording.event and match.wording.outcome:
                reason = html.unescape(match.rest.removesuffix("</hook_prompt>"))
                trace = Trace("message", match.wording.event, match.wording.outcome, run=True)
                self.trace(trace, command=html.unescape(match.slots["command"]), text=reason)
        if matches or (kinds and not typed and "unknown" not in kinds):
            return False
        self.rows["turns"].append((len(self.records), 0, self.quote("\n".join(texts))))
        return True


def _is_header(record: Record) -> bool:
    return "type" not in record and "instructions" in record and "id" in record and "timestamp" in record
