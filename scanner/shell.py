"""A command line to its simple commands, by tree-sitter's bash grammar. Nothing is run or expanded."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

SHELLS = frozenset({"ash", "bash", "dash", "ksh", "sh", "zsh"})
LONGEST = 200_000
"""Characters of a command line that are parsed."""
_MOST_OPERATORS = 2_000  # Error recovery and long pipelines take quadratic time in the grammar.
_MOST_HEREDOCS = 40  # The grammar keeps open here-documents in a buffer of fixed size.
_DEEPEST_SCRIPT = 8

_SIMPLE = frozenset({"command", "declaration_command", "unset_command"})
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_SCRIPT_FLAG = re.compile(r"-[a-zA-Z]*c[a-zA-Z]*")


@dataclass(frozen=True, slots=True)
class Redirect:
    operator: str
    """Such as `>`, `>>`, `<` or `>&`, without the descriptor."""
    target: str
    """A file or a descriptor. For `<<`, `<<-` and `<<<`, the text that is fed in."""

    @property
    def writes(self) -> bool:
        """Whether the target is a file that is opened for writing."""
        if self.operator == ">&":
            return not self.target.rstrip("-").isdigit() and self.target != "-"
        return self.operator in (">", ">>", ">|", "&>", "&>>", "<>")


@dataclass(slots=True, eq=False)
class Command:
    text: str
    """As written, without the redirections that follow it."""
    words: tuple[str, ...]
    """Without quotes. Expansions stay as written. There are none in a bare `> file`."""
    assignments: tuple[str, ...] = ()
    """The `NAME=value` words before the program."""
    redirects: tuple[Redirect, ...] = ()
    """Its own, and those of the groups and loops around it."""
    piped_from: Command | None = field(default=None, repr=False)
    """The last command of the pipeline's previous stage."""
    parent: Command | None = field(default=None, repr=False)
    """The command in whose substitution or script this one stands."""
    subshells: tuple[int, ...] = ()
    """Where each `(` around it opens, the outermost first."""


@dataclass(frozen=True, slots=True)
class Parsed:
    commands: tuple[Command, ...]
    """In the order written, each before those nested in it."""
    clean: bool
    """False if there was a syntax error or a limit was reached: commands may then be missing."""
    assignments: tuple[str, ...] = ()
    """The `NAME=value` words of the line itself that stand before no program, `export`ed or not."""


def parse(line: str, *, scripts: bool = True) -> Parsed:
    """Every simple command of a line. With `scripts`, those of `bash -c SCRIPT` too. It never raises."""
    commands: list[Command] = []
    assignments: list[str] = []
    clean = _parse_into(commands, assignments, line, None, 0 if scripts else None)
    return Parsed(tuple(commands), clean, tuple(assignments))


def script_of(words: tuple[str, ...]) -> str | None:
    """The script in the words of `bash -c SCRIPT`, `sh -lc SCRIPT` and the like."""
    if not words or words[0].rpartition("/")[2] not in SHELLS:
        return None
    given = False
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith(("-", "+")):
            return word if given else None
        given = given or bool(_SCRIPT_FLAG.fullmatch(word))
        if word in ("--rcfile", "--init-file") or (word[1:2] != "-" and word.endswith(("o", "O"))):
            next(rest, None)
    return None


@cache
def _parser() -> Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _within_limits(line: str) -> str:
    line = line[:LONGEST]
    for pattern, most in ((r"<<", _MOST_HEREDOCS), (r"[|(){}`]", _MOST_OPERATORS)):
        if len(line) > most and len(found := list(re.finditer(pattern, line))) > most:
            line = line[: found[most].start()]
    return line


def _parse_into(
    commands: list[Command], assigned: list[str], line: str, outer: Command | None, depth: int | None
) -> bool:
    source = _within_limits(line)
    # One byte a character, so offsets fit both; and the grammar's C code is only safe on ASCII.
    root = _parser().parse(_NOT_ASCII.sub("x", source).encode()).root_node
    clean = not root.has_error and len(source) == len(line)
    # A node, its parent command, the redirections that reach it, and its input: True for "the previous stage".
    stack: list[tuple[Node, Command | None, tuple[Node, ...], Command | bool | None]] = [(root, outer, (), False)]
    last: dict[Command | None, Command] = {}
    subshells: list[Node] = []
    while stack:
        node, parent, around, fed = stack.pop()
        piped = last.get(parent) if fed is True else fed or None
        kind, children = node.type, node.named_children
        while subshells and subshells[-1].end_byte <= node.start_byte:
            subshells.pop()
        if kind == "subshell":
            subshells.append(node)
        elif kind == "variable_assignment" and (parent is None or not parent.assignments):
            assigned.append(_word(node, source))
        if kind in _SIMPLE or (kind == "redirected_statement" and node.child_by_field_name("body") is None):
            command = last[parent] = _command(node, source, around)
            command.parent, command.piped_from = parent, piped
            command.subshells = tuple(each.start_byte for each in subshells[:16])
            commands.append(command)
            if depth is not None and (script := script_of(command.words)) is not None:
                clean &= depth < _DEEPEST_SCRIPT and _parse_into(commands, [], script, command, depth + 1)
            stack += [(child, command, (), False) for child in reversed(children)]
        elif kind == "redirected_statement":
            body, *others = children
            stack += [(child, parent, (), False) for child in reversed(others)]
            stack.append((body, parent, (*around[-16:], *others), piped))
        elif kind in ("pipeline", "list"):
            # The grammar hangs the last command's redirections on the whole, and starts a pipeline with `|` after `<<`.
            continued = node.children[0].type in ("|", "|&")
            for index in reversed(range(len(children))):
                later = kind == "pipeline" and (index > 0 or continued)
                stack.append((children[index], parent, around if index == len(children) - 1 else (), later or piped))
        elif kind in _SUBSTITUTIONS:
            stack += [(child, parent, (), False) for child in reversed(children)]
        else:
            stack += [(child, parent, around, piped) for child in reversed(children)]
    return clean


def _command(node: Node, source: str, around: tuple[Node, ...]) -> Command:
    words = [] if node.type in ("command", "redirected_statement") else [node.children[0].type]
    assignments, redirects = [], []
    pending = [*reversed(around), *reversed(node.named_children)]
    while pending:
        child = pending.pop()
        if child.type == "variable_assignment" and not words:
            assignments.append(_word(child, source))
        elif child.type in _REDIRECTS:
            operator = next((part.type for part in child.children if not part.is_named), "")
            if child.type == "file_redirect":
                targets = child.children_by_field_name("destination")
            else:
                wanted = "heredoc_body" if child.type == "heredoc_redirect" else None
                parts = [part for part in child.named_children if part.type != "file_descriptor"]
                targets = [part for part in parts if wanted in (None, part.type)][:1]
                targets = targets + child.children_by_field_name("argument")
                pending += reversed(child.children_by_field_name("redirect"))
            # The grammar takes the words after a redirection for more of its targets.
            target, *more = [_word(part, source) for part in targets] or [""]
            redirects.append(Redirect(operator, target))
            words += more
        elif child.type != "comment":
            words.append(_word(child, source))
    return Command(source[node.start_byte : node.end_byte], tuple(words), tuple(assignments), tuple(redirects))


def _word(node: Node, source: str) -> str:
    text = source[node.start_byte : node.end_byte]
    match node.type:
        case "word":
            return re.sub(r"\\\n|\\(.)", r"\1", text) if "\\" in text else text
        case "raw_string":
            return text[1:-1]
        case "string":
            return re.sub(r'\\\n|\\([$`"\\])', r"\1", text[1:-1])
        case "ansi_c_string":
            return re.sub(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", _ansi_escape, text[2:-1])
        case "command_name" | "concatenation" | "variable_assignment":
            return "".join(_word(child, source) for child in node.children)
    return text


def _ansi_escape(found: re.Match[str]) -> str:
    escape = found[1]
    if escape[0] in "01234567":
        return chr(int(escape, 8))
    if len(escape) > 1:
        return chr(int(escape[1:], 16))
    return {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}.get(escape, found[0])
