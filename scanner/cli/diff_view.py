"""Print a diff."""

from rich.console import Console
from rich.table import Table

from scanner.cli import terminal
from scanner.public.diff import text
from scanner.public.diff.changes import Diff

_UNWRAPPED = 400  # columns: in a pipe, each change stays on one line


def print_diff(diff: Diff, *, everything: bool) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = _UNWRAPPED
    with console.capture() as captured:
        for note in diff.notes:
            console.print(note, style="yellow")
        for position, (name, harness) in enumerate(diff.harnesses.items()):
            if position or diff.notes:
                console.print()
            console.print(text.heading(name, harness), style="bold")
            for listing in text.listings(harness, everything=everything):
                _print_listing(console, listing)
        console.print()
        console.print(text.verdict(diff), style="bold red" if diff.drift else "bold")
    lines = (line.rstrip() + "\n" for line in captured.get().splitlines())
    terminal.emit("".join(lines).encode())


def _print_listing(console: Console, listing: text.Listing) -> None:
    console.print()
    console.print(listing.title, style="red" if listing.drift else "cyan")
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    table.add_column(style="dim", no_wrap=True)
    for kind, *cells in listing.rows:
        table.add_row(f"  {kind}", *cells)
    console.print(table)
    if listing.left_out:
        console.print(f"  and {listing.left_out:,} more (--all)", style="dim")
