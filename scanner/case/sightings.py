"""The secrets in a case's files. None of those is searched twice. Threads may share it."""

import contextlib
import threading
from collections.abc import Iterable

from scanner.case.secrets.masking import Masker
from scanner.case.secrets.search import Sighting, search


class Sightings:
    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs
        self._by_file: dict[str, list[Sighting]] = {}
        self._busy: set[str] = set()  # the files that some thread is searching
        self._changed = threading.Condition()
        self.unsearched: set[str] = set()
        """The files that could not be read."""

    def begin(self, files: Iterable[str]) -> None:
        """Start on these files, beside the caller's work."""

        def search_quietly() -> None:
            with contextlib.suppress(Exception):  # whoever asks for them searches again, and is told
                self.within(files)

        threading.Thread(target=search_quietly, daemon=True).start()

    def within(self, files: Iterable[str]) -> list[Sighting]:
        wanted = sorted(set(files))
        with self._changed:
            self._changed.wait_for(lambda: self._busy.isdisjoint(wanted))
            fresh = {file: list[Sighting]() for file in wanted if file not in self._by_file}
            self._busy.update(fresh)
        try:
            found, unread = search(list(fresh), self._jobs) if fresh else ([], [])
            for sighting in found:
                fresh[sighting.file].append(sighting)
            self.unsearched.update(unread)
            self._by_file.update(fresh)
        finally:
            with self._changed:
                self._busy.difference_update(fresh)
                self._changed.notify_all()
        return [sighting for file in wanted for sighting in self._by_file[file]]

    def still_to_search(self, files: Iterable[str]) -> set[str]:
        return {file for file in files if file not in self._by_file}

    def take_over(self, earlier: "Sightings", unchanged: Iterable[str]) -> None:
        """What was seen in files that have not changed since."""
        known = earlier._by_file.copy()
        self._by_file.update((file, known[file]) for file in known.keys() & set(unchanged) - earlier.unsearched)

    def masker(self, files: Iterable[str | None], show_secrets: bool = False) -> Masker:
        """For text from these files. It knows their secrets, and all others that were seen."""
        seen = [] if show_secrets else self.within([*self._by_file.copy(), *filter(None, files)])
        return Masker({sighting.secret for sighting in seen}, show_secrets=show_secrets)
