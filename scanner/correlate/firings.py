"""Join the traces of hooks into firings, so that one firing counts once however many records it left."""

import polars as pl

from scanner.correlate.frames import FORM, OUTCOME, at
from scanner.rows import BROKEN

TOOL_EVENTS = ["PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied"]

# A record in one of these roles lies between two firings of an event.
_STEPS = ["turn", "prompt", "reply", "final", "result", "item", "compaction"]

form, outcome, event = pl.col("form"), pl.col("outcome"), pl.col("event")


def group_traces(traces: pl.DataFrame, denials: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """The traces, with the denials that hooks made, each with the number of its `firing`."""
    refusals = denials.filter(event.is_not_null()).select(
        "record",
        "id",
        "call",
        "event",
        command="source",
        text="reason",
        form=pl.lit("denial", FORM),
        outcome=pl.lit("blocked", OUTCOME),
    )
    traces = pl.concat([traces, refusals], how="diagonal").sort("record", maintain_order=True)
    traces = at(traces, records, "conversation").with_columns(
        pl.col("run", "loose", "callback").fill_null(False),
        pl.col("duration", "exit", "errors", "command").fill_null(0),
    )
    traces = traces.with_columns(
        step=_last(records, _STEPS, traces["record"]), prompt=_last(records, ["turn", "prompt"], traces["record"])
    )

    # Evidence about a call is joined by the call's id, wherever it stands. The rest is joined among neighbours.
    on_call = (event.is_in(TOOL_EVENTS) | (form == "denial")) & (pl.col("id") != 0)
    place = ("conversation", "step", "event")
    closes = (form == "notice") | ((form == "echo") & (outcome == "halted") & form.shift(-1).ne_missing("notice"))
    traces = traces.with_columns(on_call=on_call, closes=closes.cast(pl.UInt32))
    traces = traces.with_columns(refusal=pl.col("closes").cum_sum() - pl.col("closes"))
    own_id = pl.when(~pl.col("loose") & (pl.col("id") != 0)).then("id")
    beside = pl.coalesce(own_id.forward_fill(), own_id.backward_fill()).over(*place, "refusal")
    near = pl.when(~pl.col("on_call"))
    key = pl.struct(
        "event",
        "call",
        near.then("conversation").alias("conversation"),
        near.then("step").alias("step"),
        near.then("refusal").alias("refusal"),
        pl.when("on_call").then("id").otherwise(beside).alias("id"),
    )
    traces = traces.with_row_index("row").with_columns(key=key.hash())
    traces = traces.with_columns(firing=pl.col("row").min().over("key"))

    # An unmarked entry of hookErrors looks like a block, unless the firing's failure attachments account for all.
    failures = ((form == "attachment") & (outcome == "failed")).sum().over("firing")
    explained = (form == "summary") & (outcome == "blocked") & pl.col("errors").is_between(1, failures)
    return traces.with_columns(outcome=pl.when(explained).then(pl.lit("failed", OUTCOME)).otherwise(outcome)).drop(
        "row", "key", "closes", "refusal"
    )


def firings_of(traces: pl.DataFrame) -> pl.DataFrame:
    """A row for each firing in which a user's hook took part, at its first record."""
    return (
        traces.filter(~pl.col("callback"))
        .group_by("firing")
        .agg(
            pl.col("record", "event", "conversation", "step", "prompt", "call").first(),
            id=pl.col("id").filter("on_call").first(),
            outcome=outcome.min(),
            broken=outcome.is_in(BROKEN).any(),
        )
        .sort("firing")
    )


def summaries_of(traces: pl.DataFrame, calls: pl.DataFrame, usage: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """A row for each Stop summary, with its firing's outcome and the kind of thing that its id also names."""
    summaries = traces.with_columns(
        outcome=outcome.min().over("firing"), hooks=(form == "entry").sum().over("record")
    ).filter(form == "summary")
    ids = summaries["id"].implode()
    places = {
        "tool-call": calls["id"],
        "record": records["key"],
        "response": usage["response"],
        "hook-record": traces.filter(form.is_in(["attachment", "progress", "line"]))["id"],
    }
    matches = [
        pl.when(pl.col("id").is_in(known.filter(known.is_in(ids)).implode())).then(pl.lit(name))
        for name, known in places.items()
    ]
    absent = pl.when(pl.col("id") == 0).then(pl.lit("no-id"))
    return summaries.select(
        "record",
        "firing",
        "outcome",
        "hooks",
        "listed",
        "has_output",
        matches=pl.coalesce(absent, *matches, pl.lit("nothing")),
    )


def durations_of(traces: pl.DataFrame) -> pl.DataFrame:
    """A row for each timed run of a user's hook. A summary's entries repeat its attachments, and are preferred."""
    summarised = (form == "entry").any().over("firing")
    timed = pl.col("run") & ~pl.col("callback") & (pl.col("duration") > 0) & ((form == "entry") | ~summarised)
    return traces.filter(timed).select("record", "event", ms=pl.col("duration") - 1)


def chains_of(firings: pl.DataFrame) -> pl.DataFrame:
    """A row for each run of Stop blocks that neither a prompt nor a Stop that passed came between."""
    stops = firings.filter((event == "Stop") & (outcome != "unknown")).sort("conversation", "record")
    return (
        stops.with_columns(chain=pl.struct("conversation", "prompt", blocked=outcome == "blocked").rle_id())
        .filter(outcome == "blocked")
        .group_by("chain")
        .agg(record=pl.col("record").first(), length=pl.len(), firings="firing")
        .sort("record")
    )


def failed_open(calls: pl.DataFrame, firings: pl.DataFrame) -> pl.Series:
    """For each call: it is known to have run, although a PreToolUse hook on it failed or was cut off."""
    unguarded = firings.filter((event == "PreToolUse") & pl.col("broken"))["call"].drop_nulls()
    return calls["call"].is_in(unguarded.implode()) & calls["status"].is_in(["ok", "error", "stopped"]).fill_null(False)


def _last(records: pl.DataFrame, roles: list[str], positions: pl.Series) -> pl.Series:
    """For each position, the last record at or before it that has one of these roles; null if there is none."""
    marks = records["role"].is_in(roles).arg_true()
    padded = pl.concat([pl.Series([None], dtype=pl.UInt32), marks.alias("")])
    return padded.gather(marks.search_sorted(positions, side="right"))
