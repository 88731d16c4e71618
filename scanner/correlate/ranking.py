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

# An id decides only between files that are alike in all that a sanitized copy keeps.
_CONTENT = (
    *(("records", name) for name in ("head", "body", "version", "time")),
    *(("calls", "tool"), ("results", "verdict"), ("traces", "trace"), ("traces", "duration")),
    *(("usage", "input"), ("usage", "output"), ("owners", "session")),
)


class Transcript(NamedTuple):
    entry: Entry
    nested: bool
    sections: list[tuple[int, Section]]  # each with the number of lines before it

    def rows(self, table: str) -> bytes:
        return b"".join([section.tables.get(table, b"") for _, section in self.sections])


def originals_first(files: list[Transcript], catalogue: Catalogue, layouts: Layouts) -> list[Transcript]:
    """A copy is nested, or in a subagent's or a declared fork's file, or in one that begins later, or ends later."""
    content = functools.cache(lambda fact: msgspec.msgpack.encode(catalogue[fact]) if fact else b"")

    def compare(one: Transcript, other: Transcript) -> int:
        for table, name in _CONTENT:
            left: Any = layouts[table].column(one.rows(table), name)
            right: Any = layouts[table].column(other.rows(table), name)
            if left != right and len(left) == len(right) and layouts[table].columns[name] == "fact":
                left, right = list(map(content, left)), list(map(content, right))
            if left != right:
                return -1 if (len(left), left) < (len(right), right) else 1
        return 0

    ranked = sorted(((_rank(file, layouts), file) for file in files), key=itemgetter(0))
    groups = ([file for _, file in alike] for _, alike in itertools.groupby(ranked, itemgetter(0)))
    return [file for alike in groups for file in sorted(alike, key=functools.cmp_to_key(compare))]


def _rank(file: Transcript, layouts: Layouts) -> tuple[bool, bool, float, float]:
    owners, column = file.rows("owners"), layouts["owners"].column
    derived = bool(owners and (column(owners, "subagent")[0] or column(owners, "parent")[0]))
    times = layouts["records"].column(file.rows("records"), "time")
    first = next((time for time in times if time > UNREADABLE_TIME), math.inf)
    last = next((time for time in reversed(times) if time > UNREADABLE_TIME), math.inf)
    return file.nested, derived, first, last
