"""From a request to tables."""

import functools
import importlib
import logging
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from scanner import vocabulary
from scanner.errors import NothingFoundError
from scanner.harnesses import wording
from scanner.harnesses.registry import REGISTRY
from scanner.pipeline.captures import find_captures, read_captures
from scanner.pipeline.cleanup import missing_sessions
from scanner.pipeline.collect import Collector, Progress
from scanner.pipeline.extract import Settings
from scanner.pipeline.inventory import Inventory, Warn, take_inventory
from scanner.pipeline.request import Request
from scanner.pipeline.roots import find_files, roots_of
from scanner.reading.find import Found
from scanner.schema.layout import layouts
from scanner.schema.packing import Digest, digester
from scanner.schema.parts import Entry
from scanner.schema.stacks import StackBuilder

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
    key: bytes | None  # under which the tables' ids were hashed
    stored_retries: set[tuple[int, int]]
    warn: Warn

    @functools.cached_property
    def digest(self) -> Digest:
        return digester(self.key)

    def remember_retries(self, pairs: set[tuple[int, int]]) -> None:
        """The hashed ids of denied calls and their retries. Finding one needs text, which a store may outlive."""
        store = self.request.store_folder()
        if store and (new := pairs - self.stored_retries):
            from scanner.store.database import transaction

            with transaction(store, self.warn) as database:
                database.add_retries(new)
            self.stored_retries |= new


def analyse(
    request: Request,
    *,
    private: bool = False,
    warn: Warn = _log.warning,
    progress: Progress | None = None,
    captures: Found | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    even_if_deleted: bool = False,
) -> Analysis:
    """With `private`, the tables have the columns that the private views need. `captures` stand for the request's.

    `meanwhile` loads what the caller needs afterwards. It runs in a thread, once the workers are started.
    With `even_if_deleted`, to find no transcript is no error if a history of prompts says that there were some.
    """
    period, store = request.period(), request.store_folder()
    settings = Settings(vocabulary.load(request.vocabulary), private or store is not None)
    if captures is None and request.captures is not None:
        captures = find_captures(os.path.expanduser(request.captures))

    stacks = StackBuilder(layouts(settings.private))
    with ThreadPoolExecutor(1) as threads:
        started = functools.cache(lambda: (threads.submit(meanwhile), threads.submit(_get_ready)))
        collector = Collector(settings, request.jobs, progress, started)
        if store is None:
            found = find_files(request)
            found.files = request.sift(found.files) if request.sift else found.files
            entries, retries = collector.collect(found.files, stacks.add), set[tuple[int, int]]()
        else:
            from scanner.pipeline.stored import through_store

            found, entries, retries = through_store(request, store, collector, warn)
            for entry in entries:  # only now: the store needs them as rows
                for part in entry.parts:
                    stacks.add(part)
        started()
        stacks.finish()
    from scanner.correlate.frames import Frames
    from scanner.correlate.tables import Tables

    inventory = take_inventory(found, entries, request.harness, warn)
    if not inventory.transcripts and request.sift:
        return analyse(replace(request, sift=None), private=private, warn=warn, progress=progress, captures=captures)
    is_empty = not inventory.transcripts and (private or not inventory.damage)
    if is_empty and not (even_if_deleted and missing_sessions(request, inventory, lambda session: False)):
        raise _nothing_found(request, len(entries))

    def correlate(harness: str, files: list[Entry]) -> Tables:
        frames = Frames(harness, files, collector.catalogues[harness], layouts(settings.private))
        return Tables(harness, frames, request.keep_copies)

    tables, digest, counts = for_each(inventory.transcripts, correlate), digester(collector.settings.key), None
    if captures is not None:
        from scanner.correlate.captures import join_captures

        payloads, counts = read_captures(captures, digest, warn)
        counts.update(join_captures(payloads, tables, settings.vocabulary, period, request.harness, warn))
    if period:
        tables = {harness: table.within(*period) for harness, table in tables.items()}
    return Analysis(request, settings.vocabulary, inventory, tables, counts, collector.settings.key, retries, warn)


def _nothing_found(request: Request, files: int) -> NothingFoundError:
    which, roots = f"{request.harness} " if request.harness else "", ", ".join(roots_of(request)) or "no path"
    others = f" Files there that are empty, unreadable or something else: {files:,}." if files else ""
    return NothingFoundError(f"no {which}transcript found. Looked in: {roots}.{others}")


def _get_ready() -> None:
    """Load, while the workers read, what is needed afterwards. polars alone takes as long as 100 MB do."""
    importlib.import_module("scanner.correlate.tables")
    importlib.import_module("scanner.actions.known").table()
    importlib.import_module("scanner.shell").parse("")
    for harness in REGISTRY:
        wording.tables(harness)


def for_each(harnesses: dict[str, T], work: Callable[[str, T], U]) -> dict[str, U]:
    """The harnesses side by side: polars lets other threads run while it computes."""
    threads = ThreadPoolExecutor(len(REGISTRY))
    try:
        return dict(zip(harnesses, threads.map(work, harnesses, harnesses.values()), strict=True))
    finally:
        threads.shutdown(wait=False)  # Ctrl-C must not wait for them
