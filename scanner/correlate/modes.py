"""Find the setting that was in force at a record, such as the permission mode."""

import polars as pl


def marks(records: pl.DataFrame, words: pl.Series) -> pl.DataFrame:
    """The records that state the setting, copies too. `words` has each shape's."""
    stating = words.is_not_null()
    if not stating.any():
        return pl.DataFrame(schema={"record": pl.UInt32, "word": pl.Categorical})
    found = (stating.gather(records["head"]) | stating.gather(records["body"])).arg_true()
    in_head, in_body = (words.gather(records[shape].gather(found)) for shape in ("head", "body"))
    return pl.DataFrame({"record": found, "word": in_body.fill_null(in_head)})


def in_force(places: pl.DataFrame, stated: pl.DataFrame) -> pl.Series:
    """For each place, its thread's last mark. A subagent without one takes its session's at that time.

    Both frames have `record`, `thread`, `subagent`, `session` and `time`.
    """
    if stated.is_empty():
        return pl.repeat(None, len(places), dtype=pl.Categorical, eager=True)
    last = stated["record"].search_sorted(places["record"], side="right").cast(pl.Int64) - 1
    last = last.clip(0)
    fits = (stated["thread"].gather(last) == places["thread"]) & (stated["record"].gather(last) <= places["record"])
    words = stated["word"].gather(last.set(~fits, None))

    # Few threads take turns with another in their file, and few places have no mark before them.
    rest = places.with_row_index("row").filter(~fits).sort("record")
    rest = rest.join_asof(stated.select("record", "thread", "word"), on="record", by="thread", check_sortedness=False)
    of_sessions = stated.filter(~pl.col("subagent")).drop_nulls("time").sort("time", maintain_order=True)
    rest = rest.sort("time").join_asof(
        of_sessions.select("session", "time", inherited="word"), on="time", by="session", check_sortedness=False
    )
    rest = rest.select("row", pl.coalesce("word", pl.when("subagent").then("inherited"))).sort("row")
    return words.scatter(rest["row"], rest["word"]) if len(rest) else words
