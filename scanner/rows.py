"""What reading a file yields, the same for every harness: facts, and tables of numbers that point at them.

A fact holds folded words only, and is named by a hash of itself. A row holds only numbers: counters, facts, digests
of ids, and notes. A note is the digest of a private text; it is 0 unless a private view asked for the texts.
"""

import struct
from array import array
from typing import Any, Literal, get_args

import msgspec

from scanner.grammars import ABSENT

Cause = Literal["hook", "rule", "user", "auto-mode", "unattended", "sandbox", "undetermined"]
Evidence = Literal["field", "wording", "kind"]
Next = Literal["same-tool", "other-tool", "turn-ended", "not-recorded"]
Outcome = Literal["halted", "blocked", "failed", "timed-out", "cancelled", "context", "output", "silent", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)  # most severe first
BROKEN: tuple[Outcome, ...] = ("failed", "timed-out", "cancelled")
SideKind = Literal["subagent-manifest", "tool-result", "model-calls", "classifier-error"]

# `stopped`: cut off while it ran. `interrupted`: cut off, perhaps before it ran. `skipped`: dropped with its batch.
Status = Literal["ok", "error", "denied", "stopped", "interrupted", "skipped"]

# What a record does to its conversation. `final` is a reply that ends the turn; `end` is any other end.
Role = Literal["", "session", "turn", "prompt", "reply", "final", "result", "item", "end", "compaction"]

# How a hook left its trace. `entry` and `part` are the items of a summary; `denial` is a refused call's result.
Form = Literal["attachment", "progress", "summary", "entry", "part", "line", "echo", "notice", "message", "denial"]


class Shape(msgspec.Struct, frozen=True, array_like=True, tag_field="fact", tag=0):
    """The folded outline of a record (its head) or of the object nested in it (its body)."""

    type: str = ""
    subtype: str = ""
    keys: tuple[str, ...] = ()
    values: tuple[tuple[str, str], ...] = ()  # (field, word)
    role: Role = ""
    unknown: tuple[tuple[str, str], ...] = ()  # (field, what was folded); filled for private views only


class Verdict(msgspec.Struct, frozen=True, array_like=True, tag_field="fact", tag=1):
    """How a tool call ended."""

    status: Status
    cause: Cause | None = None
    evidence: Evidence | None = None
    wording: str = ABSENT
    kind: str = ABSENT
    event: str | None = None  # of the hook that denied it


class Trace(msgspec.Struct, frozen=True, array_like=True, tag_field="fact", tag=2):
    """One piece of evidence that a hook fired."""

    form: Form
    event: str
    outcome: Outcome
    run: bool = False  # it stands for one run of one hook
    loose: bool = False  # it has no usable id, so it belongs to the firing beside it
    callback: bool = False  # the harness's own, not a user's hook
    errors: int = 0  # of a summary: entries of hookErrors that may be failures or blocks
    listed: bool = False  # of a summary: hookErrors or hookAdditionalContext holds something
    has_output: str = ABSENT  # of a summary


Fact = Shape | Verdict | Trace


class Layout:
    """Rows of numbers, packed one after another. Each number is aligned, so that a column can be read by stride."""

    def __init__(self, name: str, /, **columns: Literal["B", "I", "Q", "d"]) -> None:
        self.name, self.columns = name, columns
        self._offsets: dict[str, int] = {}
        codes = "<"
        for column, code in columns.items():
            codes += "x" * (-struct.calcsize(codes) % struct.calcsize(code))
            self._offsets[column] = struct.calcsize(codes)
            codes += code
        row = struct.Struct(codes + "x" * (-struct.calcsize(codes) % 8))
        self.pack, self.size = row.pack, row.size

    def column(self, rows: bytes, name: str) -> "array[Any]":
        cells = array(self.columns[name], rows)
        return cells[self._offsets[name] // cells.itemsize :: self.size // cells.itemsize]


# `record` is a position in the part's records. A time is in seconds. For a duration or an exit code, 0 means "not
# recorded" and n + 1 means n. With `running`, a `response` is a running total, which the harness repeats, and no id.
RECORDS = Layout("records", line="I", version="I", head="Q", body="Q", time="d", key="Q")
THREADS = Layout("threads", record="I", session="Q", agent="Q", side="B", parent="Q", replay="I", cwd="Q")
ORDINALS = Layout("ordinals", record="I", ordinal="I")
TURNS = Layout("turns", record="I", turn="Q", text="Q")
CALLS = Layout("calls", record="I", id="Q", tool="Q", name="Q", response="Q", text="Q")
RESULTS = Layout("results", record="I", id="Q", verdict="Q", source="Q", text="Q")
ITEMS = Layout("items", record="I", id="Q", declined="B")
USAGE = Layout(
    "usage",
    record="I",
    response="Q",
    input="I",
    output="I",
    cache_read="I",
    cache_write="I",
    reasoning="I",
    running="B",
)
TRACES = Layout("traces", record="I", trace="Q", id="Q", command="Q", duration="I", exit="I", text="Q")
LAYOUTS = {layout.name: layout for layout in (RECORDS, THREADS, ORDINALS, TURNS, CALLS, RESULTS, ITEMS, USAGE, TRACES)}
FACT_COLUMNS = ((RECORDS, "head"), (RECORDS, "body"), (CALLS, "tool"), (RESULTS, "verdict"), (TRACES, "trace"))


class Part(msgspec.Struct, array_like=True):
    """The rows of a file, or of one byte range of a large file."""

    harness: str | None = None  # None: not a transcript
    records: int = 0
    lines: int = 0
    tables: dict[str, bytes] = {}  # by the name of their layout
    facts: dict[int, bytes] = {}  # as MessagePack
    notes: dict[int, str] = {}
    damage: dict[str, int] = {}
    warnings: list[tuple[int, str]] = []  # (line, message): the first few
    error: str | None = None  # why the file could not be read


class Entry(msgspec.Struct):
    """One file that was found, or that a store remembers."""

    path: str | None  # None: deleted since it was stored
    size: int
    parts: list[Part] = []  # in order; none for a side file
    side: SideKind | None = None

    @property
    def harness(self) -> str | None:
        return self.parts[0].harness if self.parts else None

    def column(self, layout: Layout, name: str) -> "array[Any]":
        return layout.column(b"".join([part.tables.get(layout.name, b"") for part in self.parts]), name)

    @property
    def error(self) -> str | None:
        for part in self.parts:
            if part.error:
                return part.error
        return None


class Capture(msgspec.Struct, frozen=True, gc=False):
    """One hook payload."""

    harness: str  # a guess, which a join overrides
    session: int
    agent: int
    turn: int
    call: int
    time: float
    raw_event: str
    raw_keys: tuple[str, ...]
    tool: str
    path: str
    line: int
