"""`scan report SCAN -o report.md|report.html`"""

from pathlib import Path
from typing import Annotated

import typer

from scanner.cli import options, terminal
from scanner.errors import ScanError

_FORMATS = {"md": "md", "markdown": "md", "html": "html", "htm": "html"}


def command(
    file: Annotated[Path, typer.Argument(metavar="SCAN", help="A scan, or - for standard input.", readable=False)],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A name that ends in .md or .html. Default: print it."),
    ] = None,
    chosen: Annotated[
        str | None, typer.Option("--format", metavar="md|html", help="Default: as the name ends, or Markdown.")
    ] = None,
    no_dictionary: Annotated[
        bool, typer.Option("--no-dictionary", help="Leave out the data dictionary, which is most of the length.")
    ] = False,
    vocabulary: options.Vocabulary = None,
) -> None:
    """Turn a scan into Markdown for a post or an issue, or into one offline HTML file with charts.

    \b
    Examples:
      scan report scan-2026-09-23.json -o report.html
      scan --json | scan report - --no-dictionary > report.md
    """
    from scanner.cli import scans
    from scanner.public.report import markdown, outline, page
    from scanner.vocabulary import load

    wanted = chosen or ("md" if output in (None, scans.STANDARD) else Path(output or "").suffix[1:])
    kind = _FORMATS.get(wanted.lower())
    if kind is None:
        raise ScanError("--format is md or html" if chosen else f"{output} must end in .md or .html, or give --format")
    [document] = scans.read([file], load(vocabulary))
    report = outline.compose(document, dictionary=not no_dictionary)
    text = page.render(report) if kind == "html" else markdown.render(report)
    scans.write(text.encode(), output, [file, vocabulary])
    if kind == "md" and len(text) > markdown.ISSUE_LIMIT and not no_dictionary:
        terminal.complain("note: too long for a GitHub issue; --no-dictionary makes it much shorter")
