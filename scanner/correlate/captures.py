"""Join hook captures to the transcripts: by the call's id where there is one, and otherwise by turn and order."""

import functools
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from scanner.correlate.tables import Tables
from scanner.grammars import ABSENT, OTHER
from scanner.schema.parts import Capture
from scanner.vocabulary import Vocabulary, Words

_SCHEMA: dict[str, Any] = {
    "event": pl.String,
    "keys": pl.List(pl.String),
    "joined": pl.Boolean,
    "traced": pl.Boolean,
    "by_order": pl.Boolean,
    "on_call": pl.Boolean,
    "record": pl.UInt32,
    "firing": pl.UInt32,
    "session": pl.UInt64,
    "tool": pl.String,
    "path": pl.String,
    "line": pl.UInt32,
    "unknown": pl.List(pl.List(pl.String)),  # (field, what was folded)
}


@dataclass
class _Link:
    capture: Capture
    event: str
    joined: bool = False
    by_order: bool = False
    record: int | None = None  # the nearest record known: its firing's, its call's, its turn's or its session's
    firing: int | None = None
    call: int | None = None


def join_captures(
    captures: list[Capture],
    tables: dict[str, Tables],
    vocabulary: Vocabulary,
    period: tuple[int, int] | None,
    only: str | None,
    warn: Callable[[str], None],
) -> Counter[str]:
    """Fills each harness's `captures`, and counts the captures that were `read` and `not_joined`."""
    harness_of = {session: name for name, table in tables.items() for session in table.spans["session"] if session}
    links: defaultdict[str, list[_Link]] = defaultdict(list)
    for capture in captures:
        name = harness_of.get(capture.session, capture.harness)
        if only in (None, name):
            links[name].append(_Link(capture, vocabulary.harnesses[name].fold("hook_event", capture.raw_event)))

    for name, table in tables.items():
        _join(links[name], table)
        if period:
            times = table.records["time"].gather(pl.Series([link.record for link in links[name]], dtype=pl.UInt32))
            dated = (
                (link, (link.capture.time or 0) * 1000 or time) for link, time in zip(links[name], times, strict=True)
            )
            links[name] = [link for link, time in dated if not time or period[0] <= time < period[1]]
        table.captures = _frame(links[name], vocabulary.harnesses[name])

    lost = [link.capture for group in links.values() for link in group if not link.joined]
    if lost:
        warn(f"captures whose transcript or call was not found: {len(lost):,}, from {lost[0].path}:{lost[0].line}")
    return Counter(read=sum(map(len, links.values())), not_joined=len(lost))


def _frame(links: list[_Link], words: Words) -> pl.DataFrame:
    @functools.cache
    def outline(event: str, keys: tuple[str, ...]) -> tuple[list[str], list[list[str]]]:
        found = [("hook_event", event), *(("capture_key", key) for key in keys)]
        unknown = [[field, _printable(word[:100])] for field, word in found if words.fold(field, word) == OTHER]
        return sorted({words.fold("capture_key", key) for key in keys}), unknown

    rows = []
    for link in links:
        capture = link.capture
        keys, unknown = outline(capture.raw_event, capture.raw_keys)
        joins = (link.joined, link.firing is not None, link.by_order, link.call is not None, link.record, link.firing)
        place = (capture.session, _printable(capture.tool), _printable(capture.path), capture.line)
        rows.append((link.event, keys, *joins, *place, unknown))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _join(links: list[_Link], tables: Tables) -> None:
    starts = dict(tables.spans.select("session", "start").reverse().iter_rows())
    agents = dict(tables.spans.drop_nulls("agent").select("agent", "start").reverse().iter_rows())
    turns = tables.turns.drop_nulls("turn")
    turn_records = dict(turns.select("turn", "record").reverse().iter_rows())
    calls = {id: (call, record) for id, call, record in tables.calls.select("id", "call", "record").iter_rows()}
    known_items = tables.items.drop_nulls("call").select("id", "call", "record")
    calls |= {id: (call, record) for id, call, record in known_items.iter_rows() if id not in calls}
    script_turns = _script_turns(tables, turns)

    for link in links:
        capture = link.capture
        if not capture.session or capture.session not in starts:
            continue
        link.record = agents.get(capture.agent, turn_records.get(capture.turn, starts[capture.session]))
        if capture.call in calls and capture.call:
            link.call, link.record = calls[capture.call]
        elif capture.call and link.event not in tables.harness.callless_events:
            # A call inside a script may have left no id. Its turn must then hold a script.
            link.by_order = capture.turn in script_turns
            if not link.by_order:
                continue
        link.joined = True

    firings = _firings(tables, turns)
    on_call = {(row["event"], row["call"]): row for row in firings if row["call"] is not None}
    taken = set()
    for link in links:
        row = on_call.get((link.event, link.call))
        if row and row["firing"] not in taken:
            link.firing, link.record = row["firing"], row["record"]
            taken.add(link.firing)

    # First within a turn; then, for the firings and captures that have no turn on disk, within the session.
    for by_turn in (True, False):
        pools: defaultdict[tuple[object, ...], deque[dict[str, Any]]] = defaultdict(deque)
        for row in firings:
            if row["firing"] not in taken:
                pools[row["session"], row["agent"], row["event"], row["turn"] if by_turn else None].append(row)
        for link in links:
            capture = link.capture
            has_turn = capture.turn in turn_records and link.event not in tables.harness.turnless_events
            if not link.joined or link.firing is not None or has_turn != by_turn:
                continue
            agent = capture.agent if capture.agent in agents else None
            pool = pools.get((capture.session, agent, link.event, capture.turn if by_turn else None), ())
            row = next((row for row in pool if link.call is None or row["call"] is None), None)
            if row and isinstance(pool, deque):
                pool.remove(row)
                link.firing, link.record, link.by_order = row["firing"], row["record"], True
                taken.add(link.firing)


def _with_turn(frame: pl.DataFrame, tables: Tables, turns: pl.DataFrame) -> pl.DataFrame:
    marks = tables.at(turns.select("record", "turn"), "thread")
    return tables.at(frame, "thread").sort("record").join_asof(marks, on="record", by="thread", check_sortedness=False)


def _script_turns(tables: Tables, turns: pl.DataFrame) -> set[int]:
    calls = tables.calls.filter(pl.col("tool").is_in(tables.harness.script_tools)).select("record")
    return set(_with_turn(calls, tables, turns)["turn"].drop_nulls())


def _firings(tables: Tables, turns: pl.DataFrame) -> list[dict[str, Any]]:
    firings = tables.at(_with_turn(tables.firings, tables, turns), "session", "agent", "subagent")
    rows = firings.with_columns(role=tables.records["role"].gather(firings["step"])).to_dicts()
    for row in rows:
        if row["event"] == ABSENT and row["outcome"] == "context" and tables.harness.context_event:
            row["event"] = tables.harness.context_event(row["role"], row["subagent"])
        elif row["event"] == "UserPromptSubmit" and row["refused"] and row["outcome"] != "halted":
            row["turn"] = None  # a blocked prompt is not written, so the turn before it is not its own
    return rows
