"""Fold a stored fact again. It may have been made with extra words that this scan does not admit."""

from typing import TypeVar

from msgspec.structs import replace

from scanner.grammars import MARKERS
from scanner.schema.facts import Fact, Report, Shape, Trace, Verdict, Word
from scanner.vocabulary import Words

W = TypeVar("W", str, str | None)


def refolded(fact: Fact, words: Words) -> Fact:
    def fold(field: str, word: W) -> W:
        return word if word is None or word in MARKERS else words.fold(field, word)

    match fact:
        case Shape():
            shape = replace(
                fact,
                type=fold("type", fact.type),
                subtype=fold("subtype", fact.subtype),
                keys=tuple(sorted({fold("key", key) for key in fact.keys})),
                values=tuple((field, fold(field, word)) for field, word in fact.values),
            )
            return fact if shape == fact else replace(shape, has_unknown=True)
        case Trace():
            return replace(fact, event=fold("hook_event", fact.event), has_output=fold("hasOutput", fact.has_output))
        case Verdict():
            return replace(fact, kind=fold("toolDenialKind", fact.kind))
        case Report():
            return replace(fact, model=fold("model", fact.model))
        case Word():
            return replace(fact, word=fold(fact.field, fact.word))
