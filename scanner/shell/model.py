"""A parsed command line, alike for bash, PowerShell and cmd."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

DECLARING = frozenset({"export", "declare", "local", "readonly", "typeset"})
_DEEPEST = 16
_SPECIAL = re.compile(r"[*?\[{~]")


class Piece(msgspec.Struct, frozen=True, gc=False):
    text: str
    quoted: bool = False
    expands: bool = False
    """It is a variable, a substitution or an expression, as written."""


Word = tuple[Piece, ...]


def spelled(word: Word) -> str:
    """Without quotes. Expansions stay as written."""
    return word[0].text if len(word) == 1 else "".join(piece.text for piece in word)


def is_settled(word: Word) -> bool:
    """Whether the program gets just what is spelled."""
    for piece in word:  # noqa: SIM110 (on the hot path, where a generator costs more)
        if piece.expands or (not piece.quoted and _SPECIAL.search(piece.text)):
            return False
    return True


class Redirect(msgspec.Struct, frozen=True):
    operator: str
    """Such as `>`, `>>`, `<` or `>&`, without the descriptor."""
    target: str
    """A file or a descriptor. For `<<`, `<<-` and `<<<`, the text that is fed in."""
    word: Word = ()
    descriptor: str = ""
    shared: bool = False
    """It is that of a group or a loop around the command."""

    @property
    def writes(self) -> bool:
        """Whether the target is a file that is opened for writing."""
        if self.operator == ">&":
            return not self.target.rstrip("-").isdigit() and self.target != "-"
        return self.operator in (">", ">>", ">|", "&>", "&>>", "<>")


class Assignment(NamedTuple):
    name: str
    values: tuple[Word, ...]
    """One word, or those of an array or a loop."""
    is_list: bool = False
    in_turn: bool = False
    """A loop gives the variable each value in turn."""


class Flow(msgspec.Struct, frozen=True):
    """Where a command stands in the line's flow of control."""

    sure: bool = True
    """If the line succeeded, the command ran."""
    decides: bool = True
    """If the line succeeded, the command did."""
    branches: tuple[int, ...] = ()
    """Where each branch, loop or function around it starts, the outermost first."""
    subshells: tuple[int, ...] = ()
    needs_success: bool = False
    """It is sure only because the line succeeded."""

    def branch(self, start: int) -> Flow:
        return Flow(False, False, (*self.branches, start)[:_DEEPEST], self.subshells)

    def subshell(self, start: int) -> Flow:
        return replace(self, subshells=(*self.subshells, start)[:_DEEPEST])

    def not_last(self) -> Flow:
        return replace(self, decides=False)

    def in_list(self, operators: Sequence[str], start: int) -> Iterator[Flow]:
        """That of each pipeline of `a && b || c`. After `a && b; c` has succeeded, b may not have run."""
        last_or = max((at for at, operator in enumerate(operators) if operator == "||"), default=-1)
        yield self if last_or < 0 else self.not_last()
        for at, operator in enumerate(operators):
            if operator == "||":
                yield self.branch(start + at + 1)
            else:
                decides = self.decides and at > last_or
                yield replace(self, sure=self.sure and decides, decides=decides, needs_success=True)


class Command(msgspec.Struct, eq=False):
    text: str
    """As written, without the redirections that follow it."""
    pieces: tuple[Word, ...] = ()
    """Of each word. There are none in a bare `> file`, an assignment or a loop's head."""
    sets: tuple[Assignment, ...] = ()
    """For the program alone, or for the shell if there is none."""
    redirects: tuple[Redirect, ...] = ()
    """Those of the groups and loops around it, and then its own."""
    piped_from: Command | None = None
    """The last command of the pipeline's previous stage."""
    piped_whole: bool = False
    """All of that stage's output goes to this command alone."""
    parent: Command | None = None
    """The command in whose substitution this one stands."""
    flow: Flow = Flow()
    settled: bool = False
    """It is known to have no assignment, and nothing that the shell expands: no variable, glob, brace or `~`."""
    words: tuple[str, ...] = ()
    """The pieces, spelled."""

    def __post_init__(self) -> None:
        self.words = self.words or tuple(map(spelled, self.pieces))

    @property
    def assignments(self) -> tuple[str, ...]:
        """The `NAME=value` words before the program."""
        return tuple(f"{each.name}={' '.join(map(spelled, each.values))}" for each in self.sets)


class Parsed(msgspec.Struct, frozen=True):
    statements: tuple[Command, ...]
    """Commands, assignments and loops' heads in the order written, each before those nested in it."""
    clean: bool
    """False if there was a syntax error or a limit was reached: commands may then be missing."""

    @property
    def assignments(self) -> tuple[str, ...]:
        """The `NAME=value` words that stand before no program, `export`ed or not."""
        alone = (word for each in self.statements if each.text and not each.words for word in each.assignments)
        declared = (word for each in self.statements if DECLARING.intersection(each.words[:1]) for word in each.words)
        return (*alone, *(word for word in declared if "=" in word))

    @property
    def commands(self) -> tuple[Command, ...]:
        return tuple(each for each in self.statements if each.words or each.redirects)
