"""The gate: a document passes only if the model has a place for every key, and every key is an admitted word.

An error names a path, which is made of keys that have passed, and never the text that failed. A scan of a newer
release fails too, since this one cannot tell its new words from private ones, but the error then says to upgrade.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

from scanner.errors import GateError, argument
from scanner.grammars import MARKERS, MONTH_PATTERN, VERSION_PATTERN, is_model
from scanner.harnesses import wording
from scanner.public import nodes
from scanner.public.model import FORMAT, RARE
from scanner.vocabulary import HARNESSES, REVISION, STRUCTURAL_FIELDS, WORD_PATTERN, Vocabulary

Document = dict[str, Any]

MAX_COUNT = 2**63 - 1
# A scan keeps to the exact grammars or to the coarse ones. GRAMMARS is what either may hold.
_EXACT = {"version": VERSION_PATTERN, "month": MONTH_PATTERN}
_COARSE = {"version": r"0|[0-9]\.[0-9]{1,3}"}
GRAMMARS = _EXACT | {"version": f"(?:{_COARSE['version']}|{VERSION_PATTERN})"}

# What a key of any release looks like: a word, a bucket or a marker. This picks an error's advice, and admits nothing.
_ANY_KEY = re.compile(rf"{WORD_PATTERN}\+?|<[a-z-]+>")
_DEEPEST = 16


class UnknownWordError(GateError):
    """The document holds words that this release does not know. They may be harmless, and they may be private."""


class NewerScanError(UnknownWordError):
    """The document says that a newer release made it."""


def check(document: object, vocabulary: Vocabulary) -> Document:
    """Returns the document, or raises GateError."""
    if not isinstance(document, dict):
        raise GateError("$", "not a JSON object")
    _check_header(document, vocabulary)
    options = document.get("options")
    coarse = isinstance(options, dict) and options.get("coarse") is True
    try:
        _Walk(vocabulary, coarse).check(document, nodes.root(), "$", "", "")
    except UnknownWordError as error:
        # The header is no proof of age: whoever changed a word could have changed the revision, or left it.
        if not _only_words_and_counts(document | {"format": None}, _DEEPEST):
            raise GateError(error.path, error.problem) from None
        advice = "If a newer release made this scan, upgrade sessionscan. If not, it was edited: do not publish it"
        raise UnknownWordError(error.path, f"{error.problem}. {advice}") from None
    return document


def parse(data: bytes) -> Any:
    """JSON that has yet to pass the gate."""
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise GateError("$", f"not valid JSON, at line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise GateError("$", "not valid JSON") from None


def loads(data: bytes, vocabulary: Vocabulary) -> Document:
    """A scan from its bytes, through the gate."""
    return check(parse(data), vocabulary)


def encode(passed: Document) -> bytes:
    """The bytes of a scan that has passed the gate. The same counts always give the same bytes."""
    return msgspec.json.format(msgspec.json.encode(passed, order="sorted"), indent=1) + b"\n"


def dumps(document: object, vocabulary: Vocabulary) -> bytes:
    """The bytes of a scan, through the gate."""
    return encode(check(document, vocabulary))


def words_of(name: str, harness: str, vocabulary: Vocabulary) -> frozenset[str]:
    """The listed words of one of the model's named sets. Only a coarse scan may hold RARE."""
    fields = vocabulary.harnesses[harness].fields
    if name == "field":
        return frozenset(fields.keys() - STRUCTURAL_FIELDS)
    if name == "wording":
        return MARKERS | {RARE} | {entry.name for table in wording.tables(harness).values() for entry in table.wordings}
    return MARKERS if name in GRAMMARS else MARKERS.union(fields.get(name, ()), [RARE])


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    """A parser keeps the last of two equal keys, so the first could carry anything past the gate."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise GateError("$", "an object has the same key twice")
    return found


def _check_header(document: Document, vocabulary: Vocabulary) -> None:
    given = document.get("format")
    if given != FORMAT:
        if isinstance(given, str) and re.fullmatch(r"sessionscan/[1-9][0-9]*", given):
            raise NewerScanError("$.format", "a newer format: upgrade sessionscan")
        raise GateError("$.format", f"not {FORMAT}")
    used = document.get("vocabulary")
    if isinstance(used, dict):
        revision, extra = used.get("revision"), used.get("extra_words")
        if isinstance(revision, int) and revision > REVISION:
            raise NewerScanError("$.vocabulary.revision", "made by a newer release: upgrade sessionscan")
        if isinstance(extra, int) and extra > len(vocabulary.extra):  # the file may have grown since
            problem = f"made with extra words: give the same file with {argument('vocabulary')}"
            raise UnknownWordError("$.vocabulary.extra_words", problem)


def _only_words_and_counts(value: object, depth: int) -> bool:
    """Whether some release could have written this. None writes free text, a list or a fraction."""
    if not isinstance(value, dict):
        return value is None or (isinstance(value, int) and 0 <= value <= MAX_COUNT)
    return depth > 0 and all(
        isinstance(key, str) and _ANY_KEY.fullmatch(key) and _only_words_and_counts(item, depth - 1)
        for key, item in value.items()
    )


class _Walk:
    def __init__(self, vocabulary: Vocabulary, coarse: bool) -> None:
        self._vocabulary = vocabulary
        self._grammars = _COARSE if coarse else _EXACT
        self._barred = set() if coarse else {RARE}
        self._passed: dict[tuple[str, str], set[str]] = {}

    def check(self, value: object, node: nodes.Node, path: str, harness: str, field: str) -> None:
        if isinstance(node, nodes.Leaf):
            is_count = node.count and type(value) is int and 0 <= value <= MAX_COUNT
            if not is_count and not any(value == known and type(value) is type(known) for known in node.literals):
                raise UnknownWordError(path, "not a count" if node.count else "not one of the values allowed here")
            return
        if value is None and node.nullable:
            return
        if not isinstance(value, dict):
            raise UnknownWordError(path, "not an object")
        if isinstance(node, nodes.Group):
            for position, (key, item) in enumerate(value.items(), 1):
                if key not in node.fields:
                    raise UnknownWordError(path, f"key number {position} is not a field of this release's scans")
                self.check(item, node.fields[key], f"{path}.{key}", harness, field)
            return
        admits = self._admits(node.words, harness, field)
        plain_counts = isinstance(node.value, nodes.Leaf) and node.value.count
        for position, (key, item) in enumerate(value.items(), 1):
            if not admits(key):
                raise UnknownWordError(path, f"key number {position} is not a word of the vocabulary")
            if not (plain_counts and type(item) is int and 0 <= item <= MAX_COUNT):
                inner_harness = key if node.words == HARNESSES else harness
                self.check(item, node.value, f"{path}.{key}", inner_harness, key if node.words == "field" else field)

    def _admits(self, words: str | tuple[str, ...], harness: str, field: str) -> Callable[[object], bool]:
        if isinstance(words, tuple):
            return words.__contains__
        name = field if words == "value" else words
        if (harness, name) not in self._passed:
            self._passed[harness, name] = set(words_of(name, harness, self._vocabulary)) - self._barred
        passed = self._passed[harness, name]

        def admits(key: object) -> bool:
            if key not in passed and isinstance(key, str) and self._fits_grammar(key, name, harness):
                passed.add(key)
            return key in passed

        return admits

    def _fits_grammar(self, key: str, name: str, harness: str) -> bool:
        if name == "model":
            return is_model(key, self._vocabulary.harnesses[harness].fields["model"])
        return name in self._grammars and re.fullmatch(self._grammars[name], key) is not None
