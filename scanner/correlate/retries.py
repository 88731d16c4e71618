"""Find the later call that does what a denied call tried to: in the same conversation, before a person spoke again."""

import bisect
import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from scanner.actions import Action, clues, might_repeat, same_thing
from scanner.correlate.activity import conversation_of
from scanner.correlate.tables import Tables
from scanner.correlate.texts import Texts, action_in
from scanner.schema.facts import RAN

LOOKAHEAD = 1000  # calls; this keeps the work in proportion to the input

_SCHEMA: dict[str, Any] = {
    "denial": pl.UInt32,  # the denied call
    "denial_id": pl.UInt64,
    "record": pl.UInt32,  # and the rest is the retry's
    "nth": pl.UInt32,
    "nested": pl.Boolean,  # it is a row of the items, not of the calls
    "id": pl.UInt64,
    "status": pl.String,
    "ran": pl.Boolean,  # null where the disk does not say
    "seconds": pl.Float64,
}
_NOT_RUN = ("denied", "skipped")


class _Call(NamedTuple):
    time: int
    record: int
    nth: int
    nested: bool
    thread: int
    id: int | None
    status: str | None
    ran: bool | None


def retries_of(tables: Tables, texts: Texts, remembered: set[tuple[int, int]]) -> pl.DataFrame:
    """A row for each denial with a retry: the first that ran, or else the first.

    `remembered` has the ids of pairs that were found while their text could still be read.
    """
    denials = _placed(tables, tables.denials.filter(~pl.col("orphan")))
    denials = denials.with_columns(made_at=tables.records["time"].gather(denials["made"]))
    windows = list(_windows(tables.whole, denials.to_dicts())) if len(denials) else []
    denials = denials.filter(pl.Series(list(map(bool, windows)), dtype=pl.Boolean))  # most are followed by a prompt
    attempts = (_action(tables, row) for row in texts.rows("calls", denials["made"], denials["nth"]))
    known = {denial for denial, _ in remembered}
    asked = [
        (denial, window, action, signs)
        for denial, window, action in zip(denials.to_dicts(), filter(None, windows), attempts, strict=True)
        if (signs := clues(action) if action else ()) or denial["id"] in known
    ]
    later = _read(texts, {call for _, window, _, _ in asked for call in window})

    @functools.cache
    def action_of(call: _Call) -> Action | None:
        return _action(tables, later[call])

    rows = []
    for denial, window, action, signs in asked:
        best = None
        for call in window:
            row = later[call]
            if action is None or isinstance(row, str):
                repeats = (denial["id"], call.id) in remembered
            else:
                other = action_of(call) if row and row.input and might_repeat(signs, bytes(row.input)) else None
                repeats = other is not None and same_thing(action, other)
            if repeats and (best is None or call.ran):
                best = call
                if call.ran:
                    break
        if best:
            seconds = max(0, best.time - denial["time"]) / 1000 if best.time and denial["time"] else None
            rows.append((denial["call"], denial["id"], *best[1:4], *best[5:], seconds))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _action(tables: Tables, row: Any) -> Action | None:
    return None if row is None or isinstance(row, str) else action_in(tables.harness, row)


def _placed(tables: Tables, frame: pl.DataFrame) -> pl.DataFrame:
    """A thread that names no session is a conversation of its own."""
    frame = tables.at(frame, "time", "thread")
    return frame.with_columns(pl.col("time").fill_null(0), conversation_of(tables, frame).fill_null(frame["thread"]))


def _windows(tables: Tables, denials: list[dict[str, Any]]) -> Iterator[list[_Call]]:
    """For each denial, the calls that may be its retry. In a thread their order is sure; across threads, time tells."""
    concerned = pl.Series([denial["conversation"] for denial in denials], dtype=pl.UInt64)
    calls = _calls_in(tables, concerned)
    conversations, times = calls["conversation"].to_list(), calls["time"].to_list()
    records, threads = calls["record"].to_list(), calls["thread"].to_list()
    call_at = functools.cache(calls.select(_Call._fields).row)
    prompts = _placed(tables, tables.prompts.select("record")).filter(pl.col("conversation").is_in(concerned.implode()))
    in_thread: defaultdict[int, list[tuple[float, float]]] = defaultdict(lambda: [(math.inf, math.inf)])
    in_conversation: defaultdict[int, list[float]] = defaultdict(lambda: [math.inf])
    for record, time, thread, conversation in prompts.iter_rows():
        bisect.insort(in_thread[thread], (record, time))
        bisect.insort(in_conversation[conversation], time)

    for denial in denials:
        own, time, conversation = denial["thread"], denial["time"], denial["conversation"]
        here, anywhere = in_thread[own], in_conversation[conversation]
        last_record, last_time = here[bisect.bisect(here, (denial["record"], math.inf))]
        last_time = min(last_time, anywhere[bisect.bisect(anywhere, time)])
        among = bisect.bisect_left(conversations, conversation), bisect.bisect_right(conversations, conversation)
        first = bisect.bisect_left(times, min(time, denial["made_at"] or 0), *among)
        end = min(first + LOOKAHEAD, bisect.bisect_right(times, last_time, *among))
        yield [
            _Call._make(call_at(at))
            for at in range(first, end)
            if (denial["after"] <= records[at] < last_record if threads[at] == own else time < times[at] < last_time)
        ]


def _calls_in(tables: Tables, conversations: pl.Series) -> pl.DataFrame:
    status = pl.col("status")
    ran = pl.when(status.is_in(RAN)).then("started").when(status.is_in(_NOT_RUN)).then(False).alias("ran")
    columns = ("record", "nth", "id", status, ran)
    made = tables.calls.select(*columns, nested=False).filter(~tables.calls["orphan"])
    made = _placed(tables, pl.concat([made, tables.nested_calls.select(*columns, nested=True)]))
    made = made.filter(pl.col("conversation").is_in(conversations.implode())).sort("record")
    # A clock may step back, but a call never comes before one that its thread wrote earlier.
    return made.with_columns(pl.col("time").cum_max().over("thread")).sort("conversation", "time", "record")


def _read(texts: Texts, calls: set[_Call]) -> dict[_Call, Any]:
    rows: dict[_Call, Any] = {}
    for nested, table in ((False, "calls"), (True, "items")):
        if group := [call for call in calls if call.nested == nested]:
            places = pl.DataFrame([call[1:3] for call in group], {"record": pl.UInt32, "nth": pl.UInt32}, orient="row")
            rows |= dict(zip(group, texts.rows(table, places["record"], places["nth"]), strict=True))
    return rows
