"""The values that a command line gives its own variables, and the words that they expand to."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scanner.shell import Piece, Word, spelled
from scanner.shell.model import Flow

_MOST_CHOICES = 128  # with more, the variables stay as they are written
_MOST_SETTINGS = 32  # of one variable, looking back
_LONGEST_VALUE = 20_000
_REFERENCE = re.compile(
    r"\$(?P<plain>(?i:env:)?\w+|[@*])|%%(?:~[a-z]*)?(?P<loop>\w)|%(?P<cmd>\w+)%"
    r"|\$\{(?P<braced>\w+|@)(?P<all>\[[@*]\])?(?::?[-=?][^{}]*)?\}"
)
_LOOKED_UP = re.compile(r"(?:\$\(|`)(?:which|command -v|type -p) ([\w.-]+)[)`]")
_QUOTED_HEREDOC = re.compile(r"""\$\(cat <<(['"])(\w+)\1\n(.*?)\n+\2\n\s*\)""", re.DOTALL)
_BRACES = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")

_AT_START = Flow()

Value = tuple[Word, ...]


class Choice(NamedTuple):
    """One of the states that the variables may be in."""

    values: Mapping[str, Value]
    turns: Mapping[int, int]
    """For each loop that has a part in it, which turn that is in."""
    sure: bool = True


NO_CHOICE = Choice({}, {})


class _Setting(NamedTuple):
    flow: Flow
    choices: list[Choice]


class Variables:
    def __init__(self, inherited: Mapping[str, tuple[str, ...]], *, ignore_case: bool = False) -> None:
        self._settings: dict[str, list[_Setting]] = {}
        self._ignore_case = ignore_case
        self._loops = 0
        for name, words in inherited.items():
            name = self.key(name)
            self._settings[name] = [_inherited(name, words)]

    def key(self, name: str) -> str:
        return name.upper() if self._ignore_case else name

    def set(self, name: str, values: Iterable[tuple[Value, Choice]], flow: Flow, *, in_turn: bool = False) -> None:
        """To each value that it may get, with the state in which it does."""
        name, choices = self.key(name), []
        self._loops += in_turn
        for value, state in values:
            value = _kept(name, value)
            if in_turn:
                turns = enumerate(value)
                choices += [Choice({name: (word,)}, {**state.turns, self._loops: at}, False) for at, word in turns]
            else:
                choices.append(Choice({name: value}, state.turns, state.sure and flow.sure))
        self._settings.setdefault(name, []).append(_Setting(flow, choices))

    def choices(self, words: Iterable[Word], flow: Flow, also: Sequence[str] = ()) -> list[Choice]:
        """The states of the variables in the words, and of those named `also`."""
        used = [self._name(piece) for word in words for piece in word if piece.expands]
        if not used and len(also) == 1 and 0 < len(possible := self._possible(also[0], flow)) <= _MOST_CHOICES:
            return possible
        states = [NO_CHOICE]
        for name in dict.fromkeys((*also, *used)):
            if (possible := self._possible(name, flow)) and not states[0].values and len(possible) <= _MOST_CHOICES:
                states = possible
            elif possible and len(states) * len(possible) <= _MOST_CHOICES:
                states = [
                    Choice({**state.values, **each.values}, {**state.turns, **each.turns}, state.sure and each.sure)
                    for state in states
                    for each in possible
                    if all(state.turns.get(loop, turn) == turn for loop, turn in each.turns.items())
                ] or states
        return states

    def _possible(self, name: str, flow: Flow) -> list[Choice]:
        possible: list[Choice] = []
        for setting in self._settings.get(name, [])[: -_MOST_SETTINGS - 1 : -1]:
            if not possible and len(setting.choices) == 1 and not (setting.flow.subshells or setting.flow.branches):
                return setting.choices
            if _leads_to(setting.flow.subshells, flow.subshells):
                possible += (each for each in setting.choices[: _MOST_CHOICES + 1] if each not in possible[:8])
                if _leads_to(setting.flow.branches, flow.branches):
                    break
        return possible if len(possible) == 1 else [each._replace(sure=False) for each in possible]

    def _name(self, piece: Piece) -> str:
        found = _REFERENCE.fullmatch(piece.text)
        return self.key(found["plain"] or found["braced"] or found["loop"] or found["cmd"]) if found else ""

    def expanded(self, word: Word, state: Choice, *, split: bool = True) -> list[Word]:
        """What is not known stays as it is written."""
        if len(word) == 1 and not word[0].expands and "{" not in word[0].text:
            return [word]
        words: list[list[Piece]] = [[]]
        for piece in word:
            value = self._value(piece, state) if piece.expands else None
            if value is None:
                words[-1].append(piece)
                continue
            if split and not piece.quoted:
                value = tuple(part for each in value for part in _split(each))
            for at, each in enumerate(value):
                if at and split:
                    words.append([])
                words[-1] += [Piece(" ", True), *each] if at and not split else each
        if not split or self._ignore_case:
            return [tuple(each) for each in words]
        return [each for pieces in words if pieces for each in _without_braces(tuple(pieces))]

    def _value(self, piece: Piece, state: Choice) -> Value | None:
        if found := _LOOKED_UP.fullmatch(piece.text):
            return ((Piece(found[1], True, True),),)
        if (found := _QUOTED_HEREDOC.fullmatch(piece.text)) and f"\n{found[2]}\n" not in f"\n{found[3]}\n":
            return ((Piece(found[3], True),),)
        value = state.values.get(self._name(piece))
        if value is not None and (default := re.fullmatch(r"\$\{\w+:[-=](.*)\}", piece.text)):
            return value if any(map(spelled, value)) else ((Piece(default[1], True, "$" in default[1]),),)
        is_all = self._ignore_case or "@" in piece.text or "*" in piece.text
        return value if value is None or is_all else value[:1]


def unknown(name: str) -> Value:
    return ((Piece(f"${name}", True, True),),)


def literal(*words: str) -> Value:
    """Words whose origin is no longer known."""
    return tuple((Piece(word, True, "$" in word or "`" in word),) for word in words)


@functools.lru_cache(256)
def _inherited(name: str, words: tuple[str, ...]) -> _Setting:
    return _Setting(_AT_START, [Choice({name: _kept(name, literal(*words))}, {})])


def _kept(name: str, value: Value) -> Value:
    return value if sum(len(piece.text) + 1 for word in value for piece in word) <= _LONGEST_VALUE else unknown(name)


def _leads_to(outer: tuple[int, ...], inner: tuple[int, ...]) -> bool:
    return inner[: len(outer)] == outer


def _split(word: Word) -> list[Word]:
    words: list[list[Piece]] = [[]]
    for piece in word:
        first, *others = [piece.text] if piece.expands else re.split(r"\s+", piece.text)
        words[-1].append(Piece(first, False, piece.expands))
        words += [[Piece(other)] for other in others]
    return [tuple(pieces) for pieces in words if any(piece.text for piece in pieces)]


def _without_braces(word: Word) -> list[Word]:
    """`a{b,c}` is `ab ac`."""
    done: list[Word] = []
    pending = [word]
    while pending and len(done) + len(pending) <= _MOST_CHOICES and len(spelled(word)) < 4096:
        each = pending.pop()
        for at, piece in enumerate(each):
            if not piece.quoted and not piece.expands and (found := _BRACES.search(piece.text)):
                texts = (piece.text[: found.start()] + part + piece.text[found.end() :] for part in found[1].split(","))
                pending += reversed([(*each[:at], Piece(text), *each[at + 1 :]) for text in texts])
                break
        else:
            done.append(each)
    return [word] if pending else done
