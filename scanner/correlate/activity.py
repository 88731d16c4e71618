"""What each session and subagent did. Copied history counts for the session that made it."""

import polars as pl

from scanner.correlate.tables import Tables


def member_of(tables: Tables, frame: pl.DataFrame) -> pl.Series:
    """For each row, the position of its session or subagent among the members of the lineage."""
    return tables.lineage.of_span.gather(tables.records["span"].gather(frame["record"]))


def conversation_of(tables: Tables, frame: pl.DataFrame) -> pl.Series:
    return tables.lineage.members["conversation"].gather(member_of(tables, frame))


def activity(tables: Tables) -> pl.DataFrame:
    """The members that have a record inside, each with its number of `prompts`, `calls` and `compactions`."""
    members = tables.lineage.members.with_row_index("member")
    counted = {
        "prompts": tables.prompts,
        "calls": tables.calls.select("record").filter(~tables.calls["orphan"]),
        "compactions": tables.compactions,
    }
    members = members.hstack([tally(tables, frame).alias(name) for name, frame in counted.items()])
    present = tables.lineage.of_span.gather(tables.records["span"].filter(tables.inside).unique())
    return members[present.drop_nulls().unique().sort()]


def tally(tables: Tables, frame: pl.DataFrame, column: str | None = None) -> pl.Series:
    """For each member of the lineage, the number of its rows, or the sum of a column."""
    amount = pl.col(column).cast(pl.Int64).sum() if column else pl.len().cast(pl.Int64)
    sums = frame.select(column or "record").group_by(member_of(tables, frame)).agg(amount=amount).drop_nulls("member")
    sums = sums.sort("member")
    return pl.zeros(len(tables.lineage.members), pl.Int64, eager=True).scatter(sums["member"], sums["amount"])
