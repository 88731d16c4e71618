"""Which rules are worth trying on a step. For most steps that is a handful."""

import functools
from collections import defaultdict
from collections.abc import Iterable

from scanner.audit.rules.conditions import Tests, Way, is_named, may_name, program_names, tests_of
from scanner.audit.rules.globs import fits, union
from scanner.audit.rules.model import Rule
from scanner.audit.rules.steps import Step, meant_by

Candidates = list[tuple[Rule, Tests]]
# A way with one of these keys fits only a step that has something for it.
_NEEDS = ("reads", "writes", "deletes", "runs", "hosts", "environment", "fed_by", "packages")


class Index:
    def __init__(self, entries: list[tuple[Rule, Way]]) -> None:
        self._entries = entries
        self._by_name: defaultdict[str | None, list[int]] = defaultdict(list)  # None stands for any program
        for number, (_, way) in enumerate(entries):
            names = program_names(way["programs"][0]) if "programs" in way else None
            for name in names or [None]:
                self._by_name[name].append(number)
        globs = {key: union(way[key][0] for _, way in entries if key in way) for key in ("reads", "writes")}
        self._is_read_of_note = functools.lru_cache(20_000)(
            lambda path: any(fits(each, globs["reads"]) for each in meant_by(path))
        )
        self._is_write_of_note = functools.lru_cache(20_000)(lambda path: fits(path, globs["writes"]))
        self._for_any_program = functools.cache(lambda has: self._having(has, self._by_name[None]))
        self._by_kind: dict[tuple[object, ...], Candidates] = {}

    def candidates(self, step: Step) -> Candidates:
        program = step.program
        name, written = program.name, program.changes + program.may_change
        kind = (
            name,
            program.verb if name == "git" else "",
            step.deed.tool,
            program.wrappers,
            any(map(self._is_read_of_note, program.reads)) if program.reads else False,
            any(map(self._is_write_of_note, written)) if written else False,
            bool(program.effects and step.deleted),
            bool(program.runs_or_sources),
            bool(program.hosts or program.remote or name.startswith("mcp__")),
            bool(program.environment),
            bool(program.fed_by),
            bool(program.packages),
        )
        if (found := self._by_kind.get(kind)) is None:
            found = self._by_kind[kind] = self._fitting(*kind)
        return found

    def _fitting(self, name: str, verb: str, tool: str, wrappers: tuple[str, ...], *has: bool) -> Candidates:
        numbers = sorted([*self._for_any_program(has), *self._having(has, self._by_name.get(name, ()))])
        return [
            (rule, tests_of(way, name))
            for rule, way in map(self._entries.__getitem__, numbers)
            if all(may_name(each, name, verb) for each in way.get("programs", ()))
            and all(is_named(each, [tool]) for each in way.get("tools", ()))
            and all(is_named(each, wrappers) for each in way.get("through", ()))
        ]

    def _having(self, has: tuple[bool, ...], numbers: Iterable[int]) -> list[int]:
        lacking = {key for key, is_there in zip(_NEEDS, has, strict=True) if not is_there}
        return [number for number in numbers if lacking.isdisjoint(self._entries[number][1])]
