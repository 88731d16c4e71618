"""Turn the records of a Claude Code transcript into rows."""

import functools
from collections.abc import Callable
from typing import Any

from msgspec import UNSET, Raw, Struct
from msgspec.structs import replace

from scanner.grammars import NO_NUMBER, version_number
from scanner.harnesses.claude_code import denials, hooks
from scanner.harnesses.claude_code.messages import OBJECT, REPLY, STRING, USER_MESSAGE, UserBlock
from scanner.harnesses.parser import NOTHING, Parser, Settings, text_of, time_of
from scanner.harnesses.shapes import Outline, Outliner
from scanner.reading.decoding import Record, load
from scanner.rows import CALLS, RECORDS, RESULTS, THREADS, TURNS, USAGE, Role

_FINAL = ("end_turn", "stop_sequence", "refusal")
# Records that carry no session id, and the key that each always has.
_SESSIONLESS = {"summary": "leafUuid", "file-history-snapshot": "snapshot", "file-history-delta": "snapshotMessageId"}


def _role(known: dict[str, Any]) -> Role:
    subtype = known.get("subtype")
    if subtype == "compact_boundary":
        return "compaction"
    return "end" if subtype in ("turn_duration", "stop_hook_summary") else ""


class _Head(Struct, frozen=True):
    """What is worked out once for all records with one top-level outline."""

    shape: int
    version: int
    side: bool
    known: dict[str, Any]
    read_body: Callable[[Record, dict[str, Any]], int] | None  # returns the body's shape


class ClaudeCodeParser(Parser):
    harness = "claude-code"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        wanted = ("type", "subtype", "version", "isSidechain", "isMeta", "isCompactSummary", *denials.KEYS)
        nested = ("attachment", "data", "message")
        self._head = Outliner(self.facts, "", self._plan_head, wanted, skip=nested, role=_role).outline
        self._attachments = Outliner(self.facts, "attachment.", self._plan_body).outline
        self._progress = Outliner(self.facts, "data.", self._plan_body).outline
        self._reply_shape = functools.lru_cache(4096)(self._fold_reply)
        self._user_shape = functools.lru_cache(4096)(self._fold_user)
        self._no_subtype = self.facts.number(self.facts.shape([("subtype", UNSET)]))

    def begin(self) -> None:
        super().begin()
        self._thread: tuple[object, ...] = ()  # as the last record spelled it
        self._owner: tuple[int, ...] = ()  # as the last row has it
        self._task_calls: set[int] = set()  # any other tool's output could merely quote a task hook's message

    def recognises(self, record: Record) -> bool:
        if "type" not in record:
            return False
        if "sessionId" in record and "uuid" in record and "parentUuid" in record:
            return True
        kind = STRING.decode(record["type"])
        if kind in _SESSIONLESS:
            return _SESSIONLESS[kind] in record
        if kind in ("user", "assistant") and "message" not in record:
            return False
        return "sessionId" in record and kind in self.words.fields["type"]

    def add(self, line: int, record: Record) -> None:
        head, get = self._head(record), record.get
        body = head.read_body(record, head.known) if head.read_body else 0
        key = self.id_of(get("uuid"))
        if key and (thread := (get("sessionId"), get("agentId"), head.side)) != self._thread:
            self._enter(record, *thread)
        self.rows["records"] += RECORDS.pack(line, head.version, head.shape, body, time_of(get("timestamp")), key)
        self.index += 1

    def _plan_head(self, head: Outline) -> _Head:
        readers = {
            "assistant": self._assistant,
            "user": self._user,
            "attachment": self._attachment,
            "progress": self._progress_event,
            "system": self._system,
        }
        known = head.known
        version = version_number(known["version"]) if "version" in known else NO_NUMBER
        return _Head(head.shape, version, known.get("isSidechain") is True, known, readers.get(str(known.get("type"))))

    def _plan_body(self, body: Outline) -> Outline:
        if "type" in body.known:
            return body
        return replace(body, shape=self.facts.number(self.facts.shape([*body.found, ("subtype", UNSET)])))

    def _enter(self, record: Record, session: Raw | None, agent: Raw | None, side: bool) -> None:
        """Note that the records from here on belong to another session or subagent."""
        if session is None:
            return
        name = self.id_of(agent)
        self._thread = () if side and not name else (session, agent, side)
        if side and not name and record.get("parentUuid") == NOTHING:
            name = self.id_of(record["uuid"])  # before subagents had ids, a sidechain's root stood for one
        cwd = self.note(load(record.get("cwd", NOTHING))) if self.settings.names else 0
        owner = (self.id_of(session), name, side or bool(name), 0, 0, cwd)
        if owner != self._owner:
            self._owner = owner
            self.rows["threads"] += THREADS.pack(self.index, *owner)

    def _assistant(self, record: Record, _: dict[str, Any]) -> int:
        message = REPLY.decode(record.get("message", NOTHING))
        response = self.identify(message.id)
        error = STRING.decode(record["error"]) if "error" in record else None
        outline: tuple[object, ...] = (error, message.model, message.stop_reason)
        if not isinstance(message.content, str):
            for block in message.content:
                outline += (block.type,)
                if block.type == "tool_use":
                    call, (tool, name) = self.identify(block.id), self.tool(block.name)
                    text = self.quote(block.input) if self.settings.text else 0
                    self.rows["calls"] += CALLS.pack(self.index, call, tool, name, response, text)
                    if block.name in hooks.TASK_TOOLS:
                        self._task_calls.add(call)
        if usage := message.usage:
            details = usage.output_tokens_details
            self.rows["usage"] += USAGE.pack(
                self.index,
                response,
                usage.input_tokens,
                usage.output_tokens,
                usage.cache_read_input_tokens,
                usage.cache_creation_input_tokens,
                details.thinking_tokens if details else 0,
                False,
            )
        return self._reply_shape(*outline)

    def _fold_reply(self, error: object, model: object, stop_reason: object, *blocks: object) -> int:
        found = [("model", model), ("stop_reason", stop_reason), *([("api_error", error)] if error else [])]
        role: Role = "final" if stop_reason in _FINAL and "tool_use" not in blocks else "reply"
        return self.facts.number(self.facts.shape([*found, *(("content_block", block) for block in blocks)], role))

    def _user(self, record: Record, known: dict[str, Any]) -> int:
        content = USER_MESSAGE.decode(record.get("message", NOTHING)).content
        if isinstance(content, str):
            return self._user_shape(self._user_text(record, known, content))
        role: Role = ""
        blocks: tuple[object, ...] = ()
        for block in content:
            blocks += (block.type,)
            if block.type == "tool_result":
                role = "result"
                self._result(block, known)
        role = role or self._user_text(record, known, next((block.text for block in content if block.text), ""))
        return self._user_shape(role, *blocks)

    def _fold_user(self, role: Role, *blocks: object) -> int:
        return self.facts.number(self.facts.shape([("content_block", block) for block in blocks], role))

    def _user_text(self, record: Record, known: dict[str, Any], text: str) -> Role:
        # Only a prompt that was submitted has these keys, so a person who types a hook's wording is not mistaken.
        typed = known.get("isMeta") is not True and ("permissionMode" in record or "promptSource" in record)
        match = None if typed else self.wording["user"].match(text)
        if match and match.wording.name == "interrupt":
            return "end"
        if match and hooks.read_user_text(self, match, known.get("isSidechain") is True):
            return ""
        if known.get("isMeta") is True or known.get("isCompactSummary") is True:
            return ""
        self.rows["turns"] += TURNS.pack(self.index, self.id_of(record.get("promptId")), self.quote(text))
        return "prompt"

    def _result(self, block: UserBlock, known: dict[str, Any]) -> None:
        call, verdict, source, reason = self.identify(block.tool_use_id), self.ok, 0, 0
        if call in self._task_calls:
            hooks.read_task_result(self, "".join(text_of(block.content)))
        if block.is_error:
            text = next(iter(text_of(block.content)), "")
            match = self.wording["result"].match(text)
            judged = denials.judge(known, match, self.words)
            verdict = self.facts.number(judged)
            if judged.cause == "hook" and match and match.wording.then:
                command, text = hooks.named_hook(self, match)
                source = self.note(command)
            elif judged.cause == "rule":
                source = self.note(denials.decision_of(known).get("ruleSource"))
            # A hook's denial may be known only from another record, so the reason of every error is kept.
            reason = self.note(text)
        elif self.settings.text:
            reason = self.quote("\n".join(text_of(block.content)))
        self.rows["results"] += RESULTS.pack(self.index, call, verdict, source, reason)

    def _attachment(self, record: Record, _: dict[str, Any]) -> int:
        raw = record.get("attachment", NOTHING)
        body = self._attachments(OBJECT.decode(raw))
        kind = body.known.get("type")
        if isinstance(kind, str) and "hookEvent" in body.known and "hook_" in kind:
            hooks.read_attachment(self, kind, raw)
        return body.shape

    def _progress_event(self, record: Record, _: dict[str, Any]) -> int:
        data = OBJECT.decode(record.get("data", NOTHING))
        body = self._progress(data)
        if body.known.get("type") == "hook_progress":
            hooks.read_progress(self, record, data, body.known.get("hookEvent", UNSET))
        return body.shape

    def _system(self, record: Record, known: dict[str, Any]) -> int:
        subtype = known.get("subtype", UNSET)
        if subtype == "stop_hook_summary":
            hooks.read_summary(self, record, known)
        elif (subtype is UNSET or subtype in hooks.NOTICES) and "content" in record:
            hooks.read_system_text(self, record, subtype)
        return self._no_subtype if subtype is UNSET else 0
