"""The calls, denials and hook firings as data frames with names. docs/export.md describes the columns."""

import polars as pl

from scanner.correlate.tables import unauditable
from scanner.private.naming import PLACE, Named
from scanner.private.runs import runs_of

TEXT_COLUMNS = ("input", "output", "reason", "message")


def frames_of(named: list[Named], text: bool) -> dict[str, pl.DataFrame]:
    """Each table has as many rows as the scan counts. Without `text`, the columns of free text are left out."""
    tables = {"calls": calls_of, "denials": denials_of, "firings": firings_of}
    whole = {name: stacked([table(one) for one in named]) for name, table in tables.items()}
    return {name: frame.drop(() if text else TEXT_COLUMNS, strict=False) for name, frame in whole.items()}


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Several harnesses' rows, oldest first."""
    frame = pl.concat(frames).sort("time", "file", "line", maintain_order=True)
    return frame.drop("record", "call", "firing", strict=False)


def calls_of(named: Named) -> pl.DataFrame:
    calls = named.tables.calls.filter(~pl.col("orphan"))
    auditable = named.tables.placed(calls).select(~unauditable(named.tables.harness)).to_series()
    calls = named.place(calls, call_id="id", tool="name", input="text", output="reason")
    status = pl.col("status").cast(pl.String).fill_null("no-result")
    failed_open = pl.when(pl.col("failed_open") | auditable).then("failed_open")
    return calls.select(*PLACE, "call_id", "tool", status, failed_open, "input", "output", "record", "call")


def denials_of(named: Named) -> pl.DataFrame:
    denials = named.place(named.tables.denials, call_id="id", tool="name", by="source", reason="reason")
    words = pl.col("cause", "evidence", "kind", "wording", "next").cast(pl.String)
    return denials.select(*PLACE, "call_id", "tool", words, "by", "reason", "record", "call")


def firings_of(named: Named) -> pl.DataFrame:
    runs = runs_of(named).filter(~pl.col("callback"))
    hooks = runs.group_by("firing").agg(
        hooks=pl.col("hook").drop_nulls().unique(maintain_order=True),
        duration_ms=pl.col("duration_ms").max(),
        message=pl.col("message").drop_nulls().first(),
    )
    firings = named.place(named.tables.firings, call_id="id").join(hooks, on="firing", how="left")
    words = pl.col("event", "outcome").cast(pl.String)
    return firings.select(*PLACE, words, "call_id", "hooks", "duration_ms", "message", "record", "firing")
