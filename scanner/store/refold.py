"""Fold stored facts again. A deleted file may have been read with extra words that this scan does not admit."""

import msgspec
from msgspec.structs import replace

from scanner.grammars import MARKERS
from scanner.rows import Fact, Part, Shape, Trace
from scanner.vocabulary import Vocabulary, Words

_decode = msgspec.msgpack.Decoder(Fact).decode


def refold(part: Part, vocabulary: Vocabulary) -> None:
    if part.harness:
        words = vocabulary.harnesses[part.harness]
        part.facts = {
            number: msgspec.msgpack.encode(_refolded(_decode(fact), words)) for number, fact in part.facts.items()
        }


def _refolded(fact: Fact, words: Words) -> Fact:
    def fold(field: str, word: str) -> str:
        return word if not word or word in MARKERS else words.fold(field, word)

    if isinstance(fact, Shape):
        return replace(
            fact,
            type=fold("type", fact.type),
            subtype=fold("subtype", fact.subtype),
            keys=tuple(sorted({fold("key", key) for key in fact.keys})),
            values=tuple((field, fold(field, word)) for field, word in fact.values),
        )
    if isinstance(fact, Trace):
        return replace(fact, event=fold("hook_event", fact.event), has_output=fold("hasOutput", fact.has_output))
    return replace(fact, kind=fold("toolDenialKind", fact.kind))
