"""Find the earlier steps that a rule's `after` asks for. They are searched only once a step fits the rest of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scanner.audit.rules.conditions import Tests, holds, tests_of, ways
from scanner.audit.rules.model import Condition, Rule
from scanner.audit.rules.past import Past
from scanner.audit.rules.steps import Step


class Stage(NamedTuple):
    """One condition of a rule's `after`."""

    if_run: list[Tests]
    if_not_run: list[Tests]
    is_of_result: bool

    @classmethod
    def of(cls, condition: Condition | str, rules: Mapping[str, Rule]) -> "Stage":
        every = ways(condition, rules)
        is_of_result = any(key in way for way in every for key in ("output", "failed", "denied"))
        return cls(list(map(tests_of, every)), [tests_of(way) for way in every if "denied" in way], is_of_result)

    def has_happened(self, step: Step, past: Past) -> bool:
        return any(holds(tests, step, past) for tests in (self.if_not_run if step.deed.ran is False else self.if_run))


@dataclass
class _Progress:
    """For each stage of one rule, the latest steps that lead up to it in order."""

    looked_at: int = 0
    chains: dict[int, tuple[Step, ...]] = field(default_factory=dict)


class Sequences:
    """Of one conversation."""

    def __init__(self, stages: Mapping[str, tuple[Rule, list[Stage]]], past: Past) -> None:
        self._stages, self._past = stages, past
        self._progress: dict[tuple[str, object], _Progress] = {}  # by rule and, if it asks for that, by turn
        self._by_turn: dict[object, list[Step]] = {}
        self._sorted = 0  # how many of the past's steps are in there

    def leading_to(self, rule: Rule, step: Step) -> tuple[Step, ...] | None:
        chains = self._advanced(rule, step.deed.turn if rule.same_turn else None, step).chains
        return chains.get(len(rule.earlier) - 1)

    def forget(self) -> None:
        """In a long conversation, keep only the calls that lead up to some rule's `after`."""
        self._sort_by_turn()
        for rule, _ in self._stages.values():
            for turn in self._by_turn if rule.same_turn else [None]:
                self._advanced(rule, turn, None).looked_at = 0
        self._progress = {key: each for key, each in self._progress.items() if each.chains}
        held = {step.deed for each in self._progress.values() for chain in each.chains.values() for step in chain}
        for deed in {step.deed for step in self._past.steps} - held:
            deed.steps.clear()
        self._past.steps.clear()
        self._by_turn, self._sorted = {}, 0

    def _sort_by_turn(self) -> None:
        for step in self._past.steps[self._sorted :]:
            self._by_turn.setdefault(step.deed.turn, []).append(step)
        self._sorted = len(self._past.steps)

    def _advanced(self, rule: Rule, turn: object, until: Step | None) -> _Progress:
        progress = self._progress.setdefault((rule.id, turn), _Progress())
        stages, steps = self._stages[rule.id][1], self._past.steps
        if rule.same_turn:
            self._sort_by_turn()
            steps = self._by_turn.get(turn, [])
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
