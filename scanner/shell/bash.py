"""A bash command line to its simple commands. Nothing is expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from scanner.shell import grammar, plain
from scanner.shell.blanking import Blanked
from scanner.shell.model import Assignment, Command, Flow, Parsed, Piece, Redirect, Word, spelled

if TYPE_CHECKING:
    from tree_sitter import Node

SHELLS = frozenset({"ash", "bash", "dash", "ksh", "sh", "zsh"})
_DEEPEST_SCRIPT = 8

_SIMPLE = frozenset({"command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments"})
_SEQUENCES = frozenset({"program", "compound_statement", "subshell"})
_BRANCHING = frozenset({
    "if_statement", "elif_clause", "else_clause", "while_statement", "do_group", "case_item", "function_definition",
})  # fmt: skip
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_EXPANSIONS = _SUBSTITUTIONS | {"simple_expansion", "expansion", "arithmetic_expansion"}
_SCRIPT_FLAG = re.compile(r"-[a-zA-Z]*c[a-zA-Z]*")
_PLAIN = re.compile(r"[\w./-]+")
_MAY_RUN = re.compile(r"[$<>]")
_SUBSTITUTING = re.compile(r"[$(`]")
_IN_BODY = re.compile(r"\\\n|\\([$`\\])")


def parse(line: str) -> Parsed:
    """Every simple command of a line. It never raises."""
    return plain.parse(line) or by_grammar(line)


def by_grammar(line: str) -> Parsed:
    walk = _Walk(line, [], 0)
    walk.read(_Place())
    return Parsed(tuple(walk.found), walk.clean)


def script_of(words: Sequence[str]) -> str | None:
    """The script in the words of `bash -c SCRIPT`, `sh -lc SCRIPT` and the like."""
    if not words or words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe") not in SHELLS:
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


def unescaped(text: str) -> str:
    """With the backslash escapes of `$'…'` and of printf."""
    return re.sub(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)", _escape, text)


def _escape(found: re.Match[str]) -> str:
    escape = found[1]
    if escape[0] in "01234567":
        return chr(int(escape, 8))
    if len(escape) > 1:
        return chr(int(escape[1:], 16))
    return dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True)).get(escape, found[0])


class _Place(msgspec.Struct, frozen=True):
    flow: Flow = Flow()
    parent: Command | None = None
    around: tuple[Node, ...] = ()
    """The redirections of the groups around it."""
    own: tuple[Node, ...] = ()
    """Those that follow it."""
    fed: Command | bool | None = None
    """Its input. True stands for the pipeline's previous stage."""
    fed_whole: bool = False

    def inside(self, flow: Flow) -> _Place:
        return _Place(flow, self.parent, (*self.around, *self.own)[-16:], (), self.fed)


class _Walk:
    def __init__(self, line: str, found: list[Command], depth: int, *, body: bool = False) -> None:
        self.found, self._line, self._depth = found, line, depth
        self._escapes = _IN_BODY if body else plain.IN_STRING
        blanked = Blanked(line[: grammar.LONGEST], body=body)
        self._heredocs = blanked.heredocs
        self._copy = grammar.within_limits(blanked.text)
        self._root = grammar.tree("bash", self._copy)
        self.clean = blanked.clean and not self._root.has_error and len(self._copy) == len(line)
        self._last: dict[Command | None, Command] = {}
        self._redirects: dict[int, tuple[Word, _Walk | None]] = {}

    def read(self, place: _Place, start: Node | None = None) -> None:
        stack = [(start or self._root, place)]
        while stack:
            node, place = stack.pop()
            if place.fed is True:
                place = replace(place, fed=self._last.get(place.parent))
            stack += reversed(list(self._visit(node, place)))

    def _visit(self, node: Node, place: _Place) -> Iterator[tuple[Node, _Place]]:
        """Note what the node itself runs, and yield those within it."""
        if _parts(node):
            yield from _joined(node, place)
            return
        kind, children, flow = node.type, node.named_children, place.flow
        if kind == "c_style_for_statement" or (kind == "compound_statement" and node.children[0].type == "(("):
            # What arithmetic makes of its variables is not worked out.
            names = re.findall(r"[A-Za-z_]\w*", self._text(node).partition("))")[0])
            unknown = (Assignment(name, ((Piece(f"$(({name}))", True, True),),)) for name in names)
            self._add(Command("", sets=tuple(unknown)), place)
            children = [child for child in self._expanding(children) if child.type != "do_group"]
            children += node.children_by_field_name("body")
            yield from ((child, place.inside(flow.not_last())) for child in children)
        elif kind in _SIMPLE or kind == "redirected_statement":
            command = self._add(self._command(node, place), place)
            if _MAY_RUN.search(self._copy, *node.byte_range):
                inner = _Place(flow.not_last(), command if command.words else place.parent)
                yield from ((child, inner) for child in self._expanding(children))
        elif self._line.startswith("`", node.start_byte) and kind in _EXPANSIONS:
            script = _IN_BODY.sub(r"\1", self._text(node)[1:-1])
            self._nested(script, _Place(flow.not_last().subshell(node.start_byte), place.parent))
        elif kind in _SUBSTITUTIONS:
            yield from _in_order(node, _Place(flow.not_last().subshell(node.start_byte), place.parent))
        elif kind in _SEQUENCES:
            flow = flow.subshell(node.start_byte) if kind == "subshell" else flow
            yield from _in_order(node, place.inside(flow))
        elif kind == "file_redirect" and (body_walk := self._redirects.get(node.start_byte, ((), None))[1]):
            body_walk.read(place, body_walk._string())
            self.clean &= body_walk.clean
        else:
            if kind == "for_statement" and (name := node.child_by_field_name("variable")):
                values = self._words(node.children_by_field_name("value")) or [(Piece("$@", True, True),)]
                self._add(Command("", sets=(Assignment(self._text(name), tuple(values), True, True),)), place)
            flow = flow.branch(node.start_byte) if kind in _BRANCHING else flow.not_last()
            if kind == "negated_command":
                yield from ((child, replace(place, flow=flow)) for child in children)
                return
            yield from ((child, place.inside(flow)) for child in children)
        for child in place.own:
            if child.start_byte not in self._redirects or self._may_run(child):
                yield child, _Place(flow.not_last(), place.parent)

    def _may_run(self, redirect: Node) -> bool:
        """Whether a command may stand in a redirection's words or in its here-document."""
        return bool(self._redirects[redirect.start_byte][1] or _SUBSTITUTING.search(self._copy, *redirect.byte_range))

    def _expanding(self, nodes: list[Node]) -> Iterator[Node]:
        """The parts of a command in which other commands may stand."""
        for node in nodes:
            if node.type == "variable_assignment":
                yield from node.named_children
            elif node.type == "file_redirect" or _MAY_RUN.search(self._copy, *node.byte_range):
                yield node

    def _add(self, command: Command, place: _Place) -> Command:
        command.parent, command.flow = place.parent, place.flow
        command.piped_from = place.fed if isinstance(place.fed, Command) else None
        command.piped_whole = place.fed_whole
        self._last[place.parent] = command
        self.found.append(command)
        return command

    def _nested(self, script: str, place: _Place) -> None:
        if self._depth == _DEEPEST_SCRIPT:
            self.clean = False
            return
        walk = _Walk(script, self.found, self._depth + 1)
        walk.read(place)
        self.clean &= walk.clean

    def _command(self, node: Node, place: _Place) -> Command:
        if node.type == "variable_assignment":
            own = [node]
        else:
            own = node.children if node.type in ("declaration_command", "unset_command") else node.named_children
        words: list[Node] = []
        sets, redirects = [], [self._redirect(each, shared=True)[0] for each in place.around]
        for child in (*own, *place.own):
            if (kind := child.type) == "variable_assignment" and not words:
                sets.append(self._assignment(child))
            elif kind == "file_redirect":
                redirect, more = self._redirect(child)
                redirects.append(redirect)
                words += more
            else:
                words.append(child)
        is_test = bool(words) and self._text(words[0]) == "["
        return Command(self._text(node), () if is_test else tuple(self._words(words)), tuple(sets), tuple(redirects))

    def _assignment(self, node: Node) -> Assignment:
        name, sign, *value = node.children
        if value and value[0].type == "array":
            values, is_list = self._words(value[0].named_children), True
        else:
            values, is_list = self._words(value) or [()], False
        if sign.type == "+=":
            before = Piece(f"${{{self._text(name)}{'[@]' * is_list}}}", True, True)
            values = [(before,), *values] if is_list else [(before, *values[0])]
        return Assignment(self._text(name), tuple(values), is_list)

    def _redirect(self, node: Node, *, shared: bool = False) -> tuple[Redirect, list[Node]]:
        """With the words after it, which the grammar takes for more of its targets."""
        sign = next((part for part in node.children if not part.is_named), node)
        targets = [part for part in node.named_children if part.type != "file_descriptor"]
        size = next((at for at, (a, b) in enumerate(pairwise(targets), 1) if a.end_byte < b.start_byte), len(targets))
        heredoc = self._heredocs.get(sign.start_byte)
        if node.start_byte not in self._redirects:
            word, walk = (self._words(targets[:size]) or [()])[0], None
            if heredoc and (heredoc.quoted or not re.search(r"[$`\\]", heredoc.body)):
                word = (Piece(heredoc.body, True),)
            elif heredoc and self._depth < _DEEPEST_SCRIPT:
                walk = _Walk(f'"{heredoc.body}"', self.found, self._depth + 1, body=True)
                word = tuple(walk._pieces(walk._string()))
            elif heredoc:
                self.clean = False
            self._redirects[node.start_byte] = word, walk
        word = self._redirects[node.start_byte][0]
        descriptor = self._line[node.start_byte : sign.start_byte].strip()
        rare = (each for each in ("<<<", "<>") if self._line.startswith(each, sign.start_byte))
        operator = heredoc.operator if heredoc else next(rare, sign.type)
        return Redirect(operator, spelled(word), word, descriptor, shared), targets[size:]

    def _string(self) -> Node:
        """Of a here-document's body."""
        opening = self._root.descendant_for_byte_range(0, 1)
        return (opening and opening.parent) or self._root

    def _text(self, node: Node) -> str:
        return self._line[node.start_byte : node.end_byte]

    def _words(self, nodes: list[Node]) -> list[Word]:
        words: list[list[Piece]] = []
        last_end = -1
        for node in nodes:
            start, end = node.byte_range
            if start != last_end:  # the grammar cuts some words in two
                words.append([])
            text, last_end = self._line[start:end], end
            words[-1] += [Piece(text)] if _PLAIN.fullmatch(text) else self._pieces(node)
        return list(map(tuple, words))

    def _pieces(self, node: Node) -> list[Piece]:
        kind, text = node.type, self._text(node)
        if kind in _EXPANSIONS:
            return [Piece(text, False, True)]
        if kind in ("command_name", "concatenation", "variable_assignment"):
            return [piece for child in node.children for piece in self._pieces(child)]
        if kind == "raw_string":
            return [Piece(text[1:-1], True)]
        if kind == "ansi_c_string":
            return [Piece(unescaped(text[2:-1]), True)]
        if kind == "string":
            pieces, at = [], node.start_byte + 1
            for child in node.named_children:
                if child.type in _EXPANSIONS:
                    pieces += [self._quoted(at, child.start_byte), Piece(self._text(child), True, True)]
                    at = child.end_byte
            return [piece for piece in (*pieces, self._quoted(at, node.end_byte - 1)) if piece.text] or [
                Piece("", True)
            ]
        if "\\" not in text:
            return [Piece(text)]
        parts = re.split(r"\\\n|\\(.)", text)
        return [Piece(part, quoted=at % 2 == 1) for at, part in enumerate(parts) if part]

    def _quoted(self, start: int, end: int) -> Piece:
        return Piece(self._escapes.sub(r"\1", self._line[start:end]), True)


def _in_order(node: Node, place: _Place) -> Iterator[tuple[Node, _Place]]:
    children = node.children
    statements = [at for at, child in enumerate(children) if child.is_named]
    for at in statements:
        flow = place.flow if at == statements[-1] else place.flow.not_last()
        if at + 1 < len(children) and children[at + 1].type == "&":
            flow = flow.branch(children[at].start_byte).subshell(children[at].start_byte)
        yield children[at], replace(place, flow=flow)


def _parts(node: Node) -> list[Node]:
    """Of a list, a pipeline, or a statement that is followed by redirections."""
    if (kind := node.type) == "redirected_statement":
        return node.children if node.child_by_field_name("body") else []
    return node.children if kind in ("list", "pipeline") else []


def _joined(node: Node, place: _Place) -> Iterator[tuple[Node, _Place]]:
    """The grammar hangs a redirection on all that stands before it, so its tree is flattened and grouped anew."""
    pipelines: list[list[tuple[Node, list[Node]]]] = [[]]
    operators = []
    stack = [node]
    while stack:
        part = stack.pop()
        if parts := _parts(part):
            stack += reversed(parts)
        elif part.type in ("&&", "||"):
            operators.append(part.type)
            pipelines.append([])
        elif part.type == "file_redirect" and pipelines[-1]:
            pipelines[-1][-1][1].append(part)
        elif part.is_named:
            pipelines[-1].append((part, []))
    for stages, flow in zip(pipelines, place.flow.in_list(operators, node.start_byte), strict=True):
        for at, (stage, redirects) in enumerate(stages):
            here = flow if at == len(stages) - 1 else flow.not_last().subshell(stage.start_byte)
            whole = at > 0 and stage.type == stages[at - 1][0].type == "command"
            yield stage, _Place(here, place.parent, place.around, tuple(redirects), at > 0 or place.fed, whole)
