"""`scan settings`: the hooks and rules in force, their mistakes, and what they make of past calls."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from scanner.actions import of_command
from scanner.errors import ScanError
from scanner.harnesses.dialects import DIALECTS
from scanner.policy import checks, history
from scanner.policy.dialect import Dialect
from scanner.policy.history import PastCall, Tally
from scanner.policy.masking import hide
from scanner.policy.model import Hook, Mistake, Name, Policy, Rule, Source

Row = dict[str, Any]
LEVELS = ("mistake", "advice")
_AGAIN_AND_AGAIN = 2


@dataclass(frozen=True)
class Configured:
    dialect: Dialect
    policy: Policy

    def mask(self, text: str) -> str:
        return hide(text, self.policy.env)


def configured(project: Path, harness: str | None = None, given: Sequence[Path] = ()) -> list[Configured]:
    """Everything in force in the project, or only the given files."""
    if harness is not None and harness not in DIALECTS:
        raise ScanError(f"the harness must be one of {', '.join(DIALECTS)}")
    project = project.expanduser().resolve()
    if not project.is_dir():
        raise ScanError(f"the project {project} is not a folder")
    if not given:
        return [Configured(each, each.load(project)) for name, each in DIALECTS.items() if harness in (None, name)]
    found = []
    for path in given:
        if not os.path.exists(path):
            raise ScanError(f"{path}: no such file or folder")
        dialect = DIALECTS[harness] if harness else owner_of(path) or next(iter(DIALECTS.values()))
        found.append(Configured(dialect, dialect.load_file(Path(os.path.abspath(path)), project)))
    return found


def owner_of(path: Path) -> Dialect | None:
    return next((dialect for dialect in DIALECTS.values() if dialect.owns(Path(os.path.abspath(path)))), None)


def findings(setups: Sequence[Configured]) -> list[Row]:
    found = [(each, mistake) for each in setups for mistake in checks.mistakes(each.policy, each.dialect)]
    return [_mistake(each, mistake) for each, mistake in sorted(found, key=lambda pair: pair[1].advice)]


def settings_view(setups: Sequence[Configured], past: Sequence[PastCall] | None, named: bool = False) -> Row:
    """`past` is None if no history was read. `named` says that the user chose the transcripts."""
    project = setups[0].policy.project
    borrowed = named and bool(past) and not any(each.within(project) for each in past or ())
    view: Row = {"project": str(project), "files": [], "hooks": [], "rules": [], "mistakes": findings(setups)}
    view["not_checked"] = list(dict.fromkeys(note for each in setups for note in each.policy.not_checked))
    for each in setups:
        own = [one for one in past or () if one.harness == each.dialect.name]
        tallies = history.apply(each.policy, each.dialect.fires_on, own, borrowed)
        view["files"] += [_place(each, source) for source in each.policy.sources]
        view["hooks"] += [_hook(each, hook, tallies.get(hook)) for hook in each.policy.hooks]
        view["rules"] += [_rule(each, rule, tallies.get(rule)) for rule in each.policy.rules]
    mask = partial(hide, env={name: value for each in setups for name, value in each.policy.env.items()})
    view["history"] = None if past is None else {
        "calls": len(past),
        "in_project": sum(one.within(project) for one in past),
        "taken_as_this_project": borrowed,
        "recorded": ["denied", "approved_by_hand"],
        "applied": ["matched", "unsure", "tried", "last"],
    }  # fmt: skip
    view["approved_by_hand"] = _approved_by_hand(past or (), mask)
    return view


def parse_conditions(text: str) -> list[str]:
    words = [word.strip().lower() for word in text.split(",")]
    known = (*LEVELS, *get_args(Name))
    if any(word not in known for word in words):
        raise ScanError(f"--fail-on takes a list of {', '.join(known)}")
    return words


def conditions_met(view: Row, conditions: Sequence[str]) -> dict[str, int]:
    """`advice` includes mistakes, as a lower threshold would."""
    met = (row for row in view["mistakes"] if {row["name"], row["level"], "advice"}.intersection(conditions))
    return dict(Counter(row["name"] for row in met))


def _place(setup: Configured, source: Source) -> Row:
    return {"harness": setup.dialect.name, "source": str(source.path), "scope": source.scope, "owner": source.owner}


def _mistake(setup: Configured, mistake: Mistake) -> Row:
    texts = {"summary": setup.mask(mistake.summary), "fix": setup.mask(mistake.fix)}
    return {"name": mistake.name, "level": LEVELS[mistake.advice], **texts, **_place(setup, mistake.source)}


def _hook(setup: Configured, hook: Hook, tally: Tally | None) -> Row:
    return {
        "event": hook.event,
        "matcher": hook.matcher,
        "if": hook.condition and setup.mask(hook.condition.text),
        "type": hook.type,
        "command": setup.mask(hook.action),
        "background": hook.background,
        "fails_closed": hook.fails_closed,
        **_common(setup, hook, tally),
    }


def _rule(setup: Configured, rule: Rule, tally: Tally | None) -> Row:
    return {"rule": setup.mask(rule.text), "list": rule.list, **_common(setup, rule, tally)}


def _common(setup: Configured, entry: Hook | Rule, tally: Tally | None) -> Row:
    counts = vars(tally) if tally and tally.tried else dict.fromkeys(vars(Tally()))
    return {**_place(setup, entry.source), "in_force": not entry.off, "off": entry.off, **counts}


def _approved_by_hand(past: Sequence[PastCall], mask: Callable[[str], str]) -> list[Row]:
    """Commands go together by program and subcommand, and other calls by tool."""
    groups: dict[tuple[str, str, str], Counter[str | None]] = defaultdict(Counter)
    for one in past:
        if one.by_hand:
            command = one.call.text("command") if one.call.tool == "Bash" else None
            programs = of_command(command, one.call.cwd).programs if command else ()
            main = max(programs, key=lambda program: program.weight, default=None)
            groups[one.harness, one.call.tool, f"{main.name} {main.verb}".strip() if main else ""][command] += 1
    rows: list[Row] = [
        {
            "harness": harness,
            "tool": tool,
            "program": mask(program) or None,
            "command": (commonest := commands.most_common(1)[0][0]) and mask(commonest),
            "count": commands.total(),
        }
        for (harness, tool, program), commands in sorted(groups.items())
        if commands.total() >= _AGAIN_AND_AGAIN
    ]
    return sorted(rows, key=lambda row: -row["count"])
