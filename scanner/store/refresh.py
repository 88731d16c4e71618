"""Bring a store up to date with the files on disk."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from scanner.reading.find import File
from scanner.schema.facts import Catalogue
from scanner.schema.parts import Entry, Task
from scanner.store.database import Batch, Database, Extent, Stored
from scanner.store.describe import Describer, moves
from scanner.store.extents import measure
from scanner.store.history import Comparison, has_missing_records
from scanner.store.refold import refolded
from scanner.vocabulary import Vocabulary


@dataclass
class _Changed:
    """A file that is new, or not as it was stored."""

    file: File
    entry: Entry
    id: int | None  # of what is stored under its path, and later of the stored file that it continues
    extent: Extent | None = None
    kept: int = 0  # the stored parts that still stand
    appended: bool = False


class Store:
    """The stored files that lie, or lay, under the roots of one scan. The others are left as they are."""

    def __init__(
        self, database: Database, roots: list[str], vocabulary: Vocabulary, catalogues: dict[str, Catalogue]
    ) -> None:
        """Fills the catalogues, which must be empty."""
        self._database = database
        self._extra_words = bool(vocabulary.extra)
        self._describer = Describer(database.key, vocabulary)
        self._roots = {self._describer.place(root) for root in roots}
        self._stored = database.files()
        self._catalogues = catalogues
        for batch in database.facts():
            catalogue, words = catalogues[batch.harness], vocabulary.harnesses[batch.harness]
            for fact in batch.facts:
                admitted = refolded(fact, words) if batch.extra_words else fact
                catalogue.append(admitted, shared=admitted == fact)
        self.elsewhere = 0  # transcripts and side files that are stored under other roots

    def remembers(self, root: str) -> bool:
        place = self._describer.place(root)
        return any(place in stored.places for stored in self._stored.values())

    def refresh(
        self, files: list[File], classify: Callable[[File], tuple[Entry, bool]], read: Callable[[list[Task]], None]
    ) -> list[Entry]:
        """An entry for each file, and one for each stored file that has been deleted."""
        describer, unseen = self._describer, dict(self._stored)
        live = {stored.places[0]: id for id, stored in unseen.items() if not stored.gone}
        as_stored, changed, tasks = {}, [], []
        for file in files:
            id = live.get(describer.place(file.path))
            if id is not None and (unseen[id].stamp, unseen[id].reader) == (describer.stamp(file), describer.reader):
                as_stored[id] = file.path
                del unseen[id]
                continue
            entry, wanted = classify(file)
            changed.append(_Changed(file, entry, id))
            if wanted:
                tasks.append(self._task(changed[-1]))
        self._read(tasks, read)

        readable = [one for one in changed if not one.entry.error]  # the others' rows are kept, as if deleted
        missing = self._save(readable, unseen)
        self.elsewhere = sum(stored.counts for id, stored in unseen.items() if id not in missing)
        for id, stored in missing.items():
            if not stored.counts:
                self._database.remove(id)
            elif not stored.gone:
                self._database.update(id, replace(stored, gone=True))
        paths = as_stored | {id: None for id, stored in missing.items() if stored.counts}
        parts = self._database.parts(paths)
        known = ((path, self._stored[id], parts[id]) for id, path in paths.items())
        return [
            *(Entry(path, stored.size, rows, stored.side, stored.changes, True) for path, stored, rows in known),
            *(one.entry for one in changed),
        ]

    def _task(self, one: _Changed) -> Task:
        stored = None if one.id is None else self._stored[one.id]
        stored = stored if stored and stored.reader == self._describer.reader else None
        one.extent, one.appended = measure(one.file, stored)
        if one.extent is None:
            return Task(one.entry)
        start = 0
        if one.appended and stored and stored.extent and one.id is not None:
            start, one.kept = stored.extent.settled, stored.extent.parts
            one.entry.parts = self._database.parts([one.id])[one.id][: one.kept]
        return Task(one.entry, start, one.extent.settled, one.file.size)

    def _read(self, tasks: list[Task], read: Callable[[list[Task]], None]) -> None:
        known = {harness: len(catalogue.facts) for harness, catalogue in self._catalogues.items()}
        read(tasks)
        for harness, catalogue in self._catalogues.items():
            if new := catalogue.facts[known[harness] :]:
                self._database.add_facts(Batch(harness, self._extra_words, new))

    def _save(self, changed: list[_Changed], unseen: dict[int, Stored]) -> dict[int, Stored]:
        """Takes the stored files that live on out of `unseen`. Returns those under the roots that do not."""
        described = [self._describer.describe(one.file, one.entry) for one in changed]
        for one, stored in zip(changed, described, strict=True):
            if one.id is not None and not self._continues(one, one.id, stored, in_place=True):
                one.id = None
            elif one.id is not None:
                del unseen[one.id]
        missing = {id: stored for id, stored in unseen.items() if not self._roots.isdisjoint(stored.places)}
        strangers = {
            place: described[place]
            for place, one in enumerate(changed)
            if one.id is None or not self._stored[one.id].counts
        }
        for id, place in moves(missing, strangers):
            one = changed[place]
            if self._continues(one, id, described[place], in_place=False):
                if one.id is not None:
                    self._database.remove(one.id)
                one.id, one.kept = id, 0
                del missing[id], unseen[id]
        for one, stored in zip(changed, described, strict=True):
            extent = self._extent(one)
            self._database.save(
                one.id, replace(stored, extent=extent, changes=one.entry.changes), one.entry.parts, one.kept
            )
        return missing

    def _continues(self, one: _Changed, id: int, new: Stored, in_place: bool) -> bool:
        """Whether the file carries on this stored one. If so, it takes over the rows that it no longer holds."""
        old, entry = self._stored[id], one.entry
        if not (in_place and one.appended) and old.counts and not old.side:
            before = Entry(None, old.size, self._database.parts([id])[id])
            if (old.stamp != new.stamp and old.content != new.content) or has_missing_records(before):
                comparison = Comparison(before, entry, self._catalogues)
                continues = comparison.is_one_history(old.owner == new.owner)
                if (continues or in_place) and (change := comparison.change()):
                    entry.changes += (change,)
                if not continues:
                    return False
                if comparison.keep_rows():  # what is appended from now on may be one of those rows, restored
                    one.extent = None
        elif old.side and not new.counts:
            return False
        entry.seen_before = True
        entry.changes = tuple(dict.fromkeys((*old.changes, *entry.changes)))
        return True

    @staticmethod
    def _extent(one: _Changed) -> Extent | None:
        parts = one.entry.parts
        if one.extent is None or not parts or not all(part.by_line for part in parts):
            return None
        return replace(one.extent, parts=len(parts) - (one.extent.settled < one.file.size))
