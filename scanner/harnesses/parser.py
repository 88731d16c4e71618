"""What the two harnesses' parsers share: the rows being gathered, and the ways a value may enter one."""

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw
from xxhash import xxh3_64_intdigest

from scanner.grammars import NO_NUMBER, OTHER_NUMBER
from scanner.harnesses import wording
from scanner.harnesses.shapes import Facts
from scanner.reading.decoding import MISMATCH, Record, load
from scanner.rows import FACT_COLUMNS, LAYOUTS, RECORDS, TRACES, Part, Trace, Verdict
from scanner.vocabulary import Vocabulary

MAX_COUNT = 2**32 - 2
Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)]
Word = str | None | msgspec.UnsetType

MAX_NOTE = 2000
NOTHING = Raw(b"null")

_decode_time: Callable[[Raw], datetime] = msgspec.json.Decoder(Annotated[datetime, msgspec.Meta(tz=True)]).decode


class Settings(msgspec.Struct, frozen=True):
    """How to read. Workers get a copy."""

    vocabulary: Vocabulary
    harness: str | None = None  # read only this one's files
    names: bool = False  # keep ids, commands, reasons and folders, for a private view
    text: bool = False  # keep prompts, tool input and tool output too
    key: bytes | None = None  # hash ids under this key, for a store


def digester(key: bytes | None) -> Callable[[Any], int]:
    """A function from bytes to 64 bits."""
    if key is None:
        return xxh3_64_intdigest
    import hashlib

    keyed = hashlib.blake2b(key=key, digest_size=8)

    def digest(data: Any) -> int:
        state = keyed.copy()
        state.update(data)
        return int.from_bytes(state.digest())

    return digest


def time_of(raw: Raw | None) -> float:
    """Seconds since 1970, or the number of a marker. A time without a zone is taken as UTC."""
    if raw is None:
        return NO_NUMBER
    try:
        return _decode_time(raw).timestamp()
    except ValueError:
        value = load(raw)
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (TypeError, ValueError):
        return NO_NUMBER if value is None else OTHER_NUMBER


def shifted(number: int | None) -> int:
    """A duration or an exit code as rows hold it."""
    return 0 if number is None else number + 1


class Parser(ABC):
    """Turns one harness's records into rows.

    A large file is read in ranges, so whatever needs a record's neighbours is left to `correlate`.
    """

    harness: str

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._names = settings.names
        self.words = settings.vocabulary.harnesses[self.harness]
        self.facts = Facts(self.words, settings.names)
        self.digest = digester(settings.key)
        self.ok = self.facts.number(Verdict("ok"))
        self.tool = functools.lru_cache(1024)(self._tool)
        self.begin()

    @functools.cached_property
    def wording(self) -> dict[str, wording.Table]:
        return wording.tables(self.harness)

    @abstractmethod
    def recognises(self, record: Record) -> bool:
        """Whether this can only be a top-level record of this harness."""

    @abstractmethod
    def add(self, line: int, record: Record) -> None: ...

    def begin(self) -> None:
        """Start on a new part."""
        self.rows: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.index = 0  # of the record being read
        self.notes: dict[int, str] = {}
        if self._names:  # each part needs its own notes of the tools' names
            self.tool.cache_clear()

    def finish(self) -> Part:
        tables = {name: bytes(rows) for name, rows in self.rows.items()}
        used: set[int] = set()
        for layout, column in FACT_COLUMNS:
            if layout.name in tables:
                used.update(layout.column(tables[layout.name], column))
        facts = {fact: self.facts.packed[fact] for fact in used if fact}
        part = Part(self.harness, self.index, tables=tables, facts=facts, notes=self.notes)
        self.begin()
        return part

    def drop_unfinished(self) -> None:
        """Forget the rows of a record whose reading failed half-way."""
        for name, rows in self.rows.items():
            layout = LAYOUTS[name]
            while (
                rows and layout is not RECORDS and layout.column(bytes(rows[-layout.size :]), "record")[0] == self.index
            ):
                del rows[-layout.size :]

    def id_of(self, raw: Raw | None) -> int:
        """The digest of an id that is still JSON text."""
        return 0 if raw is None else self.identify(load(raw))

    def identify(self, name: object) -> int:
        """The digest of an id, or 0 if there is none. Private views can turn it back into the id."""
        if not name or not isinstance(name, str) or name == MISMATCH:
            return 0
        digest = self.digest(name.encode("utf-8", "replace"))
        if self._names:
            self.notes[digest] = name[:MAX_NOTE].encode(errors="replace").decode()
        return digest

    def note(self, text: object) -> int:
        """Keep a command, a reason or a folder for the private views."""
        return self.identify(text) if self._names else 0

    def quote(self, text: str | Raw) -> int:
        """Keep a prompt, or a tool's input or output, if the owner asked to see them."""
        if not self.settings.text:
            return 0
        return self.identify(text if isinstance(text, str) else bytes(text).decode(errors="replace"))

    def trace(
        self,
        trace: Trace,
        id: object = None,
        command: object = None,
        duration: int | None = None,
        exit: int | None = None,
        text: object = None,
    ) -> None:
        """Add hook evidence to the record being read."""
        fact = self.facts.number(trace)
        numbers = (self.identify(id), self.note(command), shifted(duration), shifted(exit), self.note(text))
        self.rows["traces"] += TRACES.pack(self.index, fact, *numbers)

    def _tool(self, name: Word) -> tuple[int, int]:
        """A tool's folded name, and the digest of its real one."""
        return self.facts.number(self.facts.shape([("tool", name)])), self.identify(name)


def text_of(raw: Raw) -> list[str]:
    """The texts of a value that is a string or a list of text blocks."""
    value = load(raw)
    if isinstance(value, str):
        return [value]
    blocks = value if isinstance(value, list) else ()
    return [block["text"] for block in blocks if isinstance(block, dict) and isinstance(block.get("text"), str)]
