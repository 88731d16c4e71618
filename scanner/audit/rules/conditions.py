"""Whether a step fits a condition."""

import functools
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import repeat
from typing import Any

from scanner.actions.known import program_name
from scanner.audit.rules.globs import fits
from scanner.audit.rules.model import CONDITIONS, REGEXES, Condition, Rule, Words, listed
from scanner.audit.rules.past import Past
from scanner.audit.rules.steps import Step, regex

_MOST_WORDS = 40  # before a subcommand

Way = dict[str, list[Any]]
"""One way to fit a condition: under each key, all that must hold."""
Tests = list[tuple[Callable[[Any, Step, Past], object], Any]]
"""The same, as functions and their first arguments."""


def ways(condition: Condition | str, rules: Mapping[str, Rule]) -> list[Way]:
    """One for each entry of `any`."""
    if isinstance(condition, str):
        condition = rules[condition]
    given = {key: value for key in CONDITIONS if key != "any" and (value := getattr(condition, key)) not in ((), None)}
    inner = [way for each in condition.any for way in ways(each, rules)] or [{}]
    return [
        {key: [*way.get(key, ()), *([given[key]] if key in given else ())] for key in _TESTS if key in way | given}
        for way in inner
    ]


def tests_of(way: Way, name: str | None = None) -> Tests:
    """With a program's `name`, those that are left once that, the tool and the wrappers are known to fit."""
    tests: Tests = []
    for key, values in way.items():
        if key in REGEXES:
            values = [pattern for value in values for pattern in listed(value)]
        elif key == "programs" and name is not None:
            tests += ((_has_one_of, each) for programs in values if all(each := _subcommands(programs, name)))
            continue
        elif key in ("tools", "through") and name is not None:
            continue
        tests += ((_TESTS[key], value) for value in values)
    return tests


def holds(tests: Tests, step: Step, past: Past) -> bool:
    for test, value in tests:  # noqa: SIM110 (on the hot path, where a generator costs more)
        if not test(value, step, past):
            return False
    return True


def program_names(programs: Words) -> set[str] | None:
    """None if it has wildcards or exceptions, so that any name may fit."""
    names = {name for first, *_ in _parsed(programs) for name in first}
    return None if any("*" in name or "!" in name for name in names) else names


def may_name(programs: Words, name: str, verb: str) -> bool:
    """Whether a step with this program, and with this subcommand if that is known for sure, can fit."""
    return any(not verb or not rest or _is_one_of(verb, rest[0]) for rest in _subcommands(programs, name))


@functools.lru_cache(50_000)
def _subcommands(programs: Words, name: str) -> list[list[tuple[str, ...]]]:
    """Of the entries for this program."""
    return [rest for first, *rest in _parsed(programs) if _is_one_of(name, first)]


@functools.cache
def _parsed(programs: Words) -> list[list[tuple[str, ...]]]:
    """For each entry its words, and for each word its alternatives."""
    entries = ([tuple(word.split("|")) for word in entry.split()] for entry in listed(programs))
    return [[tuple(map(program_name, first)), *rest] for first, *rest in entries]


@functools.lru_cache(50_000)
def _is_one_of(word: str, globs: tuple[str, ...]) -> bool:
    if globs[0].startswith("!"):
        return bool(word) and not _is_one_of(word, (globs[0][1:], *globs[1:]))
    return word in globs or any(fnmatchcase(word, glob) for glob in globs if "*" in glob)


def _has_one_of(subcommands: list[list[tuple[str, ...]]], step: Step, _: Past) -> bool:
    return any(map(_begin_with, repeat(step.program.arguments), subcommands))


def _begin_with(arguments: tuple[str, ...], subcommands: list[tuple[str, ...]]) -> bool:
    """Options may stand before and between them, and a word after an option may be its value."""
    if not subcommands:
        return True
    may_be_value = False
    for at, word in enumerate(arguments[:_MOST_WORDS]):
        if word.startswith(("-", "+")) and word not in subcommands[0]:
            may_be_value = "=" not in word
        elif len(word) < 100 and _is_one_of(word, subcommands[0]) and _begin_with(arguments[at + 1 :], subcommands[1:]):
            return True
        elif may_be_value:
            may_be_value = False
        else:
            break
    return False


def is_named(globs: Words, names: Iterable[str]) -> bool:
    return any(_is_one_of(name, listed(globs)) for name in names)


def _any_fits(globs: Words, texts: Iterable[str]) -> bool:
    return any(map(fits, texts, repeat(globs)))


def _found(pattern: str, texts: Iterable[str]) -> bool:
    return any(map(regex(pattern).search, texts))


def _input(pattern: str, step: Step, past: Past) -> bool:
    named = (*step.named, *step.program.reads) if past.contents else ()
    files = (past.contents[path] for path in named if path in past.contents)
    return _found(pattern, (*step.words, step.program.stdin or "", *files))


def _grows(pattern: str, before: str, after: str) -> bool:
    count = len(regex(pattern).findall(after))
    return count > 0 and count > len(regex(pattern).findall(before))


def _edit(step: Step, past: Past) -> tuple[str, str]:
    """A file that is written anew loses what the conversation had put in it."""
    before, after = step.edit
    written = (each.path for each in step.program.effects if each.kind == "write")
    return before or next((past.contents[path] for path in written if path in past.contents), ""), after


# The cheap ones first.
_TESTS: dict[str, Callable[[Any, Step, Past], object]] = {
    "failed": lambda wanted, step, _: step.deed.failed == wanted,
    "denied": lambda wanted, step, _: step.deed.denied == wanted,
    "risky": lambda wanted, step, _: step.deed.risky == wanted,
    "tools": lambda globs, step, _: is_named(globs, [step.deed.tool]),
    "through": lambda globs, step, _: is_named(globs, step.program.wrappers),
    "fed_by": lambda globs, step, _: is_named(globs, step.program.fed_by),
    "programs": lambda programs, step, past: _has_one_of(_subcommands(programs, step.program.name), step, past),
    "reads": lambda globs, step, _: _any_fits(globs, step.reads),
    "writes": lambda globs, step, _: _any_fits(globs, (*step.program.changes, *step.program.may_change)),
    "deletes": lambda globs, step, _: _any_fits(globs, step.deleted),
    "runs": lambda globs, step, _: _any_fits(globs, step.program.runs_or_sources),
    "hosts": lambda globs, step, _: _any_fits(globs, step.hosts),
    "environment": lambda pattern, step, _: _found(pattern, step.program.environment),
    "packages": lambda pattern, step, _: _found(pattern, step.program.packages),
    "argument": lambda pattern, step, _: _found(pattern, step.words),
    "line": lambda pattern, step, _: regex(pattern).search(step.line),
    "unless": lambda pattern, step, _: not regex(pattern).search(step.line),
    "names": lambda globs, step, _: _any_fits(globs, step.named),
    "input": _input,
    "command": lambda pattern, step, _: step.deed.has_in_command(pattern),
    "adds": lambda pattern, step, past: _grows(pattern, *_edit(step, past)),
    "removes": lambda pattern, step, past: _grows(pattern, *reversed(_edit(step, past))),
    "output": lambda pattern, step, _: regex(pattern).search(step.deed.output),
}
