"""`scan diff OLD NEW`"""

from pathlib import Path
from typing import Annotated

import typer

from scanner.cli import options, terminal
from scanner.errors import ScanError


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier scan.", readable=False)],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later scan; - is standard input.", readable=False)],
    check: Annotated[bool, typer.Option("--check", help="Exit 1 on format drift.")] = False,
    ignore_vanished: Annotated[
        bool, typer.Option("--ignore-vanished", help="Leave out the words that only OLD has.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="List each change on a line of its own.")] = False,
    json: options.Json = False,
    vocabulary: options.Vocabulary = None,
) -> None:
    """Show how the format drifted between two scans.

    Drift is a type, subtype, key or value that appeared or vanished, or a growing share of <other>. What a change of
    vocabulary explains is listed apart, as are tools, models and shifts in shares.

    \b
    Examples:
      scan diff august.json september.json
      scan --json | scan diff baseline.json - --check --ignore-vanished
    """
    import msgspec

    from scanner.cli import scans
    from scanner.cli.diff_view import print_diff
    from scanner.public import library
    from scanner.public.diff.changes import Diff

    before, after = scans.read([old, new])
    with scans.naming_files([old, new], ["old", "new"]):
        found = library.diff(before, after, ignore_vanished=ignore_vanished, vocabulary=vocabulary)
    diff = msgspec.convert(found, Diff)
    if check and not diff.harnesses:
        raise ScanError("--check: the scans have no harness in common, so there is nothing to check")
    if json:
        terminal.emit(msgspec.json.format(msgspec.json.encode(diff), indent=1) + b"\n")
    else:
        print_diff(diff, everything=everything)
    if check and diff.drift:
        raise typer.Exit(1)
