"""Bring a store up to date with the files on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from scanner.reading.find import File
from scanner.rows import Entry
from scanner.store.database import Database, Stored
from scanner.store.describe import Describer
from scanner.store.refold import refold
from scanner.vocabulary import Vocabulary


class Store:
    """The stored files that lie, or lay, under the roots of one scan. The others are left as they are."""

    def __init__(self, database: Database, roots: list[str], vocabulary: Vocabulary) -> None:
        self._database = database
        self._vocabulary = vocabulary
        self._describer = Describer(database.key, vocabulary)
        self._roots = {self._describer.place(root) for root in roots}
        self._stored = database.files()
        self.elsewhere = 0  # transcripts and side files that are stored under other roots

    def remembers(self, root: str) -> bool:
        place = self._describer.place(root)
        return any(place in stored.places for stored in self._stored.values())

    def refresh(self, files: list[File], read: Callable[[list[File]], list[Entry]]) -> list[Entry]:
        """An entry for each file, and one for each stored file that has been deleted."""
        describer, unseen = self._describer, dict(self._stored)
        live = {stored.places[0]: id for id, stored in unseen.items() if not stored.gone}
        entries, changed = [], []
        for file in files:
            id = live.get(describer.place(file.path))
            if id is not None and (unseen[id].stamp, unseen[id].reader) == (describer.stamp(file), describer.reader):
                entries.append(Entry(file.path, file.size, self._database.parts(id), unseen.pop(id).side))
            else:
                changed.append((file, id))

        arrived = []
        for (file, id), entry in zip(changed, read([file for file, _ in changed]), strict=True):
            entries.append(entry)
            if entry.error:  # what was stored of it is kept, as if it had been deleted
                continue
            stored = describer.describe(file, entry)
            self._database.add(stored, entry.parts)
            if id is not None:
                self._database.remove(id)
            if id is None or unseen.pop(id).owner != stored.owner:
                arrived.append(stored)

        missing = {id: stored for id, stored in unseen.items() if not self._roots.isdisjoint(stored.places)}
        self.elsewhere = sum(stored.counts for id, stored in unseen.items() if id not in missing)
        moved = set(_moved(missing, arrived))
        for id, stored in missing.items():
            if id in moved or not stored.counts:
                self._database.remove(id)
            else:
                entries.append(self._deleted(id, stored))
        return entries

    def _deleted(self, id: int, stored: Stored) -> Entry:
        if not stored.gone:
            self._database.update(id, replace(stored, gone=True))
        parts = self._database.parts(id)
        if stored.reader != self._describer.reader:
            for part in parts:
                refold(part, self._vocabulary)
        return Entry(None, stored.size, parts, stored.side)


def _moved(missing: dict[int, Stored], arrived: list[Stored]) -> Iterator[int]:
    """The missing files that have turned up under another name. Each new file stands for one at most."""
    left, arrived = dict(missing), [stored for stored in arrived if stored.counts]
    # From the surest likeness to the weakest. A session id alone is enough only for a file that has just vanished:
    # a session that begins again under the id of one long deleted must not take its place.
    likenesses: list[tuple[Callable[[Stored], object], bool]] = [
        (lambda stored: stored.content, True),
        (lambda stored: (stored.owner, stored.opening), True),
        (lambda stored: stored.owner, False),
    ]
    for likeness, also_gone in likenesses:
        waiting = defaultdict(list)
        for id, stored in sorted(left.items(), key=lambda item: not item[1].gone):
            if stored.counts and (also_gone or not stored.gone):
                waiting[likeness(stored)].append(id)
        unmatched = []
        for stored in arrived:
            if ids := waiting.get(likeness(stored)):
                del left[ids[-1]]
                yield ids.pop()
            else:
                unmatched.append(stored)
        arrived = unmatched
