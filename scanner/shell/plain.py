"""A shortcut for the lines that only chain programs with literal words, as most do.

It gives what the grammar would, several times as quickly, or else nothing.
"""

import functools
import re

from scanner.shell.model import Command, Flow, Parsed, Piece, Redirect, Word, is_settled, spelled

IN_STRING = re.compile(r'\\\n|\\([$`"\\])')
"""An escape between double quotes."""

_LONGEST = 4000
_BARE = r"""[^\x00-\x20;&|<>()$`'"\\]"""
_QUOTED = r"""'[^']*+'|"(?>(?:[^"\\$`]++|\\.)*)"|\\[^\x00-\x1f]"""
_WORD = rf"(?!\#)(?>(?:{_BARE}++|{_QUOTED})+)"
_GAP = r"(?:[ \t]++(?:\\\n[ \t]*+)?)"
_KEYWORD = r"(?:if|then|el(?:se|if)|fi|for|while|until|do|done|case|esac|in|select|function|time|coproc)"
_DECLARING = r"(?:export|declare|local|readonly|typeset|unset\w*)"
_TARGET = r"(?!-)[\w./~-]++"
_REDIRECT = rf"{_GAP}([12]?)(>&(?=[12]\b)|>>?|(?<![12])<)[ \t]*+({_TARGET})"
_STAGE = re.compile(
    rf"""(?P<text>(?!(?:{_KEYWORD}|{_DECLARING})\b)[A-Za-z./~][\w./~-]*+(?>(?:{_GAP}(?!\d++[<>]){_WORD})*))
    (?P<redirects>(?>(?:{_REDIRECT})*)) {_GAP}? (?P<end>&&|\|\||\|(?!&)|;(?![;&])|\n|\Z) [ \t\n]*+ (?:\\\n[ \t]++)?""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_WORDS, _REDIRECTS = re.compile(_WORD, re.DOTALL), re.compile(_REDIRECT, re.ASCII)
_PIECES = re.compile(rf"{_BARE}++|{_QUOTED}", re.DOTALL)
_LAST, _EARLIER = Flow(), Flow().not_last()


def parse(line: str) -> Parsed | None:
    statements: list[list[re.Match[str]]] = [[]]
    at, end = 0, "&&"
    while at < len(line) <= _LONGEST and (stage := _STAGE.match(line, at)):
        statements[-1].append(stage)
        at, end = stage.end(), stage["end"]
        if end in ";\n" and at < len(line):
            statements.append([])
    if at < len(line) or end not in ";\n":
        return None
    found: list[Command] = []
    for stages in statements:
        _add(found, stages, _LAST if stages is statements[-1] else _EARLIER)
    return Parsed(tuple(found), True)


def _add(found: list[Command], stages: list[re.Match[str]], outer: Flow) -> None:
    """The commands of `a | b && c`."""
    operators = [end for stage in stages if len(end := stage["end"]) == 2]
    flows = outer.in_list(operators, stages[0].start()) if operators else iter([outer])
    flow, source = outer, None
    for stage in stages:
        flow = flow if source else next(flows)
        text, redirects, end = stage.group("text", "redirects", "end")
        pieces, words, settled = zip(*map(_word, _WORDS.findall(text)), strict=True)
        command = Command(
            text,
            pieces,
            redirects=_redirects(redirects),
            piped_from=source,
            piped_whole=source is not None,
            flow=flow.not_last().subshell(stage.start()) if end == "|" else flow,
            settled=all(settled),
            words=words,
        )
        found.append(command)
        source = command if end == "|" else None


@functools.lru_cache(4096)
def _word(text: str) -> tuple[Word, str, bool]:
    word = tuple(map(_piece, _PIECES.findall(text)))
    return word, spelled(word), is_settled(word)


def _piece(text: str) -> Piece:
    if text[0] == "\\":
        return Piece(text[1], True)
    if text[0] == '"' and "\\" in text:
        return Piece(IN_STRING.sub(r"\1", text[1:-1]), True)
    return Piece(text[1:-1], True) if text[0] in "'\"" else Piece(text)


@functools.lru_cache(256)
def _redirects(text: str) -> tuple[Redirect, ...]:
    found = _REDIRECTS.findall(text)
    return tuple(Redirect(operator, target, (Piece(target),), descriptor) for descriptor, operator, target in found)
