"""What the two harnesses' parsers share: the rows being gathered, and the ways a value may enter one."""

import functools
import hashlib
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw
from xxhash import xxh3_64, xxh3_64_intdigest

from scanner.grammars import EARLIEST, LATEST, NO_NUMBER, OTHER_NUMBER, version_number
from scanner.harnesses import wording
from scanner.harnesses.shapes import Facts
from scanner.reading.decoding import MISMATCH, Record, load
from scanner.rows import COLUMNS, Part, Rank, Trace, Verdict
from scanner.vocabulary import Vocabulary

MAX_COUNT = 2**32 - 2
Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)]
Word = str | None | msgspec.UnsetType

MAX_NOTE = 2000
NOTHING = Raw(b"null")

_FACT_COLUMNS = {"head", "body", "tool", "verdict", "trace"}
_PLAIN_COLUMNS = {"record", "version", "time", "input", "output", "cache_read", "cache_write", "reasoning", "duration"}
_CACHE_ENTRIES = 50_000
_decode_time = msgspec.json.Decoder(Annotated[datetime, msgspec.Meta(tz=True)]).decode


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
    keyed = hashlib.blake2b(key=key, digest_size=8)

    def digest(data: Any) -> int:
        state = keyed.copy()
        state.update(data)
        return int.from_bytes(state.digest())

    return digest


def time_of(raw: Raw | None) -> int:
    """Milliseconds since 1970. A time without a zone is taken as UTC."""
    if raw is None:
        return NO_NUMBER
    try:
        moment: datetime = _decode_time(raw)
    except ValueError:
        value = load(raw)
        if value is None:
            return NO_NUMBER
        try:
            moment = datetime.fromisoformat(value)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (TypeError, ValueError):
            return OTHER_NUMBER
    time = int(moment.timestamp() * 1000 + 0.5)
    return time if EARLIEST <= time < LATEST else OTHER_NUMBER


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
        self.words = settings.vocabulary.harnesses[self.harness]
        self.facts = Facts(self.words, settings.names)
        self.digest = digester(settings.key)
        self.ok = self.facts.number(Verdict("ok"))
        self.cache: dict[Any, Any] = {}
        self.version = functools.lru_cache(1024, typed=True)(version_number)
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
        self.rows: dict[str, list[tuple[int, ...]]] = {table: [] for table in COLUMNS}
        self.records = self.rows["records"]
        self.notes: dict[int, str] = {}
        if len(self.cache) > _CACHE_ENTRIES:
            self.cache.clear()

    def finish(self) -> Part:
        part = Part(self.harness, len(self.records), notes=self.notes)
        fingerprint = xxh3_64()
        for table, rows in self.rows.items():
            if rows:
                packed = part.tables[table] = []
                for (name, code), column in zip(COLUMNS[table].items(), zip(*rows, strict=True), strict=True):
                    packed.append(array(code, column).tobytes())
                    if name in _FACT_COLUMNS:
                        part.facts.update((fact, self.facts.packed[fact]) for fact in set(column) if fact)
                    if name in _FACT_COLUMNS or name in _PLAIN_COLUMNS:
                        fingerprint.update(packed[-1])
        times = [row[4] for row in self.records if row[4] >= EARLIEST] or [LATEST]
        _, session, _, side, parent, _, _ = next(iter(self.rows["threads"]), (0,) * 7)
        part.rank = Rank(bool(side or parent), times[0], times[-1], fingerprint.intdigest(), session)
        self.begin()
        return part

    def drop_unfinished(self) -> None:
        """Forget the rows of a record whose reading failed half-way."""
        for table, rows in self.rows.items():
            while table != "records" and rows and rows[-1][0] == len(self.records):
                rows.pop()

    def identify(self, name: object) -> int:
        """The digest of an id, or 0 if there is none. Private views can turn it back into the id."""
        if not name or not isinstance(name, str) or name == MISMATCH:
            return 0
        digest = self.digest(f'"{name}"'.encode(errors="replace"))  # quoted, to equal the digest of a raw value
        if self.settings.names:
            self.notes[digest] = name[:MAX_NOTE].encode(errors="replace").decode()
        return digest

    def note(self, text: object) -> int:
        """Keep a command, a reason or a folder for the private views."""
        return self.identify(text) if self.settings.names else 0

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
        self.rows["traces"].append((len(self.records), fact, *numbers))

    def _tool(self, name: Word) -> int:
        return self.facts.number(self.facts.shape([("tool", name)]))


def text_of(raw: Raw) -> list[str]:
    """The texts of a value that is a string or a list of text blocks."""
    value = load(raw)
    if isinstance(value, str):
        return [value]
    blocks = value if isinstance(value, list) else ()
    return [block["text"] for block in blocks if isinstance(block, dict) and isinstance(block.get("text"), str)]
