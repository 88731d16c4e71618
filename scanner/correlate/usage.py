"""Count the tokens of each API response once."""

import polars as pl

from scanner.correlate.frames import Frames, at
from scanner.grammars import ABSENT

COUNTERS = ("input", "output", "cache_read", "cache_write", "reasoning")


def responses_of(usage: pl.DataFrame, frames: Frames, records: pl.DataFrame, record_ids: bool) -> pl.DataFrame:
    """A row for each response. One that spans several records has the largest value of each counter."""
    models = pl.Series(
        [next((word for field, word in shape.values if field == "model"), None) for shape in frames.shapes],
        dtype=pl.Categorical,
    )
    usage = at(usage, records, "kept", "file", "body")
    usage = usage.with_columns(model=models.gather(usage["body"]))
    if not record_ids:
        usage = _from_events(usage, records, models)
    usage = usage.filter("kept").drop("kept", "file", "body", "running")
    named = pl.col("response") != 0
    merged = usage.filter(named).group_by("response").agg(pl.col("record", "model").first(), pl.col(COUNTERS).max())
    return pl.concat([merged, usage.filter(~named)], how="diagonal").with_columns(pl.col("model").fill_null(ABSENT))


def _from_events(usage: pl.DataFrame, records: pl.DataFrame, models: pl.Series) -> pl.DataFrame:
    """Running totals are repeated, and newer turns report each response a second time in a record of its own."""
    starts = pl.col("file").is_first_distinct()
    context = records.select(
        turn=(starts | (pl.col("role") == "turn")).cum_sum(),
        model=pl.coalesce(models.gather(records["body"]), pl.when(starts).then(pl.lit(ABSENT, pl.Categorical))),
    ).with_columns(pl.col("model").forward_fill())
    usage = at(usage, context, "turn", "model")
    running = pl.col("running")
    before = pl.when(running).then(pl.struct("file", "response").hash()).forward_fill().shift()
    repeated = running & pl.struct("file", "response").hash().eq_missing(before)
    reported_twice = running & (~running).any().over("turn")
    return usage.filter(~repeated & ~reported_twice).drop("turn").with_columns(response=pl.lit(0, pl.UInt64))
