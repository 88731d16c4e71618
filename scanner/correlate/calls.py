"""Join each result to its call, and settle who denied it."""

import polars as pl

from scanner.correlate.frames import WORD, first_or_null

DENIED = pl.col("status").eq_missing("denied")


def distinct_calls(calls: pl.DataFrame, record_ids: bool) -> pl.DataFrame:
    """A block may be written again under a new record id. An id that a later response uses again is a new call."""
    id, response = pl.col("id"), pl.col("response")
    repeated = id.is_not_null() & response.is_not_null() & ~(id ^ response.hash()).is_first_distinct()
    if record_ids and calls["response"].has_nulls():  # written beside the responses, and perhaps in one of them too
        elsewhere = id.is_in(calls.drop_nulls("response")["id"].implode()) | ~id.is_first_distinct()
        repeated |= id.is_not_null() & response.is_null() & elsewhere
    return calls.filter(~repeated).with_row_index("call")


def call_of(rows: pl.DataFrame, calls: pl.DataFrame) -> pl.Series:
    """For each row, the call with its id, or null. Of several, the last one before the row, or else the first."""
    if rows.is_empty():
        return pl.Series("call", dtype=pl.UInt32)
    known = calls.select("id", "record", "call").drop_nulls("id")
    first = known["id"].is_first_distinct()
    found = rows.select("id").join(known.filter(first), on="id", how="left", maintain_order="left")["call"]
    if first.all():
        return found
    again = rows.select("id", "record").join_asof(known.filter(~first), on="record", by="id", check_sortedness=False)
    return again["call"].fill_null(found)


def join_results(calls: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """A row for each call, and then one for each result without a call. `ended` and `ended_nth` find the result."""
    call = call_of(results, calls)
    if results["id"].has_nulls():  # a record without an id may be both the call and its result
        unnamed = calls.filter(pl.col("id").is_null()).unique("record").select("record", "call")
        call = call.fill_null(
            results.select("record").join(unnamed, on="record", how="left", maintain_order="left")["call"]
        )
    results = results.with_columns(call=call).rename({"record": "ended", "nth": "ended_nth"})
    orphans = results.filter(pl.col("call").is_null()).filter(first_or_null("id"))
    # A call can have several results, such as the notices of a long script. A denial among them decides,
    # and one that is not understood decides last.
    unknown = pl.col("status") == "unrecognized"
    answers = results.select("call", "status").with_row_index("row").drop_nulls("call")
    answers = pl.concat([answers.filter(DENIED), answers.filter(~DENIED & ~unknown), answers.filter(unknown)]).filter(
        pl.col("call").is_first_distinct()
    )
    rows = pl.repeat(None, len(calls), dtype=pl.UInt32, eager=True).scatter(answers["call"], answers["row"])
    joined = calls.hstack(results.drop("id", "call").select(pl.all().gather(rows))).with_columns(orphan=False)
    orphans = orphans.with_columns(
        call=pl.int_range(len(calls), len(calls) + len(orphans), dtype=pl.UInt32), record="ended", orphan=True
    )
    return pl.concat([joined, orphans], how="diagonal", rechunk=True) if len(orphans) else joined


def join_items(items: pl.DataFrame, calls: pl.DataFrame, script_tools: tuple[str, ...]) -> pl.DataFrame:
    """An item that bears no call's id is `nested` in its thread's last script, or else of the call then running.

    Both frames have a `thread`.
    """
    items = items.with_columns(call=call_of(items, calls))
    running = calls.select("record", "thread", "ended", running="call")
    scripts = calls.filter(pl.col("tool").is_in(script_tools)).select("record", "thread", script="call")
    for earlier in (running, scripts):
        items = items.join_asof(earlier, on="record", by="thread", check_sortedness=False)
    inside = pl.when(pl.col("ended").is_null() | (pl.col("ended") > pl.col("record"))).then("running")
    nested = pl.col("call").is_null() & pl.col("script").is_not_null()
    items = items.with_columns(
        nested=nested, own=pl.col("call").is_not_null() | nested, call=pl.coalesce("call", "script", inside)
    )
    return items.drop("thread", "ended", "running", "script")


def with_item_verdicts(calls: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """An item may know better than the output: that the call was refused or failed, or that it went well after all."""
    if items.is_empty():
        return calls
    status, item = pl.col("status"), pl.col("item_status")
    own = items.filter(pl.col("own") & ~pl.col("declined") & status.is_in(["denied", "error", "ok"]))
    worst = own.sort(status == "ok", status == "error", maintain_order=True).unique("call", keep="first")
    carried = ("cause", "evidence", "wording", "event")
    worst = worst.select("call", pl.col("status", *carried).name.prefix("item_"))
    decides = (item == "denied") & status.is_in(["ok", "error", "unrecognized"])
    decides |= ((item == "error") & (status == "ok")) | (item.is_not_null() & (status == "unrecognized"))
    return (
        calls.join(worst, on="call", how="left", maintain_order="left")
        .with_columns(
            pl.when(decides).then(f"item_{name}").otherwise(name).alias(name) for name in ("status", *carried)
        )
        .drop("^item_.*$")
    )


def settle(calls: pl.DataFrame, items: pl.DataFrame, traces: pl.DataFrame) -> pl.DataFrame:
    """Add what other records say of a call: that its item was declined, or that a hook blocked it."""
    declined_calls = items.filter("declined")["call"].drop_nulls()
    blocks = traces.filter(
        (pl.col("outcome") == "blocked") & pl.col("event").is_in(["PreToolUse", "PermissionRequest"])
    ).drop_nulls("call")
    if declined_calls.is_empty() and blocks.is_empty():
        return calls
    blocks = blocks.unique("call", keep="first").select(
        "call", blocker=pl.col("event").cast(pl.String).cast(WORD), blocker_command="command"
    )
    status, cause = pl.col("status"), pl.col("cause")
    declined = pl.col("call").is_in(declined_calls.implode())
    blocked = pl.col("blocker").is_not_null() & status.is_in(["error", "denied", "unrecognized"])
    settled = declined | blocked
    return (
        calls.join(blocks, on="call", how="left", maintain_order="left")
        .with_columns(
            status=pl.when(settled).then(pl.lit("denied")).otherwise(status).cast(WORD),
            evidence=pl.when(settled).then(pl.lit("field")).otherwise("evidence").cast(WORD),
            cause=pl.when(blocked)
            .then(pl.lit("hook"))
            .when(declined & (status == "interrupted"))
            .then(pl.lit("user"))
            .when(declined & cause.is_null())
            .then(pl.lit("undetermined"))
            .otherwise(cause)
            .cast(WORD),
            event=pl.when(blocked).then("blocker").otherwise("event"),
            source=pl.coalesce(pl.when(blocked).then("blocker_command"), "source"),
        )
        .drop("blocker", "blocker_command")
    )
