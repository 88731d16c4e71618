"""From a request to tables."""

import functools
import importlib
import logging
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from scanner import vocabulary
from scanner.errors import ScanError
from scanner.harnesses.parser import Settings
from scanner.harnesses.registry import REGISTRY
from scanner.pipeline.captures import read_captures
from scanner.pipeline.collect import Progress, collect
from scanner.pipeline.inventory import Inventory, Warn, take_inventory
from scanner.pipeline.request import Request
from scanner.reading.find import File, Found, find
from scanner.rows import Entry

if TYPE_CHECKING:
    from scanner.correlate.tables import Tables

T = TypeVar("T")
U = TypeVar("U")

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
    roots = _roots(request)

    with ThreadPoolExecutor(1) as threads:

        def read(files: list[File], settings: Settings) -> list[Entry]:
            # polars takes as long to import as 100 MB take to read, so it is imported while the workers read.
            started = functools.partial(threads.submit, importlib.import_module, "scanner.public.build")
            return collect(files, settings, request.jobs, progress, started)

        if request.store is None:
            found = _find(request, roots, lambda _: False)
            entries = read(found.files, settings)
        else:
            found, entries, settings = _through_store(request, Path(request.store), roots, settings, warn, read)
    from scanner.correlate.captures import join_captures
    from scanner.correlate.tables import correlate

    inventory = take_inventory(found, entries, request.harness, warn)
    if not inventory.transcripts and (names or not inventory.damage):
        which = f"{request.harness} " if request.harness else ""
        others = f" Files there that are empty, unreadable or something else: {len(entries):,}." if entries else ""
        raise ScanError(f"no {which}transcript found. Looked in: {', '.join(roots) or 'no path'}.{others}")
    tables = for_each(inventory.transcripts, lambda harness, files: correlate(harness, files, request.keep_copies))
    counts = None
    if request.captures is not None:
        captures, counts = read_captures(os.fspath(request.captures), settings, warn)
        counts.update(join_captures(captures, tables, settings.vocabulary, period, request.harness, warn))
    if period:
        tables = {harness: table.within(*period) for harness, table in tables.items()}
    return Analysis(request, settings.vocabulary, inventory, tables, counts)


def for_each(harnesses: dict[str, T], work: Callable[[str, T], U]) -> dict[str, U]:
    """The harnesses side by side: polars lets other threads run while it computes."""
    threads = ThreadPoolExecutor(len(REGISTRY))
    try:
        return dict(zip(harnesses, threads.map(work, harnesses, harnesses.values()), strict=True))
    finally:
        threads.shutdown(wait=False)  # Ctrl-C must not wait for them


def _roots(request: Request) -> list[str]:
    given = request.roots()
    if given is not None:
        return given
    wanted = [harness for name, harness in REGISTRY.items() if request.harness in (None, name)]
    return [str(root) for harness in wanted for root in harness.default_roots()]


def _find(request: Request, roots: list[str], remembered: Callable[[str], bool]) -> Found:
    """A default folder may be missing, and so may one that the store remembers."""
    missing = [root for root in roots if not os.path.exists(root)]
    wrong = [root for root in missing if request.paths is not None and not remembered(os.path.realpath(root))]
    if wrong:
        raise ScanError(f"no such file or folder: {', '.join(wrong)}")
    return find(root for root in roots if root not in missing)


def _through_store(
    request: Request,
    folder: Path,
    roots: list[str],
    settings: Settings,
    warn: Warn,
    read: Callable[[list[File], Settings], list[Entry]],
) -> tuple[Found, list[Entry], Settings]:
    from scanner.store.database import FILE_NAME, transaction
    from scanner.store.refresh import Store

    with transaction(folder.expanduser(), warn) as database:
        settings = Settings(settings.vocabulary, key=database.key)  # both harnesses are stored, whichever is counted
        store = Store(database, [os.path.realpath(root) for root in roots], settings.vocabulary)
        found = _find(request, roots, store.remembers)
        own = os.path.realpath(folder.expanduser() / FILE_NAME)
        files = [file for file in found.files if not file.path.startswith(own)]
        entries = store.refresh(files, lambda changed: read(changed, settings))
    if store.elsewhere and request.harness is None:
        warn(f"stored files that lie under other paths, and are not counted in this scan: {store.elsewhere:,}")
    return found, entries, settings
