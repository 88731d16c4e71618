"""Build the scan from the folded tables."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
import polars as pl

from scanner.correlate.folded import Folded
from scanner.public import model
from scanner.public.census import count_records
from scanner.public.gate import Document
from scanner.public.tally import add, bucket, histogram, tally, total
from scanner.vocabulary import REVISION, Vocabulary

_STATUS_COLUMN = {
    None: "calls_without_result",
    "error": "errors",
    "denied": "denied",
    "stopped": "interrupted",
    "interrupted": "interrupted",
    "skipped": "interrupted",
}
_PROMPT_EVENTS = ["UserPromptSubmit", "UserPromptExpansion"]


def build(
    harnesses: Mapping[str, Folded],
    found: model.Input,
    side_files: list[tuple[str, int]],
    options: model.Options,
    vocabulary: Vocabulary,
) -> Document:
    """The caller still has to put the document through the gate."""
    sections: dict[Any, model.Harness] = {name: _harness(folded) for name, folded in harnesses.items()}
    for kind, size in side_files if "claude-code" in sections else ():
        add(sections["claude-code"].side_files, (kind, bucket(model.Kibibytes, size // 1024)), 1)
    used = model.VocabularyUsed(revision=REVISION, extra_words=len(vocabulary.extra))
    scan = model.Scan(format="sessionscan/1", vocabulary=used, options=options, input=found, harnesses=sections)
    document: Document = msgspec.to_builtins(scan, order="sorted")
    return document


def _harness(folded: Folded) -> model.Harness:
    harness = model.Harness(
        duplicates=folded.duplicates,
        sessions=model.Sessions(**folded.sessions),
        tools=_tools(folded),
        denials=_denials(folded.denials),
        hooks=_hooks(folded),
        tokens=_tokens(folded.responses),
    )
    count_records(folded, harness)
    if folded.captures is not None:
        harness.captures = _captures(folded.captures)
    return harness


def _tools(folded: Folded) -> model.Tools:
    by_tool: dict[str, Counter[str]] = {}
    for tool, status, orphan, count in folded.calls.select("tool", "status", "orphan", "n").iter_rows():
        counts = by_tool.setdefault(tool, Counter())
        counts["results_without_call" if orphan else "calls"] += count
        if status is not None:
            counts["results"] += count
        if status in _STATUS_COLUMN:
            counts[_STATUS_COLUMN[status]] += count
    return model.Tools(
        **sum(by_tool.values(), Counter()),
        by_tool={tool: model.ToolCounts(**counts) for tool, counts in by_tool.items()},
        results_per_line=histogram(folded.results_per_line, "results", model.Few),
    )


def _denials(denials: pl.DataFrame) -> model.Denials:
    """A table is named after its columns."""
    names = (name for name in model.Denials.__struct_fields__ if name.startswith("by_"))
    return model.Denials(total=total(denials), **{name: tally(denials, *name[3:].split("_and_")) for name in names})


def _hooks(folded: Folded) -> model.Hooks:
    refused = pl.col("event").is_in(_PROMPT_EVENTS) & pl.col("outcome").is_in(["blocked", "halted"])
    return model.Hooks(
        stop=_stop(folded),
        by_event=tally(folded.firings, "event", "outcome"),
        by_month=tally(folded.firings, "month", "outcome"),
        by_form=tally(folded.forms, "form", "event"),
        durations=histogram(folded.durations, "ms", model.Milliseconds, "event"),
        refused_prompts=total(folded.firings, refused) if folded.auditable else None,
        failed_open=total(folded.calls, pl.col("failed_open")) if folded.auditable else None,
        unauditable_calls=total(folded.calls, pl.col("unauditable") & ~pl.col("orphan")),
    )


def _stop(folded: Folded) -> model.Stop:
    chains = histogram(folded.chains, "length", model.Few)
    if not folded.stop_summaries:
        blocks = folded.firings.filter(pl.col("event") == "Stop")
        return model.Stop(total=None, by_outcome=tally(blocks, "outcome"), chains=chains)
    summaries = folded.summaries.with_columns(
        arrays=pl.when("listed").then(pl.lit("filled")).otherwise(pl.lit("empty"))
    )
    callback, timed = pl.col("callback"), pl.col("timed")
    return model.Stop(
        total=total(summaries),
        by_outcome=tally(summaries, "outcome"),
        chains=chains,
        hooks_per_summary=histogram(summaries, "hooks", model.Few),
        entries=model.Entries(
            timed=total(folded.entries, ~callback & timed),
            untimed=total(folded.entries, ~callback & ~timed),
            callbacks=total(folded.entries, callback),
        ),
        has_output=tally(summaries, "has_output", "arrays"),
        id_matches=tally(summaries, "matches"),
    )


def _tokens(responses: pl.DataFrame) -> model.Tokens:
    by_model = {row.pop("model"): row for row in responses.rename({"n": "responses"}).to_dicts()}
    return model.Tokens(
        **sum(map(Counter, by_model.values()), Counter()),
        by_model={name: model.TokenCounts(**counts) for name, counts in by_model.items()},
    )


def _captures(captures: pl.DataFrame) -> model.Captures:
    by_event: dict[str, model.CaptureCounts] = {}
    for event, keys, joined, traced, by_order, count in captures.iter_rows():
        counts = by_event.setdefault(event, model.CaptureCounts())
        counts.fired += count
        counts.joined += count * joined
        counts.traced += count * traced
        counts.by_order += count * by_order
        for key in keys:
            add(counts.keys, [key], count)
    return model.Captures(by_event=by_event)
