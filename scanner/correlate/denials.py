"""The denied calls, and what their threads did next."""

import polars as pl

from scanner.correlate.calls import DENIED
from scanner.correlate.frames import at
from scanner.grammars import ABSENT


def denied(calls: pl.DataFrame) -> pl.DataFrame:
    """Each stands at the record of its result. `made` is the record of the call."""
    return calls.filter(DENIED).with_columns(
        pl.col("kind", "wording").fill_null(ABSENT), made="record", record=pl.coalesce("ended", "record")
    )


def with_next(denials: pl.DataFrame, calls: pl.DataFrame, records: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Adds `next`, and `after`: the first record that the model can have written knowing of the denial."""
    denials = at(at(denials, records, "span"), spans, "thread", by="span")
    wanted = spans["thread"].is_in(denials["thread"].implode()).gather(records["span"]) & records["kept"]
    steps = at(at(wanted.arg_true().to_frame("record"), records, "role", "span"), spans, "thread", by="span")
    made = calls.select("record", "response", "name").filter(wanted.gather(calls["record"]) & ~calls["orphan"])
    made = at(at(made, records, "span"), spans, "thread", by="span")

    # Calls of the same response were made before the model saw the denial.
    batch = made.filter(pl.col("response").is_in(denials["response"].drop_nulls().implode()))
    batch_end = batch.group_by("response").agg(batch_end=pl.col("record").max())
    plan = (
        denials.lazy()
        .join(batch_end.lazy(), on="response", how="left")
        .with_columns(after=pl.max_horizontal("record", "batch_end") + 1)
        .sort("after", "call")
    )
    searches = {
        "next_call": made.select("thread", "record", next_name="name"),
        "next_end": steps.filter(pl.col("role").is_in(["prompt", "turn", "final", "end"])).select("thread", "record"),
        "next_reply": steps.filter(pl.col("role") == "reply").select("thread", "record"),
    }
    for name, found in searches.items():
        plan = plan.join_asof(
            found.rename({"record": name}).lazy(),
            left_on="after",
            right_on=name,
            by="thread",
            strategy="forward",
            check_sortedness=False,
        )
    call, end, reply = (pl.col(name) for name in searches)
    same_tool = pl.col("next_name").eq_missing(pl.col("name"))
    next_step = (
        pl.when(call.is_not_null() & (end.is_null() | (call < end)))
        .then(pl.when(same_tool).then(pl.lit("same-tool")).otherwise(pl.lit("other-tool")))
        .when(end.is_not_null() | reply.is_not_null())
        .then(pl.lit("turn-ended"))
        .otherwise(pl.lit("not-recorded"))
    )
    plan = plan.with_columns(next=next_step).drop("batch_end", "next_name", "span", "thread", *searches)
    return plan.sort("record", "call").collect()
