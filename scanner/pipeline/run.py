"""From a request to tables."""

import importlib
import logging
import os
import threading
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scanner import vocabulary
from scanner.errors import ScanError
from scanner.harnesses.parser import Settings
from scanner.harnesses.registry import REGISTRY
from scanner.pipeline.captures import read_captures
from scanner.pipeline.collect import Progress, collect
from scanner.pipeline.inventory import Inventory, Warn, take_inventory
from scanner.pipeline.request import Request
from scanner.reading.find import find

if TYPE_CHECKING:
    from scanner.correlate.tables import Tables

_log = logging.getLogger("scanner")


@dataclass
class Analysis:
    """Everything that a scan knows. Both the public and the private outputs are made from it."""

    request: Request
    vocabulary: vocabulary.Vocabulary
    inventory: Inventory
    tables: "dict[str, Tables]"
    captures: Counter[str] | None


def analyse(
    request: Request,
    *,
    names: bool = False,
    text: bool = False,
    warn: Warn = _log.warning,
    progress: Progress | None = None,
) -> Analysis:
    period = request.period()
    settings = Settings(vocabulary.load(request.vocabulary), request.harness, names, text)
    roots, looked = _roots(request)

    # polars takes as long to import as 200 MB take to read, so both happen at once.
    importing = threading.Thread(target=importlib.import_module, args=("scanner.correlate.tables",), daemon=True)
    importing.start()
    try:
        found = find(roots)
        entries = collect(found.files, settings, request.jobs, progress)
    finally:
        importing.join()
    from scanner.correlate.captures import join_captures
    from scanner.correlate.tables import correlate

    inventory = take_inventory(found, entries, request.harness, warn)
    if not inventory.transcripts and not inventory.damage:
        which = f"{request.harness} " if request.harness else ""
        raise ScanError(f"no {which}transcript found. Looked in: {', '.join(looked) or 'no path'}")
    tables = {
        harness: correlate(harness, files, request.keep_copies) for harness, files in inventory.transcripts.items()
    }
    counts = None
    if request.captures is not None:
        captures, counts = read_captures(os.fspath(request.captures), settings, warn)
        counts.update(join_captures(captures, tables, settings.vocabulary, period, request.harness, warn))
    if period:
        tables = {harness: table.within(*period) for harness, table in tables.items()}
    return Analysis(request, settings.vocabulary, inventory, tables, counts)


def _roots(request: Request) -> tuple[list[str], list[str]]:
    """The paths to read, and the paths to name if nothing is found."""
    given = request.roots()
    if given is not None:
        if missing := [path for path in given if not os.path.exists(path)]:
            raise ScanError(f"no such file or folder: {', '.join(missing)}")
        return given, given
    defaults = [
        str(root)
        for name, harness in REGISTRY.items()
        if request.harness in (None, name)
        for root in harness.default_roots()
    ]
    return [root for root in defaults if os.path.exists(root)], defaults
