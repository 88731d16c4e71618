"""`scan report SCAN... -o report.md|report.html`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scanner.cli import options, terminal
from scanner.errors import ScanError

_FORMATS: dict[str, Literal["md", "html"]] = {"md": "md", "markdown": "md", "html": "html", "htm": "html"}


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="SCAN", help="A scan, or several to compare; - is standard input.", readable=False),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A name that ends in .md or .html. Default: print it."),
    ] = None,
    chosen: Annotated[
        str | None, typer.Option("--format", metavar="md|html", help="Default: as the name ends, or Markdown.")
    ] = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Only the findings and the main tables. It fits a GitHub issue.")
    ] = False,
    sections: Annotated[
        list[str] | None,
        typer.Option(
            "--section",
            metavar="LIST",
            help="Only these: findings, overview, hooks, denials, conversations, tools, tokens, records, input, "
            "dictionary.",
        ),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="TEXT", help="What to call a scan in the report. One for each, in order."),
    ] = None,
    no_dictionary: Annotated[
        bool, typer.Option("--no-dictionary", help="Leave out the data dictionary, which is most of the length.")
    ] = False,
    vocabulary: options.Vocabulary = None,
) -> None:
    """Turn a scan into Markdown for a post or an issue, or into one offline HTML file with charts.

    Several scans are shown side by side. File names never appear in a report; labels appear as you type them.

    \b
    Examples:
      scan report scan.json -o report.html
      scan --json | scan report - --brief
      scan report scan.json --section hooks,denials -o hooks.md
      scan report a.json b.json --label Laptop --label CI -o both.html
    """
    from scanner.cli import scans
    from scanner.public import library
    from scanner.public.report.markdown import ISSUE_LIMIT, length

    wanted = chosen or ("md" if output in (None, scans.STANDARD) else Path(output or "").suffix[1:])
    kind = _FORMATS.get(wanted.lower())
    if kind is None:
        raise ScanError("--format is md or html" if chosen else f"{output} must end in .md or .html, or give --format")
    documents = scans.read(files)
    scans.refuse_one_file_twice(files)
    with scans.naming_files(files):
        text = library.report(
            documents,
            format=kind,
            labels=labels,
            sections=sections or None,
            brief=brief,
            dictionary=not no_dictionary,
            vocabulary=vocabulary,
        )
    scans.write(text.encode(), output, [*files, vocabulary])
    if len(files) > 1 and not labels:
        order = ", ".join(f"Scan {number} is {file}" for number, file in enumerate(files, 1))
        terminal.complain(f"note: {order}. --label names them")
    if kind == "md" and length(text) > ISSUE_LIMIT:
        terminal.complain("note: too long for a GitHub issue; --brief fits one")
