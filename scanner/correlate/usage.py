"""Count the tokens of each API response once."""

import polars as pl

from scanner.correlate.frames import at
from scanner.grammars import ABSENT

COUNTERS = ("input", "output", "cache_read", "cache_write", "reasoning")


def responses_by_id(usage: pl.DataFrame, records: pl.DataFrame, models: pl.Series) -> pl.DataFrame:
    """A row for each response. One that spans several records has the largest value of each counter."""
    usage = usage.filter(records["kept"].gather(usage["record"]))
    usage = usage.with_columns(pl.col("model").fill_null(models.gather(records["body"].gather(usage["record"]))))
    named = pl.col("response").is_not_null()
    merged = usage.filter(named).group_by("response").agg(pl.col("record", "model").first(), pl.col(COUNTERS).max())
    unnamed = usage.filter(~named).select(merged.columns)
    return pl.concat([merged, unnamed]).with_columns(pl.col("model").fill_null(ABSENT))


def responses_by_event(
    usage: pl.DataFrame, records: pl.DataFrame, spans: pl.DataFrame, models: pl.Series
) -> pl.DataFrame:
    """Running totals are repeated, and newer turns report each response a second time in a record of its own."""
    starts = pl.col("file").ne_missing(pl.col("file").shift())
    context = at(records.select("span", "role", "kept"), spans, "file", by="span").with_columns(
        turn=(starts | pl.col("role").eq_missing("turn")).cum_sum(),
        model=pl.coalesce(models.gather(records["body"]), pl.when(starts).then(pl.lit(ABSENT, pl.Categorical))),
    )
    usage = at(
        usage.drop("model"), context.with_columns(pl.col("model").forward_fill()), "turn", "model", "file", "kept"
    )
    running, total = pl.col("running"), pl.struct("file", "response").hash()
    repeated = running & total.eq_missing(pl.when(running).then(total).forward_fill().shift())
    reported_twice = running & (~running).any().over("turn")
    usage = usage.filter(~repeated & ~reported_twice & pl.col("kept"))
    return usage.select(pl.when(~running).then("response"), "record", "model", *COUNTERS)
