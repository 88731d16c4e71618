"""`scan merge A B... -o OUT`"""

from pathlib import Path
from typing import Annotated

import typer

from scanner.cli import options, terminal


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="SCAN", help="Two or more scans; - is standard input.", readable=False)
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the total here. Default: print it.")
    ] = None,
    coarse: Annotated[
        bool, typer.Option("--coarse", help="Make the total coarse. Needed to add coarse scans to exact ones.")
    ] = False,
    vocabulary: options.Vocabulary = None,
) -> None:
    """Add up the scans of several machines or people. The total is a scan too.

    The same scan twice is refused. History that is in two different scans, such as last week's and today's of one
    machine, cannot be recognised and counts twice.

    \b
    Examples:
      scan merge laptop.json desktop.json -o all.json
      scan merge team/*.json --coarse -o team.json
    """
    from scanner.cli import scans
    from scanner.public import gate
    from scanner.public.merge import OVERLAP, merge
    from scanner.vocabulary import load

    words = load(vocabulary)
    total, warnings = merge(list(zip(map(str, files), scans.read(files, words), strict=True)), coarse=coarse)
    scans.write(gate.dumps(total, words), output, [*files, vocabulary])
    with terminal.warnings() as warn:
        for warning in warnings:
            warn(warning)
    terminal.complain(f"added up {len(files):,} scans{f' in {output}' if output else ''}.")
    terminal.complain(OVERLAP)
