"""Programs that run another: `sudo`, `xargs`, `ssh`, `docker exec`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scanner.actions.known import Wrapper, program_name, table


class Wrapped(NamedTuple):
    name: str
    wrapper: Wrapper
    options: list[tuple[str, str]]
    operands: list[str]
    """The wrapper's own."""
    assignments: list[str]
    rest: list[str]

    def given(self, options: str) -> list[str]:
        return [value for option, value in self.options if option in options.split()]


def unwrapped(words: Sequence[str]) -> Wrapped | None:
    name, at = program_name(words[0]), 1
    if name in table().wrapper_stems:
        name, at = _name(words)
    if not (wrapper := table().wrappers.get(name)):
        return None
    found = Wrapped(name, wrapper, [], [], [], [])
    while at < len(words):
        word, at = words[at], at + 1
        has_operands = len(found.operands) == wrapper.operands
        if word == "--" and has_operands and not wrapper.only_script:
            break
        if has_operands and (program := found.given(wrapper.program)):
            found.rest.extend([program[-1], word])
            break
        if word.startswith("-"):
            option, value, takes_next = _option(wrapper, word)
            found.options.append((option, "".join(words[at : at + 1]) if takes_next else value))
            at += takes_next
        elif not has_operands:
            found.operands.append(word)
        elif re.match(r"\w+=", word) and not wrapper.line:
            found.assignments.append(word)
        elif not wrapper.only_script:
            at -= 1
            break
    found.rest.extend(words[at:])
    return None if found.given(wrapper.unless) else found


def _name(words: Sequence[str]) -> tuple[str, int]:
    """With its subcommands, as in `docker compose -f x exec`, and where its own words start."""
    program = program_name(words[0])
    name, at = program, 1
    while name in table().wrapper_stems and at < len(words):
        known = table().by_name.get(name.partition(" ")[0])
        if words[at].startswith("-"):
            at += 2 if known and words[at] in known.valued else 1
        else:
            name, at = f"{name} {words[at]}", at + 1
    return (name, at) if name in table().wrappers else (program, 1)


def _option(wrapper: Wrapper, word: str) -> tuple[str, str, bool]:
    """Its name, the value within the word, and whether the next word is its value."""
    if word.startswith("--") or word in ("-", *wrapper.valued):
        option, sign, value = word.partition("=")
        return option, value, not sign and wrapper.takes_value(option)
    for at, letter in enumerate(word[1:], 2):
        if f"-{letter}" in wrapper.attached.split():
            return f"-{letter}", word[at:], False
        if wrapper.takes_value(f"-{letter}"):
            return f"-{letter}", word[at:], at == len(word)
    return word, "", False
