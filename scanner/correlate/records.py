"""Complete the table of records: role, owner, version and time, and whether each is a copy."""

import polars as pl

from scanner.correlate.copies import originals_by_id, originals_by_place
from scanner.correlate.frames import ROLE, Frames, repeat
from scanner.grammars import NO_NUMBER


def complete(frames: Frames, threads: pl.DataFrame, record_ids: bool, keep_copies: bool) -> pl.DataFrame:
    records = frames.tables.pop("records")
    roles = pl.Series([shape.role or None for shape in frames.shapes], dtype=ROLE)
    starts = threads["start"].to_list()
    lengths = [end - start for start, end in zip(starts, [*starts[1:], len(records)], strict=True)]
    thread = repeat(list(range(len(starts))), lengths)
    records = records.with_columns(
        role=roles.gather(records["body"]).fill_null(roles.gather(records["head"])).fill_null(""),
        thread=thread,
        conversation=threads["conversation"].gather(thread),
    )
    if not record_ids and len(records):  # only a header has a version; a replayed header must not pass its own on
        own = records["version"].gather(threads["record"].clip(upper_bound=len(records) - 1)).gather(thread)
        records = records.with_columns(version=pl.when(pl.col("version") == NO_NUMBER).then(own).otherwise("version"))
    records = records.with_columns(_nearest(records, "version"), _nearest(records, "time"))
    if keep_copies:
        return records.with_columns(kept=True)
    return records.with_columns(
        kept=originals_by_id(records) if record_ids else originals_by_place(records, threads, frames)
    )


def _nearest(records: pl.DataFrame, name: str) -> pl.Series:
    """A record without a value takes that of the nearest record of its file; of two, the earlier."""
    values, file = records[name], records["file"]
    lacks = values == NO_NUMBER
    takers, givers = lacks.arg_true(), lacks.not_().arg_true()
    if not len(takers) or not len(givers):
        return values
    place = givers.search_sorted(takers).cast(pl.Int64)
    before, after = (givers.gather((place + step).clip(0, len(givers) - 1)) for step in (-1, 0))
    own, here = file.gather(takers), takers.cast(pl.Int64)
    has_before, has_after = file.gather(before) == own, file.gather(after) == own
    use_before = has_before & (~has_after | ((here - before).abs() <= (after - here).abs()))
    giver = before.zip_with(use_before, after.zip_with(has_after, takers))
    return values.clone().scatter(takers, values.gather(giver))
