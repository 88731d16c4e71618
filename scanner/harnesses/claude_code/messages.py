"""The parts of a Claude Code record that are decoded into types."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from scanner.harnesses.parser import Count, Word
from scanner.reading.decoding import Record, Typed
from scanner.schema.columns import NOTHING
from scanner.schema.packing import Moment

EMPTY = Raw(b'""')


class Head(Struct, frozen=True):
    """What is worked out once for all records with one top-level outline."""

    shape: int
    version: int | None
    has_owner: bool
    sidechain: bool
    is_copy: bool
    unmetered: bool
    error: str | None
    ok: int  # the verdict of a result without an error
    known: dict[str, Any]
    # Each returns the body's shape.
    read_line: "Callable[[Line, Head], int] | None"
    read_body: "Callable[[Record, Head], int | None] | None"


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


class Block(Struct, gc=False):
    type: Word = UNSET
    text: Raw = EMPTY
    # Of a call
    id: str | None = None
    name: Word = UNSET
    input: Raw = NOTHING
    # Of a result
    tool_use_id: str | None = None
    content: Raw = NOTHING
    is_error: bool = False


class Message(Struct, gc=False):
    """The model's or the user's."""

    model: Word = UNSET
    id: str | None = None
    content: str | list[Block] = ""
    stop_reason: Word = UNSET
    usage: Usage | None = None
    pausedResponses: list[Paused] | None = None


class Line(Struct, gc=False):
    """A record with a message."""

    message: Message
    requestId: Word = UNSET
    promptId: Word = UNSET
    cwd: Word = UNSET
    uuid: Word = UNSET
    timestamp: Moment | UnsetType = UNSET
    sessionId: Word = UNSET
    agentId: Word = UNSET
    parentUuid: Word = UNSET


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


MESSAGE = Typed(Message)
BLOCK = Typed(Block)
FORK = Typed(Fork)
QUEUED = Typed(Queued)
HOOK_ATTACHMENT = Typed(HookAttachment)
HOOK_INFOS = Typed(list[HookInfo])
OBJECT = Typed(Record)
STRING = Typed(str)
STRINGS = Typed(list[str])
