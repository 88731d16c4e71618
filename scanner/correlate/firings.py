"""What the firings of hooks add up to."""

import polars as pl

from scanner.schema.facts import BROKEN, RAN

form, outcome, event = pl.col("form"), pl.col("outcome"), pl.col("event")


def firings_of(traces: pl.DataFrame) -> pl.DataFrame:
    """A row for each firing in which a user's hook took part, at its first record.

    It `refused` something if it blocked or halted, or if the harness says that it did, as when a hook fails closed.
    """
    return (
        traces.filter(~pl.col("callback"))
        .group_by("firing")
        .agg(
            pl.col("record", "event", "thread", "step", "prompt", "call").first(),
            id=pl.when("on_call").then("id").max(),
            outcome=outcome.min(),
            refused=(outcome.is_in(["blocked", "halted"]) | form.is_in(["echo", "notice"])).any(),
        )
        .sort("firing")
    )


def summaries_of(traces: pl.DataFrame, calls: pl.DataFrame, usage: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """A row for each Stop summary, with its firing's outcome and the kind of thing that its id also names."""
    summaries = traces.with_columns(
        outcome=outcome.min().over("firing"), hooks=(form == "entry").sum().over("record")
    ).filter(form == "summary")
    ids = summaries["id"].drop_nulls().implode()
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
    absent = pl.when(pl.col("id").is_null()).then(pl.lit("no-id"))
    return summaries.select(
        "record",
        "firing",
        "outcome",
        "hooks",
        "has_entries",
        "has_output",
        matches=pl.coalesce(absent, *matches, pl.lit("nothing")),
    )


def durations_of(traces: pl.DataFrame) -> pl.DataFrame:
    """A row for each timed run of a user's hook. A summary's entries repeat its attachments, and are preferred."""
    summarised = (form == "entry").any().over("firing")
    timed = pl.col("run") & ~pl.col("callback") & pl.col("duration").is_not_null() & ((form == "entry") | ~summarised)
    return traces.filter(timed).select("record", "event", ms="duration")


def chains_of(firings: pl.DataFrame) -> pl.DataFrame:
    """A row for each run of Stop blocks that neither a prompt nor a Stop that passed came between."""
    stops = firings.filter((event == "Stop") & (outcome != "unknown")).sort("thread", "record")
    return (
        stops.with_columns(chain=pl.struct("thread", "prompt", blocked=outcome == "blocked").rle_id())
        .filter(outcome == "blocked")
        .group_by("chain")
        .agg(record=pl.col("record").first(), length=pl.len(), firings="firing")
        .sort("record")
    )


def failed_open(calls: pl.DataFrame, traces: pl.DataFrame) -> pl.DataFrame:
    """The calls that are known to have run, although a PreToolUse hook on them failed or was cut off."""
    broken = traces.filter((event == "PreToolUse") & outcome.is_in(BROKEN) & ~pl.col("callback"))
    return calls[broken["call"].drop_nulls().unique().sort()].filter(pl.col("status").is_in(RAN) & pl.col("started"))
