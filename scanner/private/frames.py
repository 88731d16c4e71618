"""The calls, denials and hook firings as data frames with names. docs/export.md describes the columns."""

import polars as pl

from scanner.correlate.texts import as_written
from scanner.private.naming import PLACE, Named
from scanner.private.runs import runs_of

TEXT_COLUMNS = ("input", "output", "reason", "message")


def frames_of(named: list[Named], text: bool) -> dict[str, pl.DataFrame]:
    """Each table has as many rows as the scan counts. Without `text`, the columns of free text are left out."""
    tables = {"calls": calls_of, "denials": denials_of, "firings": firings_of}
    return {name: stacked([table(one, text) for one in named]) for name, table in tables.items()}


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Several harnesses' rows, oldest first."""
    frame = pl.concat(frames).sort("time", "file", "line", maintain_order=True)
    return frame.drop("record", "call", "firing", strict=False)


def calls_of(named: Named, text: bool) -> pl.DataFrame:
    tables = named.tables
    calls = tables.calls.filter(~pl.col("orphan"))
    made = named.texts.rows("calls", calls["record"], calls["nth"])
    opened = pl.col("call").is_in(tables.whole.failed_open["call"].implode())
    columns: list[pl.Series | pl.Expr] = [
        named.column(made, "id").alias("call_id"),
        _tools(named, calls),
        pl.col("status").cast(pl.String).fill_null("no-result"),
        pl.when(opened | tables.audited(calls)).then(opened).alias("failed_open"),
    ]
    if text:
        ended = named.texts.rows("results", calls["ended"], calls["ended_nth"])
        columns += [named.column(made, "input", as_written), named.column(ended, "text").alias("output")]
    return named.place(calls).select(*PLACE, *columns, "record", "call")


def denials_of(named: Named, text: bool) -> pl.DataFrame:
    denials = named.tables.denials
    ended = named.texts.rows("results", denials["ended"], denials["ended_nth"])
    made = named.texts.rows("calls", denials["made"].set(denials["orphan"], None), denials["nth"])
    columns: list[pl.Series | pl.Expr] = [
        named.column(made, "id").fill_null(named.column(ended, "id")).alias("call_id"),
        _tools(named, denials),
        pl.col("cause", "evidence", "kind", "wording", "next").cast(pl.String),
        named.commands(denials["source"]).alias("by"),
    ]
    if text:
        columns += [named.column(ended, "text").alias("reason")]
    return named.place(denials).select(*PLACE, *columns, "record", "call")


def firings_of(named: Named, text: bool) -> pl.DataFrame:
    tables = named.tables
    runs = runs_of(tables).filter(~pl.col("callback"))
    hooks = (
        runs.with_columns(hook=named.commands(runs["command"]))
        .group_by("firing")
        .agg(
            hooks=pl.col("hook").drop_nulls().unique(maintain_order=True),
            duration_ms=pl.col("duration_ms").max(),
            worded=pl.col("worded").drop_nulls().first(),
        )
    )
    firings = tables.firings.join(hooks, on="firing", how="left", maintain_order="left")
    named.texts.names("traces", "id", firings["id"])
    columns: list[pl.Series | pl.Expr] = [
        pl.col("event", "outcome").cast(pl.String),
        named.texts.names("results", "id", firings["id"]).alias("call_id"),
        pl.col("hooks", "duration_ms"),
    ]
    if text:
        columns += [named.trace_texts(tables.traces[firings["worded"]]).alias("message")]
    return named.place(firings).select(*PLACE, *columns, "record", "firing")


def _tools(named: Named, calls: pl.DataFrame) -> pl.Series:
    """Real names, and where those are gone the words of the vocabulary."""
    words = calls["tool"].cast(pl.String).set(calls["name"].is_null(), None)
    return named.texts.names("calls", "name", calls["name"]).fill_null(words).alias("tool")
