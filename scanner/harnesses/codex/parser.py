"""Turn the records of a Codex rollout into rows.

Records have no id. The `key` of a row is the id of the call, turn or thread that the record names, if any;
`correlate` finds the copies from those.
"""

import functools
from collections.abc import Callable, Container
from typing import Any

from msgspec import UNSET, Raw, Struct
from msgspec.structs import astuple

from scanner.grammars import ABSENT, NO_NUMBER, version_number
from scanner.harnesses.codex import outputs
from scanner.harnesses.codex.payloads import (
    BLOCKS,
    COUNT,
    OBJECT,
    PASSTHROUGH,
    STRING,
    TOKEN_INFO,
    TOKENS,
    Block,
    Tokens,
)
from scanner.harnesses.parser import MAX_COUNT, NOTHING, Parser, Settings, text_of, time_of
from scanner.harnesses.shapes import Outline, Outliner
from scanner.reading.decoding import Record, load
from scanner.rows import CALLS, ITEMS, ORDINALS, RECORDS, RESULTS, THREADS, TURNS, USAGE, Role, Trace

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


def _role(known: dict[str, Any]) -> Role:
    return _ROLES.get(str(known.get("type")), "")


def _string(payload: Record, key: str) -> str:
    raw = payload.get(key)
    return "" if raw is None or raw == NOTHING else STRING.decode(raw)


class _Kind(Struct, frozen=True, eq=False):
    """What is worked out once for all records, or all payloads, with one outline."""

    shape: int
    found: tuple[tuple[str, object], ...]
    declined: bool
    has_subtype: bool  # of a record: its payload's type says what it is
    read: "Callable[[Record, _Kind], tuple[int, int]] | None"  # returns the body's shape and the row's key
    is_tool: bool = False  # of an item


_NO_BODY = _Kind(0, (), False, False, None)


class CodexParser(Parser):
    harness = "codex"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._head = Outliner(self.facts, "", self._plan, skip=("payload",), role=_role).outline
        self._payload = Outliner(self.facts, "payload.", self._plan, skip=("item",), role=_role).outline
        self._inner_item = Outliner(self.facts, "payload.item.", self._plan).outline
        self._extended = functools.lru_cache(4096)(self._extend)
        self._version = NO_NUMBER

    def recognises(self, record: Record) -> bool:
        kind = _string(record, "type")
        if "payload" in record:
            return "timestamp" in record and kind in self.words.fields["type"]
        if "type" not in record:
            return "record_type" in record or _is_header(record)
        return kind in _CALLS | _OUTPUTS and "call_id" in record

    def add(self, line: int, record: Record) -> None:
        head = self._head(record)
        if "payload" in record:
            payload = OBJECT.decode(record["payload"])
            body = self._payload(payload)
        else:  # the oldest generation has no envelope
            payload, body = record, _NO_BODY
        read = body.read if head.has_subtype else head.read
        shape, key = read(payload, body) if read else (body.shape, 0)
        if head.has_subtype and ("type" not in payload or body is _NO_BODY):
            shape = self._extended(body, "", None, ("subtype", UNSET))
        if "ordinal" in record:
            self.rows["ordinals"] += ORDINALS.pack(self.index, COUNT.decode(record["ordinal"]))
        self.rows["records"] += RECORDS.pack(
            line, self._version, head.shape, shape, time_of(record.get("timestamp")), key
        )
        self._version = NO_NUMBER
        self.index += 1

    def _plan(self, outline: Outline) -> _Kind:
        readers = {
            "session_meta": self._session,
            "task_started": self._turn,
            "turn_started": self._turn,
            "thread_settings_applied": self._settings,
            "message": self._message,
            "item_completed": self._completed,
            "token_count": self._running_total,
            "token_usage_record": self._response,
            **dict.fromkeys(_CALLS, self._call),
            **dict.fromkeys(_OUTPUTS, self._output),
            **dict.fromkeys(_TOOL_ENDS, self._tool_end),
        }
        kind = str(outline.known.get("type"))
        keys = {key for field, key in outline.found if field == "key"}
        read = self._session if _is_header(keys) else readers.get(kind)
        declined = outline.known.get("status") == "declined"
        return _Kind(outline.shape, outline.found, declined, kind in _WITH_SUBTYPE, read, kind in _TOOL_ITEMS)

    def _extend(self, body: _Kind, role: Role, item: _Kind | None, *found: tuple[str, object]) -> int:
        """The shape of a payload together with what was found deeper in it."""
        return self.facts.number(self.facts.shape([*body.found, *(item.found if item else ()), *found], role))

    def _id_and_key(self, raw: Raw | None) -> tuple[int, int]:
        digest = self.id_of(raw)
        return digest, digest if raw is not None and len(raw) >= _UNIQUE_LENGTH + len('""') else 0

    def _session(self, payload: Record, body: _Kind) -> tuple[int, int]:
        thread = self.id_of(payload.get("id"))
        source = load(payload.get("source", NOTHING))
        helper = source.get("subagent") if isinstance(source, dict) else None
        spawn = helper.get("thread_spawn") if isinstance(helper, dict) else None
        spawner = self.id_of(payload.get("parent_thread_id")) or self.identify(
            isinstance(spawn, dict) and spawn.get("parent_thread_id")
        )
        parent = self.id_of(payload.get("forked_from_id")) or spawner
        # `source` is a string for a session that a person or a program started, and an object otherwise.
        side = bool(spawner) or (isinstance(source, dict) and "custom" not in source)
        session = (self.id_of(payload.get("session_id")) or parent) if side else thread
        start = load(payload.get("subagent_history_start_ordinal", NOTHING))
        replay = start if type(start) is int and 0 < start <= MAX_COUNT else 0
        cwd = self.note(_string(payload, "cwd"))
        self.rows["threads"] += THREADS.pack(self.index, session, thread if side else 0, side, parent, replay, cwd)
        if "cli_version" in payload:
            self._version = version_number(load(payload["cli_version"]))
        return body.shape or self._extended(body, "session", None), thread

    def _turn(self, payload: Record, body: _Kind) -> tuple[int, int]:
        turn, key = self._id_and_key(payload.get("turn_id"))
        self.rows["turns"] += TURNS.pack(self.index, turn, 0)
        return body.shape, key

    def _settings(self, payload: Record, body: _Kind) -> tuple[int, int]:
        return body.shape, self._id_and_key(payload.get("thread_id"))[1]

    def _running_total(self, payload: Record, body: _Kind) -> tuple[int, int]:
        info = TOKEN_INFO.decode(payload.get("info", NOTHING))
        if info and info.last_token_usage:
            self._usage(self.digest(info.total_token_usage), info.last_token_usage, True)
        return body.shape, 0

    def _response(self, payload: Record, body: _Kind) -> tuple[int, int]:
        self._usage(self.id_of(payload.get("response_id")), TOKENS.decode(payload.get("usage", NOTHING)), False)
        return body.shape, 0

    def _usage(self, response: int, tokens: Tokens, running: bool) -> None:
        self.rows["usage"] += USAGE.pack(self.index, response, *astuple(tokens), running)

    def _call(self, payload: Record, body: _Kind) -> tuple[int, int]:
        call, key = self._id_and_key(payload.get("call_id") or payload.get("id"))
        name = _string(payload, "name") or (_string(payload, "type") == "local_shell_call" and "local_shell")
        if "namespace" in payload and (namespace := _string(payload, "namespace")).startswith("mcp__"):
            name = f"{namespace}__{name}"
        text = 0
        if self.settings.text:
            given = payload.get("arguments") or payload.get("input") or payload.get("action", NOTHING)
            text = self.quote("".join(text_of(given)) or given)
        self.rows["calls"] += CALLS.pack(self.index, call, *self.tool(name or UNSET), 0, text)
        return body.shape, key

    def _output(self, payload: Record, body: _Kind) -> tuple[int, int]:
        (call, key), output = self._id_and_key(payload.get("call_id")), payload.get("output", NOTHING)
        verdict, rule, reason = outputs.judge(output, self.wording)
        source = text = 0
        if self.settings.names:
            source = self.note(rule)
            text = self.note(reason.removesuffix('\\")" }')) or self.quote("\n".join(text_of(output)))
        fact = self.ok if verdict is outputs.OK else self.facts.number(verdict)
        self.rows["results"] += RESULTS.pack(self.index, call, fact, source, text)
        return body.shape, key

    def _tool_end(self, payload: Record, body: _Kind) -> tuple[int, int]:
        call, key = self._id_and_key(payload.get("call_id"))
        self.rows["items"] += ITEMS.pack(self.index, call, body.declined)
        return body.shape, key

    def _completed(self, payload: Record, body: _Kind) -> tuple[int, int]:
        item = OBJECT.decode(payload.get("item", NOTHING))
        kind = self._inner_item(item)
        if kind.is_tool:
            self.rows["items"] += ITEMS.pack(self.index, self.id_of(item.get("id")), kind.declined)
        return self._extended(body, "item" if kind.is_tool else "", kind), 0

    def _message(self, payload: Record, body: _Kind) -> tuple[int, int]:
        blocks = BLOCKS.decode(payload["content"]) if "content" in payload else []
        passthrough = payload.get("internal_chat_message_metadata_passthrough")
        kinds = PASSTHROUGH.decode(passthrough).content_item_kinds if passthrough else []
        speaker = _string(payload, "role")
        role: Role = "reply" if speaker == "assistant" else ""
        if "hooks.additional_context" in kinds:
            self.trace(Trace("message", ABSENT, "context"))
        elif speaker == "user" and self._is_prompt(blocks, kinds):
            role = "prompt"
        found = [("content_block", block.type) for block in blocks] + [("content_kind", kind) for kind in kinds]
        return self._extended(body, role, None, *found), 0

    def _is_prompt(self, blocks: list[Block], kinds: list[str]) -> bool:
        """A user message is a prompt, a Stop hook's feedback, or context that Codex put in."""
        texts = [text for block in blocks for text in text_of(block.text)]
        typed = any(kind.startswith("user.") for kind in kinds)
        matches = [] if typed else [match for text in texts if (match := self.wording["user"].match(text))]
        for match in matches:
            if match.wording.event and match.wording.outcome:
                reason = _unescaped(match.rest.removesuffix("</hook_prompt>"))
                trace = Trace("message", match.wording.event, match.wording.outcome, run=True)
                self.trace(trace, command=_unescaped(match.slots["command"]), text=reason)
        if matches or (kinds and not typed and "unknown" not in kinds):
            return False
        self.rows["turns"] += TURNS.pack(self.index, 0, self.quote("\n".join(texts)))
        return True


def _is_header(keys: Container[object]) -> bool:
    """The first line of a rollout of the oldest generation."""
    return "type" not in keys and "instructions" in keys and "id" in keys and "timestamp" in keys


def _unescaped(xml: str) -> str:
    import html  # rarely needed, and slow to import in every worker

    return html.unescape(xml)
