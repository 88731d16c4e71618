"""Past calls with their whole input, as hooks saw them."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from scanner.correlate.texts import as_prose, as_written
from scanner.harnesses.dialects import DIALECTS
from scanner.policy.history import PastCall
from scanner.private.naming import Named
from scanner.private.runs import runs_of


def past_calls(named: list[Named]) -> list[PastCall]:
    """Each harness's, oldest first. A call whose record is gone, or that no hook can see, is left out."""
    return [past for one in named for past in _of_harness(one)]


def recorded_runs(named: list[Named]) -> Counter[tuple[str, str, str]]:
    """The runs that transcripts name, by harness, event and command. A hook that passes silently leaves none."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for one in named:
        runs = runs_of(one.tables).drop_nulls("command").group_by("event", "command").len()
        for event, command, count in zip(runs["event"], one.commands(runs["command"]), runs["len"], strict=True):
            counts[one.tables.name, event, command] += count
    return counts


def _of_harness(named: Named) -> Iterator[PastCall]:
    tables = named.tables
    dialect = DIALECTS[tables.name]
    calls = named.place(_with_context(named, tables.calls.filter(~pl.col("orphan")))).sort("time", maintain_order=True)
    made = named.texts.rows("calls", calls["record"], calls["nth"])
    for row, recorded in zip(calls.iter_rows(named=True), made, strict=True):
        if recorded is None or isinstance(recorded, str) or not recorded.name:
            continue
        cwd = as_prose(recorded.cwd) or row["folder"] or ""
        for call in dialect.calls(recorded.name, _decoded(as_written(recorded.input)), cwd, row["project"]):
            yield PastCall(
                tables.name,
                call,
                row["file"],
                row["line"],
                row["status"] or "no-result",
                row["cause"],
                by_hand=row.get("approver") == "user",
                time=row["time"],
                session=row["session"],
                id=recorded.id,
                mode=row.get("mode"),
                agent=row["agent"],
                turn=row["turn"],
                model=row["model"],
            )


def _with_context(named: Named, calls: pl.DataFrame) -> pl.DataFrame:
    """Adds the `turn` and the `model` of each call, and the `folder` where its thread began."""
    whole = named.tables.whole
    turns = whole.at(whole.turns.drop_nulls("turn").select("record", "turn"), "thread")
    models = whole.records.select(model=whole.frames.values("model").gather(whole.records["body"]).cast(pl.String))
    models = whole.at(models.with_row_index("record").drop_nulls("model"), "thread")
    found = (
        whole.at(calls.select("record"), "thread", "cwd")
        .join_asof(turns, on="record", by="thread", check_sortedness=False)
        .join_asof(models, on="record", by="thread", check_sortedness=False)
    )
    return calls.with_columns(
        turn=named.texts.names("turns", "turn", found["turn"]),
        model=found.select(pl.when(~pl.col("model").str.starts_with("<")).then("model")).to_series(),
        folder=named.project_names(found["cwd"]),
    )


def _decoded(text: str | None) -> Any:
    """A patch or a script stays text."""
    try:
        return json.loads(text) if text and text.lstrip().startswith("{") else text
    except (ValueError, RecursionError):
        return text
