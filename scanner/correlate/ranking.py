"""Put files in the order that decides which copy of a record is kept. Paths have no say in it."""

import itertools
import math
from operator import itemgetter

from scanner.grammars import OTHER_NUMBER
from scanner.rows import FACT_COLUMNS, RECORDS, THREADS, TRACES, USAGE, Entry

_FOLDED = (
    *FACT_COLUMNS,
    (RECORDS, "version"),
    (RECORDS, "time"),
    (USAGE, "input"),
    (USAGE, "output"),
    (TRACES, "duration"),
)


def originals_first(entries: list[Entry]) -> list[Entry]:
    """A copy is in a subagent's or a declared fork's file, or else in one that begins later, or else ends later."""
    ranked = sorted(((_rank(entry), entry) for entry in entries), key=itemgetter(0))
    ordered = []
    for _, group in itertools.groupby(ranked, itemgetter(0)):
        alike = [entry for _, entry in group]
        ordered += sorted(alike, key=_content) if len(alike) > 1 else alike
    return ordered


def _rank(entry: Entry) -> tuple[bool, float, float]:
    parts = [part.tables for part in entry.parts if part.records]
    threads = parts[0].get("threads") if parts else None
    derived = bool(threads and (THREADS.column(threads, "side")[0] or THREADS.column(threads, "parent")[0]))
    times = [RECORDS.column(tables["records"], "time") for tables in parts]
    first = next((time for column in times for time in column if time > OTHER_NUMBER), math.inf)
    last = next((time for column in times[::-1] for time in column[::-1] if time > OTHER_NUMBER), math.inf)
    return derived, first, last


def _content(entry: Entry) -> tuple[object, ...]:
    """An id decides only between files that are alike in all that is folded."""
    columns = [entry.column(layout, name) for layout, name in _FOLDED]
    return len(columns[0]), columns, entry.column(THREADS, "session")
