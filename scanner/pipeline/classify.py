"""Decide from its name and place alone whether a file is a side file, is never opened, or may be a transcript."""

import functools
import os

from scanner.harnesses.registry import REGISTRY, side_kind
from scanner.reading.find import File
from scanner.schema.parts import Entry


class Classifier:
    def __init__(self) -> None:
        self._names = frozenset().union(*(harness.never_opened for harness in REGISTRY.values()))
        self._under = functools.cache(self._is_off_limits)

    def entry(self, file: File) -> tuple[Entry, bool]:
        """An entry without rows, and whether to read them."""
        entry = Entry(file.path, file.size, [], side_kind(file.path, file.root))
        return entry, not entry.side and file.size > 0 and not self._is_off_limits(file.path, file.root)

    def _is_off_limits(self, path: str, root: str) -> bool:
        """What a configuration folder holds besides transcripts, such as credentials, is counted but not opened."""
        folder, _, name = path.rpartition(os.sep)
        if path == root or not folder:
            return False
        if name in self._names and (name.endswith(".json") or _is_in_configuration(folder, name)):
            return True
        return self._under(folder, root)


def _is_in_configuration(folder: str, name: str) -> bool:
    return any(
        name in harness.never_opened and os.path.isdir(os.path.join(folder, harness.marker))
        for harness in REGISTRY.values()
    )
