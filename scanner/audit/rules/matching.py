"""Hold the rules against the calls of a conversation, one after the other."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from scanner.actions import Program, of_script
from scanner.actions.known import program_name
from scanner.audit.model import Severity
from scanner.audit.rules.conditions import Tests, Way, holds, tests_of, ways
from scanner.audit.rules.index import Candidates, Index
from scanner.audit.rules.judges import JUDGES
from scanner.audit.rules.model import BUILT_IN, Rule, RuleSet
from scanner.audit.rules.past import Past
from scanner.audit.rules.stakes import Match, Stake
from scanner.audit.rules.steps import Deed, Step

_REHEARSAL = re.compile(r"(?i)--(?:help|dry-?run(?:=(?:true|client|server))?|what-?if|pretend)|-whatif|-help")
_RUNNERS = ("pnpm", "yarn", "bun")  # `yarn prisma` runs prisma
_RUN_MORE = frozenset({*_RUNNERS, "source", "."})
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


class _Stage(NamedTuple):
    """One condition of a rule's `after`."""

    if_run: list[Tests]
    if_not_run: list[Tests]
    is_of_result: bool

    @classmethod
    def of(cls, ways: list[Way]) -> "_Stage":
        is_of_result = any(key in way for way in ways for key in ("output", "failed", "denied"))
        return cls(list(map(tests_of, ways)), [tests_of(way) for way in ways if "denied" in way], is_of_result)

    def has_happened(self, step: Step, past: Past) -> bool:
        return any(holds(tests, step, past) for tests in (self.if_not_run if step.deed.ran is False else self.if_run))


@dataclass
class _Progress:
    """Of one rule's `after`: for each of its conditions, the latest steps that lead up to it in order."""

    looked_at: int = 0
    chains: dict[int, tuple[Step, ...]] = field(default_factory=dict)


class Matcher:
    def __init__(self, rules: RuleSet) -> None:
        self._set = rules
        active = [rule for rule in rules.rules.values() if rules.is_on(rule.id)]
        entries = [(rule, way) for rule in active for way in ways(rule, rules.rules)]
        self._index = Index([(rule, way) for rule, way in entries if "risky" not in way])
        self._of_risky = [(rule, tests_of(way)) for rule, way in entries if "risky" in way]
        self._after = {rule.id: [_Stage.of(ways(each, rules.rules)) for each in rule.earlier] for rule in active}
        self._past = Past()
        self.begin()

    def begin(self) -> None:
        """A new conversation."""
        for step in self._past.steps:  # a call and its steps hold each other, and the command collects no cycles
            step.deed.steps.clear()
        self._past = Past()
        self._progress: dict[str, _Progress] = {}

    def hits(self, deed: Deed) -> list[Hit]:
        """A rule may have several, one for each step that fits it."""
        if len(self._past.steps) > _MOST_PAST:
            self._forget_steps()
        programs = deed.action.steps or (Program(""),)
        deed.steps = [Step(program, deed) for program in programs]
        found: list[Hit] = []
        for step in tuple(deed.steps):
            self._try(step, found, _DEEPEST_SCRIPT)
        if found and (worst := next((hit for hit in found if hit.severity != "low"), None)):
            deed.risky = True
            self._fit(worst.step, self._of_risky, found)
        return found

    def _forget_steps(self) -> None:
        """In a long conversation, keep only the calls that lead up to a rule's `after`."""
        held = set()
        for id in (id for id, stages in self._after.items() if stages):
            progress = self._advanced(id, None)
            progress.looked_at = 0
            held |= {step.deed for chain in progress.chains.values() for step in chain}
        for deed in {step.deed for step in self._past.steps} - held:
            deed.steps.clear()
        self._past.steps.clear()

    def _try(self, step: Step, found: list[Hit], depth: int) -> None:
        program = step.program
        if candidates := self._index.candidates(step):
            self._fit(step, candidates, found)
        self._past.note(step)
        if depth and (program.runs or program.name in _RUN_MORE):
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
        for path in step.runs:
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
        earlier = self._earlier(rule, step)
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

    def _earlier(self, rule: Rule, step: Step) -> tuple[Step, ...] | None:
        """The steps that fit the rule's `after`. The past is searched only once a step fits the rest of the rule."""
        stages = self._after[rule.id]
        if not stages:
            return ()
        chain = self._advanced(rule.id, step).chains.get(len(stages) - 1)
        return None if chain and rule.same_turn and chain[0].deed.turn() != step.deed.turn() else chain

    def _advanced(self, id: str, until: Step | None) -> _Progress:
        progress = self._progress.setdefault(id, _Progress())
        stages, steps = self._after[id], self._past.steps
        while progress.looked_at < len(steps):
            past = steps[progress.looked_at]
            # A call has one result, which does not say what came of an earlier step of the same call.
            if until and past.deed is until.deed and (past is until or any(each.is_of_result for each in stages)):
                break
            progress.looked_at += 1
            for number in reversed(range(len(stages))):
                is_due = not number or number - 1 in progress.chains
                if is_due and stages[number].has_happened(past, self._past):
                    progress.chains[number] = (*progress.chains.get(number - 1, ()), past)
        return progress
