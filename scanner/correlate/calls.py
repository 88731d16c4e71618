"""Join each result to its call, settle who denied it, and find what came next."""

import polars as pl

from scanner.correlate.frames import at
from scanner.grammars import ABSENT

_DENIED = pl.col("status") == "denied"


def distinct_calls(calls: pl.DataFrame) -> pl.DataFrame:
    """A block may be written again under a new record id. An id that a later response uses again is a new call."""
    repeated = ~pl.struct("id", "response").is_first_distinct() & (pl.col("id") != 0) & (pl.col("response") != 0)
    return calls.filter(~repeated).with_row_index("call")


def owner(rows: pl.DataFrame, calls: pl.DataFrame) -> pl.Series:
    """For each row, the call with its id, or null. Of several, the last one before the row, or else the first."""
    known = calls.select("id", "record", "call").filter(pl.col("id") != 0)
    first = known["id"].is_first_distinct()
    found = rows.select("id").join(known.filter(first), on="id", how="left", maintain_order="left")["call"]
    if first.all():
        return found
    again = rows.select("id", "record").join_asof(known.filter(~first), on="record", by="id", check_sortedness=False)
    return again["call"].fill_null(found)


def join_results(calls: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """A row for each call, and then one for each result without a call. `ended` is the result's record."""
    results = results.with_columns(call=owner(results, calls)).rename({"record": "ended", "text": "reason"})
    orphans = results.filter(pl.col("call").is_null() & (pl.col("id").is_first_distinct() | (pl.col("id") == 0)))
    # A call can have several results, such as the notices of a long script. A denial among them decides.
    answers = results.filter(pl.col("call").is_not_null())
    answers = pl.concat([answers.filter(_DENIED), answers.filter(~_DENIED)]).filter(pl.col("call").is_first_distinct())
    joined = calls.join(answers.drop("id"), on="call", how="left", maintain_order="left").with_columns(orphan=False)
    orphans = orphans.with_columns(
        call=pl.int_range(len(calls), len(calls) + len(orphans), dtype=pl.UInt32), record="ended", orphan=True
    )
    return pl.concat([joined, orphans], how="diagonal")


def join_items(items: pl.DataFrame, calls: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """An item that bears no call's id was made inside a script: it belongs to the call that was then running."""
    items = at(items.with_columns(call=owner(items, calls)), records, "conversation")
    running = at(calls.filter(~pl.col("orphan")), records, "conversation").select(
        "record", "conversation", "ended", script="call"
    )
    items = items.join_asof(running, on="record", by="conversation", check_sortedness=False)
    inside = pl.when(pl.col("ended").is_null() | (pl.col("ended") > pl.col("record"))).then("script")
    return items.select("record", "id", "declined", call=pl.col("call").fill_null(inside))


def settle(calls: pl.DataFrame, items: pl.DataFrame, traces: pl.DataFrame) -> pl.DataFrame:
    """Add what other records say of a call: that its item was declined, or that a hook blocked it."""
    status, cause = pl.col("status"), pl.col("cause")
    declined = pl.col("call").is_in(items.filter("declined")["call"].drop_nulls().implode())
    blocks = traces.filter(
        (pl.col("outcome") == "blocked") & pl.col("event").is_in(["PreToolUse", "PermissionRequest"])
    ).unique("call", keep="first", maintain_order=True)
    blocks = blocks.select("call", blocker="event", blocker_command="command")
    blocked = pl.col("blocker").is_not_null() & status.is_in(["error", "denied"])
    settled = declined | blocked
    return (
        calls.join(blocks, on="call", how="left", maintain_order="left")
        .with_columns(
            status=pl.when(settled).then(pl.lit("denied")).otherwise(status).cast(pl.Categorical),
            evidence=pl.when(settled).then(pl.lit("field")).otherwise("evidence").cast(pl.Categorical),
            cause=pl.when(blocked)
            .then(pl.lit("hook"))
            .when(declined & (status == "interrupted"))
            .then(pl.lit("user"))
            .when(declined & cause.is_null())
            .then(pl.lit("undetermined"))
            .otherwise(cause)
            .cast(pl.Categorical),
            event=pl.when(blocked).then("blocker").otherwise("event"),
            source=pl.when(blocked & (pl.col("blocker_command") != 0)).then("blocker_command").otherwise("source"),
        )
        .drop("blocker", "blocker_command")
    )


def denials_of(calls: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """The denied calls, each at the record of its result, with `next`: what its conversation did afterwards."""
    made = calls.filter(~pl.col("orphan"))
    denials = calls.filter(_DENIED).with_columns(
        pl.col("kind", "wording").fill_null(ABSENT), record=pl.coalesce("ended", "record")
    )
    denials = at(denials, records, "conversation")
    # Calls of the same response were made before the model saw the denial.
    batch = made.filter(pl.col("response").is_in(denials["response"].implode()) & (pl.col("response") != 0))
    batch_end = batch.group_by("response").agg(batch_end=pl.col("record").max())
    denials = (
        denials.join(batch_end, on="response", how="left")
        .with_columns(after=pl.max_horizontal("record", "batch_end") + 1)
        .sort("after", "call")
    )

    steps = records.select(
        "conversation", "role", record=pl.int_range(pl.len(), dtype=pl.UInt32), wanted=pl.col("kept")
    ).filter(pl.col("wanted") & pl.col("conversation").is_in(denials["conversation"].implode()))
    searches = {
        "next_call": at(made, records, "conversation").select("conversation", "record", next_name="name"),
        "next_end": steps.filter(pl.col("role").is_in(["prompt", "turn", "final", "end"])).select(
            "conversation", "record"
        ),
        "next_reply": steps.filter(pl.col("role") == "reply").select("conversation", "record"),
    }
    for name, found in searches.items():
        denials = denials.join_asof(
            found.rename({"record": name}),
            left_on="after",
            right_on=name,
            by="conversation",
            strategy="forward",
            check_sortedness=False,
        )
    call, end, reply = (pl.col(name) for name in searches)
    next_step = (
        pl.when(call.is_not_null() & (end.is_null() | (call < end)))
        .then(pl.when(pl.col("next_name") == pl.col("name")).then(pl.lit("same-tool")).otherwise(pl.lit("other-tool")))
        .when(end.is_not_null() | reply.is_not_null())
        .then(pl.lit("turn-ended"))
        .otherwise(pl.lit("not-recorded"))
    )
    return (
        denials.with_columns(next=next_step).drop("batch_end", "after", "next_name", *searches).sort("record", "call")
    )
