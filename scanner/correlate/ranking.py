"""Put files in the order that decides which copy of a record is kept. Paths have no say in it."""

import functools
import itertools
import math
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from scanner.schema.columns import UNREADABLE_TIME
from scanner.schema.facts import Catalogue
from scanner.schema.layout import Layouts
from scanner.schema.parts import Entry, Section

# Between files of one rank. An id decides only between files that are alike in all that a sanitized copy keeps.
_CONTENT = (
    *(("records", name) for name in ("head", "body", "version", "time")),
    *(("calls", "tool"), ("results", "verdict"), ("traces", "trace"), ("traces", "duration")),
    *(("usage", "input"), ("usage", "output")),
)
_SAMPLE = 24


class Transcript(NamedTuple):
    entry: Entry
    nested: bool
    sections: list[tuple[int, Section]]  # each with the number of lines before it

    def rows(self, table: str) -> bytes:
        return b"".join([section.tables.get(table, b"") for _, section in self.sections])


def originals_first(files: list[Transcript], catalogue: Catalogue, layouts: Layouts) -> list[Transcript]:
    """A copy is nested, or in a subagent's or a declared fork's file, or in one that begins later, or ends later."""
    content = functools.cache(lambda fact: msgspec.msgpack.encode(catalogue[fact]) if fact else b"")

    def resolved(file: Transcript) -> list[Any]:
        columns = ((layouts[table].column(file.rows(table), name), table, name) for table, name in _CONTENT)
        return [
            (len(cells), list(map(content, cells) if layouts[table].columns[name] == "fact" else cells))
            for cells, table, name in columns
        ]

    def sessions(file: Transcript) -> list[int]:
        return list(layouts["owners"].column(file.rows("owners"), "session"))

    ranked = sorted(((_rank(file, layouts), file) for file in files), key=itemgetter(0))
    ordered = []
    for _, group in itertools.groupby(ranked, itemgetter(0)):
        alike = [file for _, file in group]
        if len(alike) > 1:
            alike.sort(key=sessions)
            if _may_share_records(alike, layouts):
                alike.sort(key=resolved)
        ordered += alike
    return ordered


def _may_share_records(files: list[Transcript], layouts: Layouts) -> bool:
    """If not, their order changes no count. They begin and end together, so a sample of their ids tells."""
    columns = (layouts["records"].column(file.rows("records"), "key") for file in files)
    keys = [{*column[:_SAMPLE], *column[-_SAMPLE:]} - {0} for column in columns]
    return not all(keys) or len(set().union(*keys)) < sum(map(len, keys))


def _rank(file: Transcript, layouts: Layouts) -> tuple[bool, bool, float, float]:
    owners, column = file.rows("owners"), layouts["owners"].column
    derived = bool(owners and (column(owners, "subagent")[0] or column(owners, "parent")[0]))
    times = layouts["records"].column(file.rows("records"), "time")
    first = next((time for time in times if time > UNREADABLE_TIME), math.inf)
    last = next((time for time in reversed(times) if time > UNREADABLE_TIME), math.inf)
    return file.nested, derived, first, last
