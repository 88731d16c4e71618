"""`sanitize`, for programs."""

from collections.abc import Iterable
from typing import Any

import msgspec

from scanner.pipeline.request import StrPath
from scanner.sanitizer import run


def sanitize(
    paths: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    captures: StrPath | None = None,
    keep_times: bool = False,
    vocabulary: StrPath | None = None,
) -> dict[str, Any]:
    """Write a copy that is fit to publish into the folder `output`, which must be new or empty.

    Returns what the copy's sanitized.json says: how much was written and left out. Damaged files are reported to the
    logger `scanner`.

    Raises ScanError if an argument is wrong or the copy fails a self-check. Either way nothing is written.
    """
    sidecar = run.sanitize(paths, output, captures=captures, keep_times=keep_times, vocabulary=vocabulary)
    return msgspec.json.decode(sidecar.encode(), type=dict[str, Any])
