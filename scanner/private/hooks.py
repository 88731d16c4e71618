"""`scan hooks`: what each hook did, worst first."""

from collections import Counter
from typing import Any

import polars as pl

from scanner.correlate.tables import unauditable
from scanner.errors import ScanError
from scanner.harnesses.registry import REGISTRY
from scanner.private.naming import Named
from scanner.private.runs import runs_of
from scanner.rows import BROKEN, OUTCOMES

# `scan-probe record` puts this in the command of its hook.
RECORDER = "sessionscan-record"
CONDITIONS = ("failed-open", "failed", "timed-out", "cancelled", "blocked", "halted")


def hooks_view(named: list[Named]) -> dict[str, Any]:
    rows = [row for one in named for row in _rows(one)]
    rows.sort(
        key=lambda row: (
            -row["let_through"],
            -row["failures"],
            -(row["total_ms"] or 0),
            -row["runs"],
            row["event"],
            row["hook"] or "",
        )
    )
    builtin = [row for row in rows if row.pop("callback")]
    return {
        "hooks": [row for row in rows if not any(row is other for other in builtin)],
        "callbacks": [{key: row[key] for key in ("harness", "event", "runs")} for row in builtin],
        "totals": {one.tables.harness: _totals(one) for one in named},
    }


def parse_conditions(text: str) -> list[str]:
    conditions = [word.strip() for word in text.split(",")]
    if wrong := [word for word in conditions if word not in CONDITIONS]:
        raise ScanError(f"--fail-on {wrong[0]!r} is not one of {', '.join(CONDITIONS)}")
    return conditions


def conditions_met(view: dict[str, Any], conditions: list[str]) -> dict[str, int]:
    counts = sum((Counter(row["outcomes"]) for row in view["hooks"]), Counter[str]())
    counts["failed-open"] = sum(totals["failed_open"] or 0 for totals in view["totals"].values())
    return {condition: counts[condition] for condition in conditions if counts[condition]}


def _rows(named: Named) -> list[dict[str, Any]]:
    tables = named.tables
    runs = runs_of(named).filter(~pl.col("hook").str.contains(RECORDER, literal=True).fill_null(False))
    captures = tables.captures
    broken, duration = pl.col("outcome").is_in(BROKEN), pl.col("duration_ms")
    opened = pl.col("call").is_in(tables.calls.filter("failed_open")["call"].implode())
    captured = pl.col("firing").is_in([] if captures is None else captures["firing"].drop_nulls().implode())
    last = pl.struct("time", "outcome", "exit_code", "message", "project", "file", "line")
    grouped = (
        runs.sort("time", "record")
        .group_by("harness", "event", "hook", "callback")
        .agg(
            runs=pl.len(),
            outcomes="outcome",
            failures=broken.sum(),
            let_through=pl.col("call").filter(broken & opened & (pl.col("event") == "PreToolUse")).n_unique(),
            median_ms=duration.median().round().cast(pl.Int64),
            p95_ms=duration.quantile(0.95, "higher").cast(pl.Int64),
            total_ms=pl.when(duration.count() > 0).then(duration.cast(pl.Int64).sum()),
            last_run=pl.col("time").max(),
            last_failure=last.filter(broken).last(),
            captured_failures=pl.col("firing").filter(broken & captured).n_unique(),
        )
    )
    fired = Counter(() if captures is None else captures["event"])
    rows = grouped.to_dicts()
    for row in rows:
        row["outcomes"] = {outcome: count for outcome in OUTCOMES if (count := row["outcomes"].count(outcome))}
        row["last_failure"] = row["last_failure"] if row["failures"] else None
        row["captured_firings"] = fired.get(row["event"])
        if row["captured_firings"] is None:
            row["captured_failures"] = None
    return rows


def _totals(named: Named) -> dict[str, Any]:
    """The figures that the scan has too."""
    tables = named.tables
    by_event: dict[str, dict[str, int]] = {}
    for event, outcome, count in sorted(tables.firings.group_by("event", "outcome").len().iter_rows()):
        by_event.setdefault(event, {})[outcome] = count
    auditable = REGISTRY[tables.harness].auditable_from is not None
    totals = {
        "by_event": by_event,
        "failed_open": int(tables.calls["failed_open"].sum()) if auditable else None,
        "unauditable_calls": len(tables.placed(tables.calls).filter(unauditable(tables.harness) & ~pl.col("orphan"))),
    }
    if tables.captures is not None:
        counts = tables.captures.group_by("event").agg(fired=pl.len(), traced=pl.col("traced").sum()).sort("event")
        totals["captures"] = {row.pop("event"): row for row in counts.to_dicts()}
    return totals
