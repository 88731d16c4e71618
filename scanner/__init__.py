"""Offline forensics for Claude Code transcripts and Codex rollouts.

Worker processes and `scan --help` import this package, so the functions import what they need when called.
"""

from __future__ import annotations

from scanner.errors import GateError, ScanError
from scanner.public.library import diff, merge, report
from scanner.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polars import DataFrame

    from scanner.pipeline.request import Paths, StrPath, When

__all__ = ["GateError", "ScanError", "__version__", "diff", "merge", "report", "scan", "tables", "verify"]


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
    from scanner.pipeline.request import Request
    from scanner.pipeline.run import analyse

    analysis = analyse(Request(paths, since, until, harness, keep_copies, captures, vocabulary, store, jobs))
    from scanner.pipeline.publish import publish

    return publish(analysis, coarse)


def tables(
    paths: Paths = None,
    *,
    since: When = None,
    until: When = None,
    harness: str | None = None,
    project: str | None = None,
    text: bool = False,
    store: StrPath | None = None,
    jobs: int = 1,
) -> dict[str, DataFrame]:
    """The tables `calls`, `denials` and `firings` of `scan export`, as polars frames. They are private.

    With `text`, they include tool input and output, and the reasons and messages of denials and hooks.
    """
    from scanner.pipeline.request import Request
    from scanner.pipeline.run import analyse
    from scanner.private.frames import frames_of
    from scanner.private.naming import name_tables

    analysis = analyse(Request(paths, since, until, harness, store=store, jobs=jobs), private=True)
    return frames_of(name_tables(analysis, project), text)


def verify(document: object, *, vocabulary: StrPath | None = None) -> None:
    """Raise GateError unless the document, a parsed scan, is safe to publish."""
    from scanner.public import gate
    from scanner.vocabulary import load

    gate.check(document, load(vocabulary))
