"""`scan timeline`: what happened in one session, in order."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from scanner.private.frames import calls_of, denials_of, firings_of
from scanner.private.naming import Named

Event = dict[str, Any]

# Events in one record come in this order.
_KINDS = ("subagent", "prompt", "call", "hook", "denial", "stop-chain", "compaction", "capture")
# Where a capture that left no trace stands, if its place is known only from its call or turn.
_AFTER_RESULT = ("PostToolUse", "PostToolUseFailure", "PermissionDenied")
_BEFORE_TURN = (
    "SessionStart",
    "SubagentStart",
    "Setup",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "InstructionsLoaded",
)


def timeline_view(named: Named, session: str | None, show_text: bool) -> dict[str, Any]:
    if session is not None:
        named.keep_spans(named.id_names(named.tables.spans["session"]).eq_missing(session))
    records = _records(named)
    # Times step backwards within a file, so a record is never placed before one that was written earlier.
    clock = records.select(pl.col("time").fill_null(0).cum_max().over("file")).to_series()
    events = sorted(
        [*_events(named, show_text), *_captures(named)],
        key=lambda event: (clock[event["record"]], event["record"], event.pop("nudge", 0), _KINDS.index(event["kind"])),
    )
    for event in events:
        del event["record"]
    project = named.project_names(named.projects.gather(records.filter("inside")["span"].head(1)))
    return {"harness": named.tables.name, "session": session, "project": next(iter(project), None), "events": events}


def _records(named: Named) -> pl.DataFrame:
    tables = named.tables
    return tables.at(tables.records.with_row_index("record"), "file", "thread", "subagent").with_columns(
        inside=tables.inside
    )


def _events(named: Named, show_text: bool) -> Iterator[Event]:
    tables = named.tables

    def rows(kind: str, frame: pl.DataFrame, *columns: str | pl.Expr, text: tuple[str, ...] = ()) -> list[Event]:
        shown = (*columns, *(text if show_text else ()))
        return frame.select(pl.lit(kind).alias("kind"), "time", "agent", *shown, "file", "line", "record").to_dicts()

    counted = _records(named).filter(pl.col("kept") & pl.col("inside"))
    starts = counted.filter("subagent").unique("thread", keep="first")
    yield from rows("subagent", named.place(starts.select("record")))
    prompts = tables.at(tables.turns, "role").filter(pl.col("role") == "prompt")
    texts = named.texts.rows("turns", prompts["record"], prompts["nth"])
    yield from rows("prompt", named.place(prompts).with_columns(named.column(texts, "text")), text=("text",))
    yield from rows(
        "call", calls_of(named, show_text), "call_id", "tool", "status", "failed_open", text=("input", "output")
    )
    captured = pl.col("firing").is_in(
        [] if tables.captures is None else tables.captures["firing"].drop_nulls().implode()
    )
    columns = ("event", "outcome", "call_id", "hooks", "duration_ms", captured.alias("captured"))
    yield from rows("hook", firings_of(named, show_text), *columns, text=("message",))
    yield from rows(
        "denial", denials_of(named, show_text), "call_id", "tool", "cause", "evidence", "by", "next", text=("reason",)
    )
    yield from rows("stop-chain", named.place(tables.chains), "length")
    yield from rows("compaction", named.place(counted.filter(pl.col("role") == "compaction").select("record")))


def _captures(named: Named) -> Iterator[Event]:
    """The firings that left no trace. Each stands beside its call, or at the start or the end of its turn."""
    tables = named.tables
    if tables.captures is None:
        return
    results = dict(tables.calls.drop_nulls("ended").select("record", "ended").iter_rows())
    records = _records(named)
    turn = pl.col("record").is_in(tables.turns.drop_nulls("turn")["record"].implode()).cum_sum()
    ends = records.select(turn=pl.col("record").max().over("file", turn), file=pl.col("record").max().over("file"))
    for capture in tables.captures.filter(pl.col("joined") & ~pl.col("traced")).iter_rows(named=True):
        event, record, nudge = capture["event"], capture["record"], 1
        if capture["on_call"]:
            record = results.get(record, record) if event in _AFTER_RESULT else record
        elif event in _BEFORE_TURN:
            nudge = -2 if event == "SessionStart" else -1
        else:
            last = "file" if event in ("SessionEnd", "SubagentStop") else "turn"
            record, nudge = ends[last][record], 2 + (event == "SessionEnd")
        if records["inside"][record]:
            place = {"file": capture["path"], "line": capture["line"], "record": record, "nudge": nudge}
            yield {
                "kind": "capture",
                "time": None,
                "agent": None,
                "event": event,
                "tool": capture["tool"] or None,
                "place_known": nudge != 2 or event in ("Stop", "StopFailure", "SubagentStop"),
                **place,
            }
