"""Describe a file to the store without naming it, and recognise it again after a move."""

import functools
import os

from scanner.harnesses.parser import digester
from scanner.harnesses.registry import REGISTRY
from scanner.reading.find import COMPRESSED, File
from scanner.rows import RECORDS, THREADS, Entry
from scanner.store.database import Stored
from scanner.version import __version__
from scanner.vocabulary import REVISION, Vocabulary


class Describer:
    def __init__(self, key: bytes, vocabulary: Vocabulary) -> None:
        self._digest = digester(key)
        self._above = functools.cache(self._places)
        self.reader = self._hash(__version__, REVISION, vocabulary.extra)

    def place(self, path: str) -> int:
        return self._digest(os.fsencode(path))

    def stamp(self, file: File) -> int:
        return self._hash(file.size, file.stamp)

    def describe(self, file: File, entry: Entry) -> Stored:
        places = self._places(file.path)
        if self.place(file.root) not in places:  # reached through a link
            places = [*places, *self._above(file.root)]
        name = os.path.basename(file.path.rpartition(".")[0] if file.path.endswith(COMPRESSED) else file.path)
        opening: float
        if entry.side:
            owner = self._hash(file.path.split(os.sep)[-4 if entry.side == "model-calls" else -2 :])
            content, opening = self._hash(entry.side, name, file.size), 0
        else:
            # A fork may begin with its parent's id, so the file's owner is the last session to have written.
            threads = list(zip(*(entry.column(THREADS, name) for name in ("side", "session", "agent")), strict=True))
            if entry.harness and not REGISTRY[entry.harness].record_ids:  # later headers are replays
                threads = threads[:1]
            own = [row for row in threads if not row[0]] or threads
            owner = self._hash(entry.harness, own[-1] if own else name)
            times = entry.column(RECORDS, "time")
            content = self._hash(own[-1:], len(times), sum(times), sum(entry.column(RECORDS, "head")))
            opening = next(filter(None, times), 0)
        counts = bool(entry.side or entry.harness)
        return Stored(
            places, self.stamp(file), self.reader, content, owner, self._hash(opening), file.size, entry.side, counts
        )

    def _places(self, path: str) -> list[int]:
        folder = os.path.dirname(path)
        return [self.place(path), *(self._above(folder) if folder != path else ())]

    def _hash(self, *values: object) -> int:
        return self._digest(ascii(values).encode())
