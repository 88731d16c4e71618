"""Rebuild a text from the template of the wording that it begins with."""

import re
from collections.abc import Iterable, Mapping

from scanner.harnesses.wording import SLOT, Match
from scanner.sanitizer.allowlist import Allowlist
from scanner.sanitizer.standins import TEXT, StandIns

_UNKNOWN_EVENT = "Unknown"  # the slot takes letters only
_EXIT_CODES = frozenset(map(str, range(256)))


class Rewording:
    def __init__(self, allowlist: Allowlist, standins: StandIns) -> None:
        self._tables = allowlist.wording
        self._rules = allowlist.texts
        self._events = allowlist.events
        self._standins = standins
        self._headers = {
            table: [(re.compile(header.pattern), header.text) for header in headers]
            for table, headers in self._rules.headers.items()
        }

    def rebuild(self, text: str, tables: Iterable[str]) -> str:
        for table in tables:
            for pattern, template in self._headers.get(table, ()):
                if header := pattern.match(text):
                    return self._fill(template, header.groupdict())
            if rebuilt := self._from_table(text, table):
                return rebuilt
        return TEXT

    def _from_table(self, text: str, table: str) -> str | None:
        match = self._tables[table].match(text)
        if not match:
            return None
        template, then = match.wording.text, match.wording.then
        ending = next(filter(match.rest.endswith, self._rules.endings.get(match.wording.name, ())), "")
        rest = match.rest.removesuffix(ending)
        more = self._continuation(rest, then) if then else None
        if not more and then and not _has_fixed_words(match):
            return None
        if not more and rest:
            more = TEXT if template[-1] in ' \n">' else f" {TEXT}"
        return self._fill(template, match.slots) + (more or "") + ending

    def _continuation(self, text: str, table: str) -> str | None:
        marks = self._rules.by_line.get(table)
        if marks is None:
            return self._from_table(text, table)
        lines = []
        for line in text.split("\n"):
            starts = [start for mark in marks if (start := line.find(mark)) >= 0]
            if starts and (rebuilt := self._from_table(line[min(starts) :], table)):
                lines.append(f"\n{rebuilt}")
        return "".join(lines)

    def _fill(self, template: str, slots: Mapping[str, str]) -> str:
        def stand_in(slot: re.Match[str]) -> str:
            match slot[1]:
                case "event":
                    return slots["event"] if slots["event"] in self._events else _UNKNOWN_EVENT
                case "code":
                    return slots["code"] if slots["code"] in _EXIT_CODES else "1"
                case "command":
                    return slots["command"] and self._standins.label("command", slots["command"])
            return TEXT

        return SLOT.sub(stand_in, template)


def _has_fixed_words(match: Match) -> bool:
    """A template such as "{event} " also fits ordinary prose, so it counts only if its continuation matches."""
    return any(map(str.isalpha, SLOT.sub("", match.wording.text)))
