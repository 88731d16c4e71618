"""Hold the rules against the calls of a conversation, one after the other."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from scanner.actions import Program, of_script
from scanner.actions.known import program_name
from scanner.audit.model import Severity
from scanner.audit.rules.conditions import holds, tests_of, ways
from scanner.audit.rules.index import Candidates, Index
from scanner.audit.rules.judges import JUDGES
from scanner.audit.rules.model import BUILT_IN, Rule, RuleSet
from scanner.audit.rules.past import Past
from scanner.audit.rules.sequences import Sequences, Stage
from scanner.audit.rules.stakes import Match, Stake
from scanner.audit.rules.steps import Deed, Step

_REHEARSAL = re.compile(r"(?i)--(?:help|dry-?run(?:=(?:true|client|server))?|what-?if|pretend)|-whatif|-help")
_RUNNERS = ("pnpm", "yarn", "bun")  # `yarn prisma` runs prisma
_DEEPEST_SCRIPT = 3
_MOST_STEPS = 2000  # that the scripts of one call add
_MOST_PAST = 10_000  # steps that are kept until a rule with `after` asks for them
_of_script = functools.lru_cache(64)(of_script)


class Hit(NamedTuple):
    rule: Rule
    step: Step
    severity: Severity
    note: str
    earlier: tuple[Step, ...]


class Matcher:
    def __init__(self, rules: RuleSet) -> None:
        self._set = rules
        active = [rule for rule in rules.rules.values() if rules.is_on(rule.id)]
        entries = [(rule, way) for rule in active for way in ways(rule, rules.rules)]
        self._index = Index([(rule, way) for rule, way in entries if "risky" not in way])
        self._of_risky = [(rule, tests_of(way)) for rule, way in entries if "risky" in way]
        self._after = {
            rule.id: (rule, [Stage.of(each, rules.rules) for each in rule.earlier]) for rule in active if rule.earlier
        }
        self._past = Past()
        self.begin()

    def begin(self) -> None:
        """A new conversation."""
        for step in self._past.steps:  # a call and its steps hold each other, and the command collects no cycles
            step.deed.steps.clear()
        self._past = Past()
        self._sequences = Sequences(self._after, self._past)

    def hits(self, deed: Deed) -> list[Hit]:
        """A rule may have several, one for each step that fits it."""
        if len(self._past.steps) > _MOST_PAST:
            self._sequences.forget()
        programs = deed.action.steps or (Program(""),)
        deed.steps = [Step(program, deed) for program in programs]
        found: list[Hit] = []
        for step in tuple(deed.steps):
            self._try(step, found, _DEEPEST_SCRIPT)
        if found and (worst := next((hit for hit in found if hit.severity != "low"), None)):
            deed.risky = True
            self._fit(worst.step, self._of_risky, found)
        return found

    def _try(self, step: Step, found: list[Hit], depth: int) -> None:
        program = step.program
        if candidates := self._index.candidates(step):
            self._fit(step, candidates, found)
        self._past.note(step)
        if depth and (program.runs_or_sources or program.name in _RUNNERS):
            inner = list(self._inner(step))[: max(0, _MOST_STEPS - len(step.deed.steps))]
            step.deed.steps += inner
            for each in inner:
                self._try(each, found, depth - 1)

    def _inner(self, step: Step) -> Iterator[Step]:
        """What it runs that only the conversation's past, or the name of a package's program, shows."""
        program = step.program
        words = program.arguments[program.arguments[:1] == ("run",) :]
        if program.name in _RUNNERS and words[1:] and not words[0].startswith("-"):
            tool = Program(program_name(words[0]), arguments=words[1:], cwd=program.cwd, remote=program.remote)
            yield Step(replace(tool, environment=program.environment), step.deed, step.script)
        for path in program.runs_or_sources:
            if not program.remote and (content := self._past.contents.get(path)):
                yield from (Step(each, step.deed, path) for each in _of_script(program, path, content).steps)

    def _fit(self, step: Step, candidates: Candidates, found: list[Hit]) -> None:
        done = None
        for rule, tests in candidates:
            if rule is not done and holds(tests, step, self._past):
                done = rule
                if hit := self._judged(rule, step):
                    found.append(hit)

    def _judged(self, rule: Rule, step: Step) -> Hit | None:
        if self._set.sources[rule.id] == BUILT_IN and any(map(_REHEARSAL.fullmatch, step.program.arguments)):
            return None
        earlier = self._sequences.leading_to(rule, step) if rule.earlier else ()
        if earlier is None:
            return None
        stake = (
            JUDGES[rule.judge](Match(step, rule.severity, self._past, earlier)) if rule.judge else Stake(rule.severity)
        )
        if stake is None:
            return None
        is_routine = stake.severity == "low" != rule.severity
        severity = stake.severity if is_routine else self._set.ranked(rule.id) or stake.severity
        return Hit(rule, step, "low" if step.ran is False else severity, stake.note, (*earlier, *stake.earlier))
