"""Turn the records of a Claude Code transcript into rows."""

from typing import Any

from msgspec import UNSET, Raw

from scanner.grammars import NO_NUMBER, OTHER_NUMBER
from scanner.harnesses.claude_code import denials, hooks
from scanner.harnesses.claude_code.messages import OBJECT, REPLY, STRING, USER_MESSAGE, UserBlock
from scanner.harnesses.parser import NOTHING, Parser, Settings, text_of, time_of
from scanner.harnesses.shapes import Outline, Outliner
from scanner.reading.decoding import Record, load
from scanner.rows import Role

_UUID_BYTES = 38  # with its quotes; such a value is hashed without being decoded
_FINAL = ("end_turn", "stop_sequence", "refusal")
# Records that carry no session id, and the key that each always has.
_SESSIONLESS = {"summary": "leafUuid", "file-history-snapshot": "snapshot", "file-history-delta": "snapshotMessageId"}


def _role(known: dict[str, Any]) -> Role:
    subtype = known.get("subtype")
    if subtype == "compact_boundary":
        return "compaction"
    return "end" if subtype in ("turn_duration", "stop_hook_summary") else ""


class ClaudeCodeParser(Parser):
    harness = "claude-code"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        wanted = ("type", "subtype", "version", "isSidechain", "isMeta", "isCompactSummary", *denials.KEYS)
        self._outline = Outliner(self.facts, "", wanted, skip=("attachment", "data", "message"), role=_role).outline
        self._attachments = Outliner(self.facts, "attachment.")
        self._progress = Outliner(self.facts, "data.")
        self._no_subtype = self.facts.number(self.facts.shape([("subtype", UNSET)]))

    def begin(self) -> None:
        super().begin()
        self._thread: tuple[object, ...] = ()
        self._task_calls: set[str] = set()  # any other tool's output could merely quote a task hook's message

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
        head = self._outline(record)
        known = head.known
        kind = known.get("type")
        if kind == "assistant":
            body = self._assistant(record)
        elif kind == "user":
            body = self._user(record, known)
        elif kind == "attachment":
            body = self._attachment(record)
        elif kind == "progress":
            body = self._progress_event(record)
        elif kind == "system":
            body = self._system(record, known)
        else:
            body = 0

        uuid = record.get("uuid")
        key = 0
        if uuid is not None:
            key = self.digest(uuid) if len(uuid) == _UUID_BYTES else self.identify(load(uuid))
            thread = (record.get("sessionId"), record.get("agentId"), known.get("isSidechain") is True)
            if thread != self._thread or (thread[2] and thread[1] is None) or self.settings.names:
                self._enter(record, thread)
        try:
            version = self.version(known["version"]) if "version" in known else NO_NUMBER
        except TypeError:
            version = OTHER_NUMBER
        self.records.append((line, head.shape, body, version, time_of(record.get("timestamp")), key))

    def _enter(self, record: Record, thread: tuple[Raw | None, Raw | None, bool]) -> None:
        """Note that the records from here on belong to another session, subagent or folder."""
        session, agent, side = thread
        if session is None:
            return
        self._thread = thread
        name = load(agent or NOTHING)
        if side and not name and record.get("parentUuid") == NOTHING:
            name = load(record.get("uuid", NOTHING))  # before subagents had ids, a sidechain's root stood for one
        cwd = self.note(load(record.get("cwd", NOTHING))) if self.settings.names else 0
        row = (self.identify(load(session)), self.identify(name), side or bool(name), 0, 0, cwd)
        rows = self.rows["threads"]
        if not rows or rows[-1][1:] != row:
            rows.append((len(self.records), *row))

    def _assistant(self, record: Record) -> int:
        message = REPLY.decode(record.get("message", NOTHING))
        index = len(self.records)
        response = self.identify(message.id)
        error = STRING.decode(record["error"]) if "error" in record else None
        outline: list[object] = ["assistant", error, message.model, message.stop_reason]
        if not isinstance(message.content, str):
            for block in message.content:
                outline.append(block.type)
                if block.type == "tool_use":
                    tool, name = self.tool(block.name), self.identify(block.name)
                    row = (index, self.identify(block.id), tool, name, response, self.quote(block.input))
                    self.rows["calls"].append(row)
                    if block.name in hooks.TASK_TOOLS:
                        self._task_calls.add(block.id)
        if usage := message.usage:
            details = usage.output_tokens_details
            self.rows["usage"].append(
                (
                    index,
                    response,
                    usage.input_tokens,
                    usage.output_tokens,
                    usage.cache_read_input_tokens,
                    usage.cache_creation_input_tokens,
                    details.thinking_tokens if details else 0,
                    False,
                )
            )
        signature = tuple(outline)
        shape: int | None = self.cache.get(signature)
        if shape is None:
            found = [("model", message.model), ("stop_reason", message.stop_reason)]
            found += [("api_error", error)] if error else []
            role: Role = "final" if message.stop_reason in _FINAL and "tool_use" not in outline[4:] else "reply"
            shape = self._message_shape(signature, found, outline[4:], role)
        return shape

    def _user(self, record: Record, known: dict[str, Any]) -> int:
        content = USER_MESSAGE.decode(record.get("message", NOTHING)).content
        role: Role = ""
        blocks: list[object] = []
        if isinstance(content, str):
            text = content
        else:
            text = ""
            for block in content:
                blocks.append(block.type)
                if block.type == "tool_result":
                    role = "result"
                    self._result(block, known)
                elif not text:
                    text = block.text
        role = role or self._user_text(record, known, text)
        signature = (role, *blocks)
        return self.cache.get(signature) or self._message_shape(signature, [], blocks, role)

    def _message_shape(self, signature: object, found: list[Any], blocks: list[object], role: Role) -> int:
        shape = self.facts.number(self.facts.shape(found + [("content_block", block) for block in blocks], role))
        self.cache[signature] = shape
        return shape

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
        turn = self.identify(load(record.get("promptId", NOTHING)))
        self.rows["turns"].append((len(self.records), turn, self.quote(text)))
        return "prompt"

    def _result(self, block: UserBlock, known: dict[str, Any]) -> None:
        verdict, source, reason = self.ok, 0, 0
        if block.tool_use_id in self._task_calls:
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
        self.rows["results"].append((len(self.records), self.identify(block.tool_use_id), verdict, source, reason))

    def _attachment(self, record: Record) -> int:
        raw = record.get("attachment", NOTHING)
        body = self._attachments.outline(OBJECT.decode(raw))
        kind = body.known.get("type")
        if isinstance(kind, str) and "hookEvent" in body.known and "hook_" in kind:
            hooks.read_attachment(self, kind, raw)
        return self._body(body)

    def _progress_event(self, record: Record) -> int:
        data = OBJECT.decode(record.get("data", NOTHING))
        body = self._progress.outline(data)
        if body.known.get("type") == "hook_progress":
            hooks.read_progress(self, record, data, body.known.get("hookEvent", UNSET))
        return self._body(body)

    def _body(self, body: Outline) -> int:
        if "type" in body.known:
            return body.shape
        return self.facts.number(self.facts.shape([*body.found, ("subtype", UNSET)]))

    def _system(self, record: Record, known: dict[str, Any]) -> int:
        subtype = known.get("subtype", UNSET)
        if subtype == "stop_hook_summary":
            hooks.read_summary(self, record, known)
        elif (subtype is UNSET or subtype in hooks.NOTICES) and "content" in record:
            hooks.read_system_text(self, record, subtype)
        return self._no_subtype if subtype is UNSET else 0
