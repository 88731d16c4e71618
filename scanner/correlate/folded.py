"""The part of the tables that the public side may see: folded words and numbers, with no id, path or note."""

from dataclasses import dataclass

import msgspec
import polars as pl

from scanner.correlate.frames import at
from scanner.correlate.tables import Tables, unauditable
from scanner.correlate.usage import COUNTERS
from scanner.grammars import ABSENT, EARLIEST, NO_NUMBER, OTHER, version_word
from scanner.harnesses.registry import REGISTRY
from scanner.rows import Shape

_DAY = 86_400_000


@dataclass
class Folded:
    """Each frame has a column `n`, the number of things that its row stands for."""

    shapes: list[Shape]
    stop_summaries: bool
    auditable: bool
    duplicates: int
    sessions: dict[str, int]
    records: pl.DataFrame  # head, body, version
    months: pl.DataFrame  # month
    calls: pl.DataFrame  # tool, status, orphan, failed_open, unauditable
    results_per_line: pl.DataFrame  # results
    denials: pl.DataFrame  # cause, evidence, kind, wording, next, tool, version, month
    firings: pl.DataFrame  # event, outcome, month
    forms: pl.DataFrame  # form, event
    summaries: pl.DataFrame  # outcome, hooks, listed, has_output, matches
    entries: pl.DataFrame  # callback, timed
    durations: pl.DataFrame  # event, ms
    chains: pl.DataFrame  # length
    responses: pl.DataFrame  # model, and the sums of the counters
    captures: pl.DataFrame | None  # event, keys, joined, traced, by_order


def fold_out(tables: Tables) -> Folded:
    harness = REGISTRY[tables.harness]
    inside = (
        tables.records.select("head", "body", "version", "time", "thread", "kept", "inside").lazy().filter("inside")
    )
    records = inside.filter("kept")
    tools = pl.Series([shape.values[0][1] if shape.values else ABSENT for shape in tables.shapes])

    def count(frame: pl.DataFrame | pl.LazyFrame, *columns: str, **derived: pl.Expr) -> pl.LazyFrame:
        return frame.lazy().with_columns(**derived).group_by(*columns, *derived).len("n")

    def dated(frame: pl.DataFrame) -> pl.DataFrame:
        return at(frame, tables.records, "time", "version")

    day = pl.when(pl.col("time") < EARLIEST).then("time").otherwise(pl.col("time") // _DAY * _DAY)
    form = pl.col("form")
    evidence = tables.traces.filter(~pl.col("callback") & ~form.is_in(["entry", "part"]))
    counts = {
        "records": count(records, "head", "body", "version"),
        "months": count(records, time=day),
        "calls": count(
            dated(tables.calls).with_columns(unauditable=unauditable(tables.harness)),
            "tool",
            "status",
            "orphan",
            "failed_open",
            "unauditable",
        ),
        "results_per_line": count(tables.results.group_by("record").len("results"), "results"),
        "denials": count(
            dated(tables.denials), "cause", "evidence", "kind", "wording", "next", "tool", "version", time=day
        ),
        "firings": count(dated(tables.firings), "event", "outcome", time=day),
        "forms": count(evidence.unique(["firing", "form"]), "form", "event"),
        "summaries": count(tables.summaries, "outcome", "hooks", "listed", "has_output", "matches"),
        "entries": count(tables.traces.filter(form == "entry"), "callback", timed=pl.col("duration") > 0),
        "durations": count(tables.durations, "event", "ms"),
        "chains": count(tables.chains, "length"),
        "responses": tables.responses.lazy().group_by("model").agg(pl.col(COUNTERS).cast(pl.UInt64).sum(), n=pl.len()),
        "threads": records.select(pl.col("thread").unique()),
        "duplicates": inside.select((~pl.col("kept")).sum()),
    }
    frames = dict(zip(counts, pl.collect_all(counts.values()), strict=True))
    threads, duplicates = frames.pop("threads"), frames.pop("duplicates").item()
    captures = tables.captures
    return Folded(
        shapes=[msgspec.structs.replace(shape, unknown=()) for shape in tables.shapes],
        stop_summaries=harness.stop_summaries,
        auditable=harness.auditable_from is not None,
        duplicates=duplicates,
        sessions=_sessions(tables, tables.threads[threads["thread"]]),
        captures=None
        if captures is None
        else count(captures, "event", "keys", "joined", "traced", "by_order").collect(),
        **{name: _in_words(frame, tools) for name, frame in frames.items()},
    )


def _in_words(frame: pl.DataFrame, tools: pl.Series) -> pl.DataFrame:
    if "tool" in frame.columns:
        frame = frame.with_columns(tool=tools.gather(frame["tool"]).fill_null(ABSENT))
    if "version" in frame.columns:
        frame = frame.with_columns(version=pl.Series(map(version_word, frame["version"]), dtype=pl.String))
    if "time" in frame.columns:
        time = pl.col("time")
        month = pl.from_epoch(time.cast(pl.Int64), "ms").dt.strftime("%Y-%m")
        marker = pl.when(time == NO_NUMBER).then(pl.lit(ABSENT)).otherwise(pl.lit(OTHER))
        frame = frame.with_columns(month=pl.when(time < EARLIEST).then(marker).otherwise(month)).drop("time")
    return frame


def _sessions(tables: Tables, threads: pl.DataFrame) -> dict[str, int]:
    """What happens in a subagent happens in its session."""
    sessions = set(threads.filter(~pl.col("side"))["session"]) - {0}
    blocks = tables.firings.filter((pl.col("event") == "Stop") & (pl.col("outcome") == "blocked"))
    denied, blocked = (
        set(tables.placed(frame.select("record"))["session"]) & sessions for frame in (tables.denials, blocks)
    )
    return {
        "total": len(sessions),
        "subagents": threads.filter("side").select("session", "agent").n_unique(),
        "with_denials": len(denied),
        "with_stop_blocks": len(blocked),
        "with_both": len(denied & blocked),
    }
