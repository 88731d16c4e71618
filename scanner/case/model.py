"""The events of a case. What needs a record's text is read when it is first asked for, and may be `Gone`."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from scanner.actions import Action
from scanner.case.gone import Gone
from scanner.case.rereading import Json
from scanner.schema.facts import RAN, Approver, Cause, Evidence, Next, Outcome, Relation, Status

ChangeKind = Literal["created", "written", "changed", "moved", "deleted"]


class Place(NamedTuple):
    """Where something stands in a transcript. `file` and `line` are None if only a store remembers it."""

    file: str | None
    line: int | None
    time: datetime | None = None
    harness: str | None = None
    session: str | None = None
    project: str | None = None
    agent: str | None = None
    """The id of the subagent, if it is one's."""
    version: str | None = None
    record: int | None = None
    """Its position among the records of its harness. It holds within one case only."""
    source: str | None = None
    """The archive or the bundle that holds its file, or else the PATH that led to it."""


@dataclass(frozen=True, eq=False)
class Message:
    kind: Literal["prompt", "reply", "thinking"]
    text: str | Gone
    place: Place


@dataclass(frozen=True, eq=False)
class Firing:
    """One occurrence of a hook event."""

    event: str
    outcome: Outcome
    hooks: tuple[str | Gone, ...]
    """The commands that the transcript names."""
    duration_ms: int | None
    message: str | Gone | None
    call_id: str | None
    captured: bool
    place: Place


class CallKey(NamedTuple):
    """Finds a call in its harness's tables."""

    record: int
    nth: int
    nested: bool


class CallReader(Protocol):
    """Where a call gets what is not in its row."""

    def place_of(self, call: "Call") -> Place: ...
    def id_of(self, call: "Call") -> str | None: ...
    def input_of(self, call: "Call") -> Json | Gone: ...
    def written_input_of(self, call: "Call") -> str | Gone | None: ...
    def folder_of(self, call: "Call") -> str | None: ...
    def action_of(self, call: "Call") -> Action | Gone: ...
    def output_of(self, call: "Call") -> str | Gone | None: ...
    def result_of(self, call: "Call") -> Place | None: ...
    def script_of(self, call: "Call") -> "Call | None": ...
    def nested_calls_of(self, call: "Call") -> "list[Call]": ...
    def firings_of(self, call: "Call") -> list[Firing]: ...
    def prompt_before(self, record: int) -> Message | None: ...


@dataclass(eq=False)
class Call:
    """One use of a tool, with its result."""

    tool: str | None
    status: Status | Literal["no-result"]
    cause: Cause | None
    """Who denied it."""
    approver: Approver | None
    """Who let it run. None if the transcript does not say."""
    mode: str | None
    sandbox: str | None
    failed_open: bool | None
    """Whether it ran past a guard that failed. None if its version cannot record that."""
    is_script: bool
    """It runs a script, which makes calls of its own."""
    key: CallKey = field(repr=False)
    number: int = field(repr=False)
    """Its row among the calls of its harness."""
    started: bool = field(repr=False)
    reader: CallReader = field(repr=False)

    @property
    def nested(self) -> bool:
        """It is a command inside a script."""
        return self.key.nested

    @property
    def ran(self) -> bool | None:
        """None if the transcript does not say."""
        return self.started if self.status in RAN else False if self.status in ("denied", "skipped") else None

    @cached_property
    def place(self) -> Place:
        return self.reader.place_of(self)

    @cached_property
    def id(self) -> str | None:
        return self.reader.id_of(self)

    @cached_property
    def input(self) -> Json | Gone:
        return self.reader.input_of(self)

    @property
    def written_input(self) -> str | Gone | None:
        """The input as text: JSON, unless it is a patch or a script."""
        return self.reader.written_input_of(self)

    @property
    def folder(self) -> str | None:
        """Its working folder."""
        return self.reader.folder_of(self)

    @cached_property
    def action(self) -> Action | Gone:
        """The programs that it runs and the files that it touches."""
        return self.reader.action_of(self)

    @cached_property
    def output(self) -> str | Gone | None:
        """For a denied call, the reason."""
        return self.reader.output_of(self)

    @property
    def result(self) -> Place | None:
        """Where its result stands."""
        return self.reader.result_of(self)

    @property
    def script(self) -> "Call | None":
        """The call in whose script it stands."""
        return self.reader.script_of(self)

    @property
    def nested_calls(self) -> "list[Call]":
        """Those of its script that have records of their own."""
        return self.reader.nested_calls_of(self)

    @property
    def firings(self) -> list[Firing]:
        return self.reader.firings_of(self)

    @property
    def prompt(self) -> Message | None:
        """What a person last asked before it."""
        return self.reader.prompt_before(self.key.record)


@dataclass(frozen=True, eq=False)
class FileChange:
    """What one call did to one file. A move is a change of both its files."""

    path: str
    kind: ChangeKind
    """`written` may have created the file or replaced it."""
    outcome: Literal["done", "likely", "possible"]
    """`likely` in a branch or a loop of a command, or for a formatter. `possible` if it failed or names no file."""
    program: str | None
    """That of a shell command."""
    source: str | None
    """Where it was moved or copied from."""
    moved_to: str | None
    diff: str | None
    """None if no record shows the content."""
    call: Call
    place: Place
    """That of the call, with the time of its result."""


class Retry(NamedTuple):
    """A later call that does what a denied one tried."""

    call: Call
    seconds: float | None


@dataclass(frozen=True, eq=False)
class Denial:
    call: Call
    cause: Cause
    evidence: Evidence | None
    kind: str
    wording: str
    by: str | Gone | None
    """The hook's command, or where the rule is from."""
    failed_closed: bool
    next: Next
    retry: Retry | None
    place: Place
    """That of the result."""


@dataclass(frozen=True)
class Session:
    """A session or a subagent."""

    id: str | None
    conversation: str | None
    relation: Relation
    parent: str | None
    start: datetime | None
    end: datetime | None
    project: str | None
    branch: str | None
    models: list[str]
    counts: dict[str, int]
    """Its prompts, calls, denials, compactions and tokens."""
    file: str | None
    depth: int = 0
