"""Split each firing into the runs of its hooks. An outcome goes to a hook only where the disk ties the two."""

import itertools
from dataclasses import dataclass
from typing import Any

import polars as pl

from scanner.harnesses.registry import REGISTRY
from scanner.private.naming import Named
from scanner.rows import OUTCOMES

_SCHEMA: dict[str, Any] = {
    "firing": pl.UInt32,
    "record": pl.UInt32,
    "event": pl.String,
    "call": pl.UInt32,
    "command": pl.UInt64,
    "outcome": pl.String,
    "duration_ms": pl.UInt32,
    "exit_code": pl.UInt32,
    "text": pl.UInt64,
    "callback": pl.Boolean,
}


@dataclass
class _Run:
    record: int
    command: int
    outcome: str
    duration: int
    exit: int
    text: int
    callback: bool
    listed: bool = False  # the harness listed it as one of all the hooks of the firing

    def take(self, trace: dict[str, Any]) -> None:
        if OUTCOMES.index(trace["outcome"]) < OUTCOMES.index(self.outcome):
            self.outcome, self.record, self.text = trace["outcome"], trace["record"], trace["text"] or self.text
        self.duration = self.duration or trace["duration"]


def runs_of(named: Named) -> pl.DataFrame:
    """A row for each run. `hook` is null where the disk does not name it."""
    tables = named.tables
    first_auditable = REGISTRY[tables.harness].auditable_from or 0
    traces = tables.placed(tables.traces).sort("firing", maintain_order=True)
    rows = []
    for firing, group in itertools.groupby(traces.iter_rows(named=True), lambda trace: trace["firing"]):
        evidence = list(group)
        first = evidence[0]
        for run in _split(evidence, first["version"] >= first_auditable):
            measures = (value - 1 if value else None for value in (run.duration, run.exit))
            rows.append(
                (
                    firing,
                    run.record,
                    first["event"],
                    first["call"],
                    run.command,
                    run.outcome,
                    *measures,
                    run.text,
                    run.callback,
                )
            )
    return named.place(pl.DataFrame(rows, _SCHEMA, orient="row"), hook="command", message="text")


def _split(evidence: list[dict[str, Any]], output_is_recorded: bool) -> list[_Run]:
    runs = [_run(trace) for trace in evidence if trace["run"] and trace["form"] != "entry"]
    summary = next((trace for trace in evidence if trace["form"] == "summary"), None)
    for form in ("entry", "progress"):  # each lists every hook of the firing once
        free = list(runs)
        for trace in evidence:
            if trace["form"] == form:
                run = next((run for run in free if run.command == trace["command"]), None)
                if run:
                    free = [other for other in free if other is not run]
                else:
                    runs.append(run := _run(trace))
                run.take(trace)
                run.listed = True

    rest = [trace for trace in evidence if not trace["run"] and trace["form"] != "progress"]
    for trace in sorted(rest, key=lambda trace: (not trace["command"], trace is summary)):
        owners = _owners(trace, [run for run in runs if not run.callback])
        if len(owners) == 1:
            owners[0].take(trace)
        elif _is_news(trace, runs):
            runs.append(_run(trace))

    if summary and (output_is_recorded or summary["outcome"] == "silent"):
        for run in runs:
            if run.outcome == "unknown":
                run.outcome = "silent"
    return runs


def _owners(trace: dict[str, Any], runs: list[_Run]) -> list[_Run]:
    """The runs that may have left a trace that is not itself a run."""
    if trace["command"]:
        return [run for run in runs if run.command == trace["command"]][:1]
    if any(run.outcome == trace["outcome"] for run in runs):
        return []
    printed = [run for run in runs if run.outcome == "output"]
    # Context and a halt are asked for in JSON, whose printing is recorded, except on UserPromptSubmit.
    if trace["outcome"] in ("context", "halted") and trace["event"] != "UserPromptSubmit" and printed:
        return printed
    return [run for run in runs if run.listed and run.outcome == "unknown"]


def _is_news(trace: dict[str, Any], runs: list[_Run]) -> bool:
    if trace["command"] or not runs:
        return True
    return trace["outcome"] not in ("output", "silent", "unknown", *(run.outcome for run in runs))


def _run(trace: dict[str, Any]) -> _Run:
    return _Run(*(trace[key] for key in ("record", "command", "outcome", "duration", "exit", "text", "callback")))
