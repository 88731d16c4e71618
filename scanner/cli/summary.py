"""Print a scan's summary."""

from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from scanner.cli.terminal import plain
from scanner.public.gate import Document
from scanner.public.summary import attention, coverage, overview


def print_summary(document: Document, written: Path | None) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    findings = attention(document)
    console.print("Needs attention" if findings else "Nothing on disk needs attention.", style="bold")
    notes = Table.grid(padding=(0, 1))
    for no_wrap in (True, False, True):
        notes.add_column(no_wrap=no_wrap)
    for finding in findings:
        mark = Text("!", "bold red") if finding.urgent else Text("-", "yellow")
        notes.add_row(mark, finding.text, Text(finding.command, "dim"))
    if findings:
        console.print(notes)
    console.print()

    (_, *names), *rows = overview(document)
    table = Table(box=None, pad_edge=False, padding=(0, 2))
    table.add_column()
    for name in names:
        table.add_column(name, justify="right")
    for row in rows:
        table.add_row(*row)
    console.print(table)
    console.print(coverage(document), style="dim")
    if written:
        console.print(f"Wrote {plain(str(written))}, which is safe to publish.")
