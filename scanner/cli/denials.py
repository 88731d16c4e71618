"""`scan denials [PATH...]`"""

from typing import Annotated

import typer

from scanner.cli import options
from scanner.cli.views import Page, View, count_list, read_named, short, show, when, where

NEXT = {
    "same-tool": "the same tool again",
    "other-tool": "another tool",
    "turn-ended": "the turn ended",
    "not-recorded": "nothing on disk",
}


def command(
    paths: options.Paths = None,
    since: options.Since = None,
    until: options.Until = None,
    project: options.Project = None,
    harness: options.Harness = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="WHAT", help="Count by cause, tool, hook, project or day.")
    ] = None,
    store: options.Store = None,
    json: options.Json = False,
    jobs: options.Jobs = None,
) -> None:
    """List each denied call, oldest first: who denied it, why, and what the agent did next. Private.

    \b
    Examples:
      scan denials --since 7d --project .
      scan denials --group-by hook
    """
    from scanner.pipeline.request import Request
    from scanner.private import denials

    denials.check_grouping(group_by)
    named = read_named(Request(paths or None, since, until, harness, store=store, jobs=jobs), project)
    show(denials.denials_view(named, group_by), json, _groups if group_by else _each)


def _each(view: View, page: Page) -> None:
    for row in view["denials"]:
        title = f"{when(row['time'])}  {row['tool'] or '(call not found)'}  denied: {row['cause']}"
        page.row(title, f"evidence: {row['evidence']}", "bold")
        page.wrap(f"project: {short(row['project'])}", indent=2)
        if row["by"]:
            page.wrap(f"{'hook' if row['cause'] == 'hook' else 'rule'}: {row['by']}", indent=2, most=2)
        if row["reason"]:
            page.wrap(f"reason: {row['reason']}", indent=2, most=2)
        page.wrap(f"next: {NEXT[row['next']]}", indent=2)
        page.line(f"  {where(row)}", "dim")
        page.line()
    page.line(f"Denials: {view['total']:,}. Times are UTC.")


def _groups(view: View, page: Page) -> None:
    page.row(view["group_by"].capitalize(), f"{'Denials':>8}  {'Last':<16}", "bold")
    for group in view["groups"]:
        name = short(group["name"]) if view["group_by"] == "project" else group["name"] or "?"
        right = f"{group['count']:>8,}  {when(group['last']):<16}"
        if len(name) + len(right) >= page.width:
            page.wrap(name, most=3)
            name = ""
        page.row(name, right)
        if view["group_by"] != "cause":
            page.wrap(count_list(group["causes"]), "dim", indent=2)
    page.line()
    page.line(f"Denials: {view['total']:,}. Times are UTC.")
