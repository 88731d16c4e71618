"""`run`, `list` and `diff`."""

import os
import time
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table

from probes import catalog
from probes.cli.shared import (
    CliOption,
    HarnessOption,
    JsonOption,
    TimeLimitOption,
    VersionOption,
    errors,
    open_rig,
    out,
    printable,
)
from probes.harnesses import HARNESSES
from probes.matrix import compare, model
from probes.rig.isolation import DESCRIPTIONS

ScenariosOption = Annotated[
    list[Path] | None, typer.Option("--scenarios", metavar="FILE", help="A TOML file with more scenarios.")
]


def run(
    harness: HarnessOption,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where the matrix and evidence go.")],
    cli: CliOption = None,
    cli_version: VersionOption = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="SCENARIO", help="A name or a glob; may be repeated. Default: all.")
    ] = None,
    scenarios: ScenariosOption = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Runs at a time. Default: cores + 1.")] = None,
    time_limit: TimeLimitOption = 90,
) -> None:
    """Run the scenarios and write the hook matrix.

    Exits 1 if a scenario could not run.
    """
    from probes.matrix import build  # imports the scanner, which --help does not need

    started = time.monotonic()
    facts = HARNESSES[harness]
    patterns = [pattern.strip() for value in only or () for pattern in value.split(",")]
    chosen = catalog.select(catalog.load(facts, scenarios or ()), patterns)
    build.check_output(output)
    rig = open_rig(facts, cli, cli_version, time_limit)
    out.print(f"{facts.title} {rig.version}")
    out.print(f"Isolation: {DESCRIPTIONS[rig.isolation]}")
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Scenarios", total=len(chosen))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        workers = jobs or min(cores + 1, 12)
        matrix = build.run_scenarios(rig, chosen, output, workers, lambda _: progress.advance(task))
    ran = len(chosen) - len(matrix.errors) - len(matrix.skipped)
    out.print(f"{ran} of {len(chosen)} scenarios ran in {time.monotonic() - started:.0f} s")
    out.print(f"{len(matrix.events_fired)} of {len(facts.events)} events fired")
    if matrix.events_not_fired:
        out.print(f"Tried and never fired: {', '.join(matrix.events_not_fired)}")
    for name, why in matrix.skipped.items():
        out.print(f"Skipped {name}: {why}")
    for name, why in matrix.errors.items():
        errors.print(f"Error in {name}: {why}. See {output / build.RUNS / name}", style="red")
    out.print(f"Wrote {output / model.MARKDOWN_FILE} and {model.JSON_FILE} ({len(matrix.rows)} rows)")
    raise typer.Exit(1 if matrix.errors else 0)


def list_scenarios(harness: HarnessOption, scenarios: ScenariosOption = None) -> None:
    """List the scenarios of a harness."""
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True, style="bold")
    for scenario in catalog.load(HARNESSES[harness], scenarios or ()).values():
        table.add_row(scenario.name, printable(scenario.trigger))
    out.print(table, soft_wrap=False)


def diff(
    first: Annotated[Path, typer.Argument(metavar="A", help="A matrix.json, or its folder.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="The one to compare it with.")],
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if anything differs.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two matrices."""
    old, new = model.load(first), model.load(second)
    changes = compare.compare(old, new)
    if as_json:
        print(msgspec.json.format(msgspec.json.encode({"changes": changes}).decode()))
    else:
        count = {0: "no differences", 1: "1 difference"}.get(len(changes), f"{len(changes)} differences")
        out.print(printable(f"{old.harness} {old.version} -> {new.harness} {new.version}: {count}"))
        for change in changes:
            out.print(printable(change.subject), style="bold")
            out.print(f"    {printable(change.what)}")
    raise typer.Exit(1 if check and changes else 0)
