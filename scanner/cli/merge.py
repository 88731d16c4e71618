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
    allow_equal: Annotated[
        bool, typer.Option("--allow-equal", help="Add scans with equal counts too: they are of different histories.")
    ] = False,
    vocabulary: options.Vocabulary = None,
) -> None:
    """Add up the scans of several machines or people. The total is a scan too.

    Two scans with equal counts are refused as the same scan twice. History that is in two different scans, such as
    last week's and today's of one machine, cannot be recognised and counts twice. To see who did what, give the scans
    to `scan report` instead.

    \b
    Examples:
      scan merge laptop.json desktop.json -o all.json
      scan merge team/*.json --coarse -o team.json
    """
    from scanner.cli import scans
    from scanner.public import gate, library
    from scanner.public.merge import OVERLAP

    documents = scans.read(files)
    scans.refuse_one_file_twice(files)
    with terminal.warnings() as warn, scans.naming_files(files):
        total = library.merge(
            documents,
            coarse=coarse,
            allow_equal=allow_equal,
            labels=[str(file) for file in files],
            vocabulary=vocabulary,
            warn=warn,
        )
    scans.write(gate.encode(total), output, [*files, vocabulary])
    terminal.complain(f"added up {len(files):,} scans{f' in {output}' if output else ''}.")
    terminal.complain(OVERLAP)
