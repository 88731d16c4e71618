"""The parts of a Claude Code record that are decoded into types."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET, Raw, Struct

from scanner.harnesses.parser import Count, Word
from scanner.reading.decoding import Record, Typed
from scanner.schema.columns import NOTHING


class Head(Struct, frozen=True):
    """What is worked out once for all records with one top-level outline."""

    shape: int
    version: int | None
    has_owner: bool
    sidechain: bool
    is_copy: bool
    ok: int  # the verdict of a result without an error
    known: dict[str, Any]
    read_body: "Callable[[Record, Head], int | None] | None"  # returns the body's shape


class OutputDetails(Struct, gc=False):
    thinking_tokens: Count = 0


class Iteration(Struct, gc=False):
    type: str | None = None
    model: str | None = None
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    output_tokens_details: OutputDetails | None = None
    iterations: list[Iteration] | None = None


class Paused(Struct, gc=False):
    usage: Usage | None = None


class ReplyBlock(Struct, gc=False):
    type: Word = UNSET
    id: str | None = None
    name: Word = UNSET
    input: Raw = NOTHING


class Reply(Struct, gc=False):
    id: str | None = None
    model: Word = UNSET
    stop_reason: Word = UNSET
    content: str | list[ReplyBlock] = ""
    usage: Usage | None = None
    pausedResponses: list[Paused] | None = None


class UserBlock(Struct, gc=False):
    type: Word = UNSET
    text: str = ""
    tool_use_id: str | None = None
    is_error: bool = False
    content: Raw = NOTHING


class UserMessage(Struct, gc=False):
    content: str | list[UserBlock] = ""


class Fork(Struct, gc=False):
    sessionId: str | None = None
    messageUuid: str | None = None


class Origin(Struct, gc=False):
    kind: str | None = None


class Queued(Struct):
    prompt: Raw = NOTHING
    commandMode: str | None = None
    origin: Origin | None = None
    isMeta: bool = False


class HookInfo(Struct):
    command: str = ""
    durationMs: Count | None = None


class BlockingError(Struct):
    blockingError: str = ""
    command: str = ""


class HookAttachment(Struct):
    hookEvent: Word = UNSET
    toolUseID: str = ""
    command: str = ""
    durationMs: Count | None = None
    exitCode: Count | None = None
    stdout: str = ""
    stderr: str = ""
    timedOut: bool = False
    decision: str = ""
    message: str = ""
    blockingError: BlockingError | None = None


REPLY = Typed(Reply)
USER_MESSAGE = Typed(UserMessage)
REPLY_BLOCK = Typed(ReplyBlock)
USER_BLOCK = Typed(UserBlock)
FORK = Typed(Fork)
QUEUED = Typed(Queued)
HOOK_ATTACHMENT = Typed(HookAttachment)
HOOK_INFOS = Typed(list[HookInfo])
OBJECT = Typed(Record)
STRING = Typed(str)
STRINGS = Typed(list[str])
