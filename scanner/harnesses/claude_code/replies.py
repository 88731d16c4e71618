"""Read what the model wrote: its calls, and the tokens that they took."""

import functools

from scanner.harnesses.claude_code import messages, tokens
from scanner.harnesses.claude_code.messages import REPLY, STRING, Head
from scanner.harnesses.parser import Parser
from scanner.reading.decoding import Record
from scanner.schema.columns import NOTHING
from scanner.schema.facts import Report, Role
from scanner.schema.rows import CallRow, UsageRow

_FINAL = ("end_turn", "stop_sequence", "refusal")
_LONG_ID = 16
_strict_reply = REPLY.strict


class Replies:
    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._short_id = parser.number(Report(short_id=True))
        self._reply_shape = functools.lru_cache(4096)(self._fold_reply)
        self.begin()

    def begin(self) -> None:
        self._reported: tuple[object, ...] = ()
        self._reported_at = -1

    def read(self, record: Record, head: Head) -> int:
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
                    self.call(record, block, response and f"{response} {size}")
        if "isUnmetered" in record and head.known["isUnmetered"] is True:  # unless it ends a response that was cut
            response = response.removeprefix("msg_cut_") if response else None
            usage = None if response == message.id else usage
        # The lines of a response mostly repeat its usage, and one that directly follows its like adds nothing.
        reported = (response, usage, request := record.get("requestId", NOTHING), message.pausedResponses)
        repeats = response and self._reported_at == self._parser.index - 1 and reported == self._reported
        self._reported, self._reported_at = reported, self._parser.index
        if usage and not repeats and message.model != tokens.SYNTHETIC:
            details = usage.output_tokens_details
            self._parser.usage.append(
                UsageRow(
                    self._parser.index,
                    response,
                    self._short_id if response and len(response) < _LONG_ID else self._parser.plain_report,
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
                self._parser.usage += tokens.further_usage(self._parser, message)
        return self._reply_shape(*outline)

    def call(self, record: Record, block: messages.ReplyBlock, response: str | None) -> None:
        tool, name = self._parser.tool(block.name), block.name or None
        self._parser.calls.append(
            CallRow(self._parser.index, block.id, tool, name, response, block.input, record.get("cwd"))
        )

    def _fold_reply(self, error: object, model: object, stop_reason: object, *blocks: object) -> int:
        found = [("model", model), ("stop_reason", stop_reason), *([("api_error", error)] if error else [])]
        role: Role = "final" if stop_reason in _FINAL and "tool_use" not in blocks else "reply"
        return self._parser.folder.shape([*found, *(("content_block", block) for block in blocks)], role)
