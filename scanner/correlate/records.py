"""Complete the table of records: role, span, version and time."""

import polars as pl

from scanner.correlate.cells import repeat
from scanner.correlate.frames import ROLE, Frames


def complete(frames: Frames, spans: pl.DataFrame, record_ids: bool) -> pl.DataFrame:
    records = frames.take("records")
    roles = pl.Series([shape.role for shape in frames.shapes], dtype=ROLE)
    starts = spans["start"].to_list()
    lengths = [end - start for start, end in zip(starts, [*starts[1:], len(records)], strict=True)]
    span = repeat(list(range(len(starts))), lengths)
    records = records.with_columns(
        role=roles.gather(records["body"]).fill_null(roles.gather(records["head"])), span=span
    )
    if not record_ids:  # only a header has a version; a replayed header must not pass its own on
        records = records.with_columns(
            pl.col("version").fill_null(pl.col("version").gather(spans["record"]).gather(span))
        )

    takers, givers = _nearest(records["version"].is_null(), span, spans["file"])
    records = records.with_columns(_taken(records["version"], takers, givers))
    takers, givers = _nearest(records["time"].is_null() & ~records["time_unreadable"], span, spans["file"])
    return records.with_columns(_taken(records[name], takers, givers) for name in ("time", "time_unreadable"))


def _nearest(lacks: pl.Series, span: pl.Series, files: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The records that lack a value, and for each the nearest of its file that has one; of two, the earlier."""
    takers = lacks.arg_true()
    run = takers.to_frame("taker").select(
        first=pl.when(pl.col("taker").diff().ne_missing(1)).then("taker").forward_fill().cast(pl.Int64),
        last=pl.when(pl.col("taker").diff().shift(-1).ne_missing(1)).then("taker").backward_fill().cast(pl.Int64),
    )
    before, after = ((run[edge] + step).clip(0, max(0, len(lacks) - 1)) for edge, step in (("first", -1), ("last", 1)))
    own, here = files.gather(span.gather(takers)), takers.cast(pl.Int64)
    has_before, has_after = ((files.gather(span.gather(side)) == own) & ~lacks.gather(side) for side in (before, after))
    use_before = has_before & (~has_after | (here - before <= after - here))
    return takers, before.zip_with(use_before, after.zip_with(has_after, here))


def _taken(values: pl.Series, takers: pl.Series, givers: pl.Series) -> pl.Series:
    return values.clone().scatter(takers, values.gather(givers)) if len(takers) else values
