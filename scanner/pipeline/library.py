"""`scan` and `verify`, for programs."""

from typing import Any

from scanner.pipeline.request import Paths, Request, StrPath, When
from scanner.pipeline.run import analyse
from scanner.public import gate
from scanner.reading import spool
from scanner.vocabulary import load


@spool.kept()
def scan(
    paths: Paths = None,
    *,
    since: When = None,
    until: When = None,
    harness: str | None = None,
    keep_copies: bool = False,
    captures: StrPath | None = None,
    vocabulary: StrPath | None = None,
    store: StrPath | None = None,
    coarse: bool = False,
    jobs: int = 1,
) -> dict[str, Any]:
    """Scan transcripts, and return the scan JSON as a dict that is safe to publish.

    The arguments are those of the `scan` command. Without `paths`, the harnesses' own folders are read. Damaged
    files are reported to the logger `scanner`. With `jobs` above 1, so many worker processes read the files.

    Raises ScanError if an argument is wrong or no transcript is found.
    """
    analysis = analyse(Request(paths, since, until, harness, keep_copies, captures, vocabulary, store, jobs))
    from scanner.pipeline.publish import publish  # polars, which is imported while the workers read

    return publish(analysis, coarse)


def verify(document: object, *, vocabulary: StrPath | None = None) -> None:
    """Raise GateError unless the document, a parsed scan, is safe to publish."""
    gate.check(document, load(vocabulary))
