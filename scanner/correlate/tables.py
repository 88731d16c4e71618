"""The tables of one harness, from which every public and private output is made."""

import dataclasses
from dataclasses import dataclass

import polars as pl

from scanner.correlate import calls as calling
from scanner.correlate import firings as firing
from scanner.correlate.frames import at, stack
from scanner.correlate.records import complete
from scanner.correlate.threads import threads_of
from scanner.correlate.usage import responses_of
from scanner.grammars import EARLIEST
from scanner.harnesses.registry import REGISTRY
from scanner.rows import Entry, Shape

_DATED = ("calls", "denials", "traces", "firings", "summaries", "durations", "chains", "responses", "turns", "results")


@dataclass
class Tables:
    """`records` holds every record that was read, copies too, and the other tables point into it by `record`.

    The other tables hold only what counts: no copies, and nothing outside the period.
    """

    harness: str
    paths: list[str | None]
    shapes: list[Shape]
    notes: dict[int, str]
    threads: pl.DataFrame
    records: pl.DataFrame  # `kept`: not a copy. `inside`: within the period
    calls: pl.DataFrame  # with `orphan`, a result that has no call
    results: pl.DataFrame
    items: pl.DataFrame
    denials: pl.DataFrame
    traces: pl.DataFrame
    firings: pl.DataFrame
    summaries: pl.DataFrame
    durations: pl.DataFrame
    chains: pl.DataFrame
    responses: pl.DataFrame
    turns: pl.DataFrame
    captures: pl.DataFrame | None = None

    def within(self, start: int, end: int) -> "Tables":
        """Rows are joined first and dated afterwards, so the edge of a period makes no orphan."""
        return self.keeping(self.records["time"].is_between(max(start, EARLIEST), end, closed="left"))

    def keeping(self, wanted: pl.Series) -> "Tables":
        """Only the rows that stand in the wanted records."""
        inside = wanted & self.records["inside"]
        narrowed = {name: (frame := getattr(self, name)).filter(inside.gather(frame["record"])) for name in _DATED}
        return dataclasses.replace(self, records=self.records.with_columns(inside=inside), **narrowed)

    def placed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame, with the place, time, version and owner of each row."""
        frame = at(frame, self.records, "file", "line", "time", "version", "thread")
        return at(frame, self.threads, "session", "agent", "side", "cwd", by="thread")


def correlate(harness: str, entries: list[Entry], keep_copies: bool) -> Tables:
    record_ids = REGISTRY[harness].record_ids
    frames = stack(entries)
    threads = threads_of(frames, headers=not record_ids)
    records = complete(frames, threads, record_ids, keep_copies).with_columns(inside=True)

    def kept(name: str) -> pl.DataFrame:
        frame = frames.tables.pop(name)
        return frame.filter(records["kept"].gather(frame["record"]))

    usage = frames.tables.pop("usage")
    calls, results, items, traces = kept("calls"), kept("results"), kept("items"), kept("traces")
    summary_ids = (calls.select("id"), usage.select("response"))
    if keep_copies:
        calls, results, items, usage = (_per_file(frame, records) for frame in (calls, results, items, usage))
        traces = _per_file(traces.with_columns(plain_id="id"), records)

    calls = calling.join_results(calling.distinct_calls(calls), results)
    items = calling.join_items(items, calls, records)
    on_tool = pl.col("event").is_in(firing.TOOL_EVENTS)
    traces = traces.with_columns(call=pl.when(on_tool).then(calling.owner(traces, calls.sort("record"))))
    calls = calling.settle(calls, items, traces)
    denials = calling.denials_of(calls, records)
    traces = firing.group_traces(traces, denials, records)
    firings = firing.firings_of(traces)
    plain = traces.with_columns(id="plain_id") if keep_copies else traces
    return Tables(
        harness,
        frames.paths,
        frames.shapes,
        frames.notes,
        threads,
        records,
        calls=calls.with_columns(failed_open=firing.failed_open(calls, firings)),
        results=results.select("record"),
        items=items,
        denials=denials,
        traces=traces,
        firings=firings,
        summaries=firing.summaries_of(plain, *summary_ids, records),
        durations=firing.durations_of(traces),
        chains=firing.chains_of(firings),
        responses=responses_of(usage, frames, records, record_ids),
        turns=kept("turns"),
    )


def unauditable(harness: str) -> pl.Expr:
    """Whether a row's `version` is not known to record a failed guard."""
    first = REGISTRY[harness].auditable_from
    return pl.col("version").is_not_null() if first is None else pl.col("version") < first


def _per_file(frame: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Make ids differ between files, so that each copy of a call is joined within its own file."""
    file = records["file"].gather(frame["record"]).cast(pl.UInt64)
    columns = [column for column in ("id", "response") if column in frame.columns]
    return frame.with_columns(
        pl.when(pl.col(column) != 0).then(pl.col(column) ^ file).otherwise(column).alias(column) for column in columns
    )
