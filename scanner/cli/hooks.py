"""`scan hooks [PATH...]`"""

from typing import Annotated

import typer

from scanner.cli import options, terminal
from scanner.cli.views import Page, View, count_list, lasting, read_named, show, when, where

_COLUMNS = "{:>7}{:>8}{:>10}{:>10}{:>10}"
_UNNAMED = "(not named on disk)"


def command(
    paths: options.Paths = None,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    harness: options.Harness = None,
    captures: options.Captures = None,
    fail_on: Annotated[
        str | None,
        typer.Option(
            metavar="LIST", help="Exit 1 on any of: failed-open, failed, timed-out, cancelled, blocked, halted."
        ),
    ] = None,
    store: options.Store = None,
    json: options.Json = False,
    jobs: options.Jobs = None,
) -> None:
    """Show what each hook did, worst first. Private.

    \b
    Examples:
      scan hooks --project .
      scan hooks --since 1d --fail-on failed-open,failed,timed-out
    """
    from scanner.pipeline.request import Request
    from scanner.private import hooks

    conditions = [] if fail_on is None else hooks.parse_conditions(fail_on)
    request = Request(paths or None, since, until, harness, captures=captures, store=store, jobs=jobs)
    view = hooks.hooks_view(read_named(request, project))
    show(view, json, _render)
    if met := hooks.conditions_met(view, conditions):
        terminal.complain(f"--fail-on: {count_list(met)}")
        raise typer.Exit(1)


def _render(view: View, page: Page) -> None:
    if view["hooks"]:
        page.row("Event and hook", _COLUMNS.format("Runs", "Failed", "Median", "p95", "Total"), "bold")
    else:
        page.line("No hook left a trace.", "bold")
    for row in view["hooks"]:
        _hook(row, page)
    if view["callbacks"]:
        page.line()
        page.wrap(
            "Built-in callbacks, which are not your hooks: "
            + count_list({row["event"]: row["runs"] for row in view["callbacks"]})
        )
    _notes(view["totals"], page)


def _hook(row: View, page: Page) -> None:
    times = (lasting(row[key]) for key in ("median_ms", "p95_ms", "total_ms"))
    event = "(event not named)" if row["event"] == "<absent>" else row["event"]
    title = event + (" in Codex" if row["harness"] == "codex" else "")
    page.line()
    page.row(
        title, _COLUMNS.format(f"{row['runs']:,}", f"{row['failures']:,}", *times), "red" if row["failures"] else "bold"
    )
    page.wrap(row["hook"] or _UNNAMED, indent=2, most=3)
    page.wrap(f"{count_list(row['outcomes'])}; last run {when(row['last_run'])}", "dim", indent=2)
    if row["captured_firings"]:
        page.wrap(f"failed in {row['captured_failures']:,} of {row['captured_firings']:,} captured firings", indent=2)
    if row["let_through"]:
        page.wrap(f"FAILED OPEN. Calls let through: {row['let_through']:,}", "red", indent=2)
    if failure := row["last_failure"]:
        how = failure["outcome"] if failure["exit_code"] is None else f"exit {failure['exit_code']}"
        said = (failure["message"] or "").removeprefix("Failed with non-blocking status code: ")
        page.wrap(f"last failure {when(failure['time'])}, {how}" + (f": {said}" if said else ""), indent=2, most=2)
        page.line(f"  {where(failure)}", "dim")


def _notes(totals: dict[str, View], page: Page) -> None:
    from scanner.harnesses.registry import REGISTRY

    page.line()
    failed_open = [one["failed_open"] for one in totals.values() if one["failed_open"] is not None]
    blind = [f"{one.title}{f' before {one.auditable_from}' if one.auditable_from else ''}" for one in REGISTRY.values()]
    unauditable = sum(one["unauditable_calls"] for one in totals.values())
    page.wrap(
        f"Calls that ran past a failed guard: {f'{sum(failed_open):,}' if failed_open else 'not recorded'}. "
        f"Calls by versions that cannot record that ({', '.join(blind)}): {unauditable:,}."
    )
    captured = {name: one["captures"] for name, one in totals.items() if one.get("captures")}
    for name, events in captured.items():
        page.line()
        page.line(f"{f'Captured from {name}':<28}{'Fired':>8}{'Left a trace':>14}", "bold")
        for event, counts in events.items():
            page.line(f"{event:<28}{counts['fired']:>8,}{counts['traced']:>14,}")
    page.line()
    advice = "A hook with a matcher sees only some of its event's firings."
    if not captured:
        advice = "For the true number of firings, use `scan-probe record on` and --captures."
    page.wrap(f"Silent runs are invisible on disk, except on Stop, so Runs is a floor. {advice} Times are UTC.", "dim")
