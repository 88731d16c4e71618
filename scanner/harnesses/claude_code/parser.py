"""Turn the records of a Claude Code transcript into rows."""

import functools
from collections.abc import Callable
from typing import Any

from msgspec import UNSET, Raw, Struct
from msgspec.structs import replace

from scanner.harnesses.claude_code import denials, hooks, messages, tokens
from scanner.harnesses.claude_code.approvals import approver
from scanner.harnesses.claude_code.messages import OBJECT, REPLY, STRING, USER_MESSAGE, UserBlock
from scanner.harnesses.claude_code.nesting import subagent_records
from scanner.harnesses.parser import Parser, refuse
from scanner.harnesses.shapes import Outline, Outliner
from scanner.reading.decoding import Record, text_of
from scanner.schema.columns import NOTHING
from scanner.schema.facts import Report, Role, Verdict
from scanner.schema.packing import name_of
from scanner.schema.rows import CallRow, LinkRow, OwnerRow, RecordRow, ResultRow, TurnRow, UsageRow

_FINAL = ("end_turn", "stop_sequence", "refusal")
# Records that carry no session id, and the key that each always has.
_SESSIONLESS = {
    "summary": "leafUuid",
    "file-history-snapshot": "snapshot",
    "file-history-delta": "snapshotMessageId",
    "fork-context-ref": "parentSessionId",
}
_LONG_ID = 16
_strict_reply, _strict_user = REPLY.strict, USER_MESSAGE.strict


def _role(known: dict[str, Any]) -> Role | None:
    subtype = known.get("subtype")
    if subtype == "compact_boundary":
        return "compaction"
    return "end" if subtype in ("turn_duration", "stop_hook_summary") else None


class _Head(Struct, frozen=True):
    """What is worked out once for all records with one top-level outline."""

    shape: int
    version: int | None
    has_owner: bool
    sidechain: bool
    is_copy: bool
    ok: int  # the verdict of a result without an error
    known: dict[str, Any]
    read_body: "Callable[[Record, _Head], int | None] | None"  # returns the body's shape


class ClaudeCodeParser(Parser):
    harness = "claude-code"

    def __init__(self, *arguments: Any, outermost: bool = True) -> None:
        self.nested = ClaudeCodeParser(*arguments, outermost=False) if outermost else None
        super().__init__(*arguments)
        self._inner: list[Record] = []  # of the record being read
        self._short_id = self.number(Report(short_id=True))
        wanted = (
            "type",
            "subtype",
            "version",
            "isSidechain",
            "isMeta",
            "isCompactSummary",
            "isUnmetered",
            *denials.KEYS,
        )
        bodies = ("attachment", "data", "message")
        self._head = Outliner(self.folder, "", self._plan_head, wanted, skip=bodies, role=_role).outline
        self._attachments = Outliner(self.folder, "attachment.", self._plan_body).outline
        self._progress = Outliner(self.folder, "data.", self._plan_body).outline
        self._reply_shape = functools.lru_cache(4096)(self._fold_reply)
        self._user_shape = functools.lru_cache(4096)(self._fold_user)
        self._no_subtype = self.folder.shape([("subtype", UNSET)])

    def begin(self) -> None:
        super().begin()
        self._spelled: tuple[object, ...] = ()  # the owner, as the last record spelled it
        self._owner: tuple[object, ...] = ()  # as the last row has it
        self._reported: tuple[object, ...] = ()
        self._reported_at = -1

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

    def add(self, record: Record, line: int, offset: int, length: int, check: int) -> None:
        head = self._head(record)
        body = head.read_body(record, head) if head.read_body else None
        if head.has_owner and (record["sessionId"], record.get("agentId"), head.sidechain) != self._spelled:
            self._enter(record, head.sidechain)
        if head.is_copy:
            self.links.append(LinkRow(self.index, messages.FORK.decode(record["forkedFrom"]).messageUuid))
        while self._inner and self.nested:
            self.nested.add(self._inner.pop(), line, offset, length, check)
        time, key = record.get("timestamp", NOTHING), record.get("uuid", NOTHING)
        parent = record.get("parentUuid", NOTHING)
        self.records.append(RecordRow(line, offset, length, check, head.shape, body, head.version, time, key, parent))
        self.index += 1

    def _plan_head(self, head: Outline, record: Record) -> _Head:
        readers = {
            "assistant": self._assistant,
            "user": self._user,
            "attachment": self._attachment,
            "progress": self._progress_event,
            "system": self._system,
            "host-row": self._host_row,
            "continued-in": self._continued,
        }
        known = head.known
        return _Head(
            shape=head.shape,
            version=self.folder.word("version", known["version"]) if "version" in known else None,
            has_owner="uuid" in record and "sessionId" in record,
            sidechain=known.get("isSidechain") is True,
            is_copy="forkedFrom" in record,
            ok=self.number(Verdict("ok", approver=approver(known))),
            known=known,
            read_body=refuse if self.nested and self.is_foreign(record) else readers.get(str(known.get("type"))),
        )

    def _plan_body(self, body: Outline, _: Record) -> Outline:
        if "type" in body.known:
            return body
        return replace(body, shape=self.folder.shape([*body.found, ("subtype", UNSET)]))

    def _enter(self, record: Record, sidechain: bool) -> None:
        """Note that the records from here on belong to another session or subagent."""
        agent = name_of(record.get("agentId"))
        self._spelled = () if sidechain and not agent else (record["sessionId"], record.get("agentId"), sidechain)
        if sidechain and not agent and record.get("parentUuid") == NOTHING:
            agent = name_of(record["uuid"])  # before subagents had ids, a sidechain's root stood for one
        owner = (name_of(record["sessionId"]), agent, sidechain or bool(agent))
        if owner != self._owner:
            self._owner = owner
            cwd, branch = name_of(record.get("cwd")), record.get("gitBranch")
            parent = (
                messages.FORK.decode(record.get("forkedFrom", NOTHING)).sessionId if "forkedFrom" in record else None
            )
            follows = name_of(record.get("parentUuid")) or name_of(record.get("logicalParentUuid"))
            self.owners.append(OwnerRow(self.index, *owner, parent, follows=follows, cwd=cwd, branch=branch))

    def _assistant(self, record: Record, head: _Head) -> int:
        try:
            message = _strict_reply(record["message"])
        except (KeyError, ValueError, RecursionError):
            message = REPLY.decode(record.get("message", NOTHING))
        response, usage = message.id, message.usage
        error = STRING.decode(record["error"]) if "error" in record else None
        outline: tuple[object, ...] = (error, message.model, message.stop_reason)
        if not isinstance(message.content, str):
            for block in message.content:
                outline += (block.type,)
                if block.type == "tool_use":
                    # A gateway may give all responses one id, but each has a longer input than the last.
                    size = (
                        usage and usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
                    )
                    self._call(record, block, response and f"{response} {size}")
        if "isUnmetered" in record and head.known["isUnmetered"] is True:  # unless it ends a response that was cut
            response = response.removeprefix("msg_cut_") if response else None
            usage = None if response == message.id else usage
        # The lines of a response mostly repeat its usage, and one that directly follows its like adds nothing.
        reported = (response, usage, request := record.get("requestId", NOTHING), message.pausedResponses)
        repeats = response and self._reported_at == self.index - 1 and reported == self._reported
        self._reported, self._reported_at = reported, self.index
        if usage and not repeats and message.model != tokens.SYNTHETIC:
            details = usage.output_tokens_details
            self.usage.append(
                UsageRow(
                    self.index,
                    response,
                    self._short_id if response and len(response) < _LONG_ID else self.plain_report,
                    usage.input_tokens,
                    usage.output_tokens,
                    usage.cache_read_input_tokens,
                    usage.cache_creation_input_tokens,
                    details.thinking_tokens if details else 0,
                    request,
                )
            )
            iterations = usage.iterations
            if message.pausedResponses or (iterations and (len(iterations) > 1 or iterations[0].type != "message")):
                self.usage += tokens.further_usage(self, message)
        return self._reply_shape(*outline)

    def _call(self, record: Record, block: messages.ReplyBlock, response: str | None) -> None:
        tool, name = self.tool(block.name), block.name or None
        self.calls.append(CallRow(self.index, block.id, tool, name, response, block.input, record.get("cwd")))

    def _host_row(self, record: Record, head: _Head) -> None:
        """A call that another call made, or its result."""
        block = record.get("block", NOTHING)
        if (call := messages.REPLY_BLOCK.decode(block)).type == "tool_use":
            self._call(record, call, None)
        elif call.type == "tool_result":
            self._result(messages.USER_BLOCK.decode(block), head)

    def _continued(self, record: Record, _: _Head) -> None:
        self.links.append(LinkRow(self.index, continued_in=name_of(record.get("continuedInSessionId"))))

    def _fold_reply(self, error: object, model: object, stop_reason: object, *blocks: object) -> int:
        found = [("model", model), ("stop_reason", stop_reason), *([("api_error", error)] if error else [])]
        role: Role = "final" if stop_reason in _FINAL and "tool_use" not in blocks else "reply"
        return self.folder.shape([*found, *(("content_block", block) for block in blocks)], role)

    def _user(self, record: Record, head: _Head) -> int:
        try:
            content = _strict_user(record["message"]).content
        except (KeyError, ValueError, RecursionError):
            content = USER_MESSAGE.decode(record.get("message", NOTHING)).content
        if isinstance(content, str):
            return self._user_shape(self._user_text(record, head.known, content))
        role: Role | None = None
        blocks: tuple[object, ...] = ()
        for block in content:
            blocks += (block.type,)
            if block.type == "tool_result":
                role = "result"
                self._result(block, head)
        role = role or self._user_text(record, head.known, next((block.text for block in content if block.text), ""))
        return self._user_shape(role, *blocks)

    def _fold_user(self, role: Role | None, *blocks: object) -> int:
        return self.folder.shape([("content_block", block) for block in blocks], role)

    def _user_text(self, record: Record, known: dict[str, Any], text: str) -> Role | None:
        # Only a prompt that was submitted has these keys, so a person who types a hook's wording is not mistaken.
        typed = known.get("isMeta") is not True and ("permissionMode" in record or "promptSource" in record)
        match = self.wording["user"].match(text)
        if match and match.wording.name == "injected":
            return None
        match = None if typed else match
        if match and match.wording.name == "interrupt":
            return "end"
        if match and hooks.read_user_text(self, match, known.get("isSidechain") is True):
            return None
        origin = known.get("origin")
        if isinstance(origin, dict) and origin.get("kind", "human") != "human":
            return None
        if known.get("isMeta") is True or known.get("isCompactSummary") is True:
            return None
        self.turns.append(TurnRow(self.index, name_of(record.get("promptId")), text))
        return "prompt"

    def _result(self, block: UserBlock, head: _Head) -> None:
        if hooks.may_be_task_feedback(block.content):
            hooks.read_task_result(self, block.tool_use_id, block.content)
        if not block.is_error:
            self.results.append(ResultRow(self.index, block.tool_use_id, head.ok, block.content))
            return
        text, source = next(iter(text_of(block.content)), ""), None
        match = self.wording["result"].match(text)
        verdict = denials.judge(head.known, match, self.words)
        if verdict.status != "denied":
            verdict = replace(verdict, approver=approver(head.known))
        if verdict.cause == "hook" and match and match.wording.then:
            source, text = hooks.named_hook(self, match)
        elif verdict.cause == "rule":
            source = name_of(denials.decision_of(head.known).get("ruleSource"))
        self.results.append(ResultRow(self.index, block.tool_use_id, self.number(verdict), text, source))

    def _attachment(self, record: Record, _: _Head) -> int:
        raw: Raw = record.get("attachment", NOTHING)
        body = self._attachments(OBJECT.decode(raw))
        kind = body.known.get("type")
        if isinstance(kind, str) and "hookEvent" in body.known and "hook_" in kind:
            hooks.read_attachment(self, kind, raw)
        elif kind == "queued_command" and self._is_queued_prompt(messages.QUEUED.decode(raw)):
            return self.folder.shape(body.found, "prompt")
        return body.shape

    def _is_queued_prompt(self, queued: messages.Queued) -> bool:
        """A prompt that was typed in the middle of a turn. Notices of tasks wait in the same queue."""
        text = "\n".join(text_of(queued.prompt))
        match = self.wording["user"].match(text)
        human = queued.commandMode in (None, "prompt") and (not queued.origin or queued.origin.kind in (None, "human"))
        if not human or queued.isMeta or (match and match.wording.name == "injected"):
            return False
        self.turns.append(TurnRow(self.index, None, text))
        return True

    def _progress_event(self, record: Record, _: _Head) -> int:
        data = OBJECT.decode(record.get("data", NOTHING))
        body = self._progress(data)
        if body.known.get("type") == "hook_progress":
            hooks.read_progress(self, record, data, body.known.get("hookEvent", UNSET))
        elif body.known.get("type") == "agent_progress" and self.nested:
            self._inner += subagent_records(record, data)
        return body.shape

    def _system(self, record: Record, head: _Head) -> int | None:
        known = head.known
        subtype = known.get("subtype", UNSET)
        if subtype == "stop_hook_summary":
            hooks.read_summary(self, record, known)
        elif (subtype is UNSET or subtype in hooks.NOTICES) and "content" in record:
            hooks.read_system_text(self, record, subtype)
        return self._no_subtype if subtype is UNSET else None
