"""Decide from its name and place alone whether a file is a side file, is never opened, or may be a transcript."""

import fnmatch
import functools
import os
import re
from collections.abc import Iterable

from scanner.harnesses.registry import REGISTRY, side_kind
from scanner.reading import spool
from scanner.reading.find import File
from scanner.schema.parts import Entry


class Classifier:
    def __init__(self, projects_too: bool = False) -> None:
        """`projects_too`: the usual name makes a configuration folder even without transcripts, as in a project."""
        self._projects_too = projects_too
        self.is_secret = _any_of(name for each in REGISTRY.values() for name in each.configuration.secrets).match
        self._others = [
            (name, pattern.split("/")) for name, each in REGISTRY.items() for pattern in each.configuration.others
        ]
        self._may_be_other = _any_of(steps[-1] for _, steps in self._others).match
        self._under = functools.cache(self.is_off_limits)
        self._configures = functools.cache(self._is_configuration)

    def entry(self, file: File) -> tuple[Entry, bool]:
        """An entry without rows, and whether to read them."""
        entry = Entry(file.path, file.size, [], side_kind(file.path, file.root))
        return entry, not entry.side and file.size > 0 and not self.is_off_limits(file.path, file.root)

    def is_side_file(self, path: str, root: str) -> bool:
        return side_kind(path, root) is not None

    def is_off_limits(self, path: str, root: str) -> bool:
        """What a configuration folder holds besides transcripts is counted but not opened, unless it is the root."""
        folder, _, name = path.rpartition(os.sep)
        if path == root or not folder:
            return False
        if self.is_secret(name) or (self._may_be_other(name) and self._is_other(path.split(os.sep))):
            return True
        return self._under(folder, root)

    def is_among_transcripts(self, path: str) -> bool:
        """Whether it lies where a configuration folder keeps those."""
        names = path.split(os.sep)
        return any(
            name in each.configuration.transcripts and self._configures(os.sep.join(names[:depth]), harness)
            for depth, name in enumerate(names[:-1])
            for harness, each in REGISTRY.items()
        )

    def _is_other(self, names: list[str]) -> bool:
        return any(
            all(map(fnmatch.fnmatchcase, reversed(names), reversed(steps)))
            and self._configures(os.sep.join(names[: -len(steps)]), harness)
            for harness, steps in self._others
        )

    def _is_configuration(self, folder: str, harness: str) -> bool:
        def holds(name: str) -> bool:
            return (path := os.path.join(folder, name)) in spool.names or os.path.lexists(path)

        described = REGISTRY[harness].configuration
        named = os.path.basename(folder) == described.name
        if any(map(holds, described.transcripts)) and (named or any(all(map(holds, s)) for s in described.signs)):
            return True
        return (named and self._projects_too) or folder in map(os.path.realpath, REGISTRY[harness].default_roots())


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))
