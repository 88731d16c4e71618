"""A case: all that was read, as events with their names and texts."""

import copy
import functools
import itertools
from collections.abc import Generator, Iterator, Sequence
from typing import Self

import polars as pl

from scanner.case.choosing import in_project, in_sessions, is_in_project
from scanner.case.conversations import Conversation, conversations_of, members_of
from scanner.case.files.changes import changes_of
from scanner.case.files.ledger import Ledger
from scanner.case.model import Call, Denial, FileChange, Firing, Message, Place
from scanner.case.sightings import Sightings
from scanner.case.transcripts import Transcripts
from scanner.correlate.activity import activity
from scanner.errors import ScanError
from scanner.pipeline.extract import Settings
from scanner.pipeline.run import Analysis
from scanner.reading.sifting import Sieve


class Case:
    """Events come harness by harness, in the order of their files. Files stay open until it is closed or dropped."""

    def __init__(self, analysis: Analysis, project: str | None = None, *, masked: bool = False) -> None:
        """`project` is a folder, which includes those below it, or any part of a project's path.

        Unless it is `masked`, it gives the real text, and whoever shows that must mask it.
        """
        self.analysis = analysis
        self.sightings = Sightings(analysis.request.jobs)
        # Events are handed out one by one, so their masker must know the secrets of all the files beforehand.
        paths = [path for tables in analysis.tables.values() for path in tables.frames.paths]
        paths += [earlier for path in paths if path for earlier in analysis.inventory.earlier_states(path)]
        masker = functools.cache(functools.partial(self.sightings.masker, paths)) if masked else None
        self.whole = {name: Transcripts(analysis, name, masker) for name in sorted(analysis.tables)}
        """By harness, with all projects."""
        self.harnesses = list(self.whole.values())
        self.project = project
        self._whole_ledger = functools.cache(functools.partial(Ledger, self.harnesses, whole=True))
        self._ledgers: dict[tuple[Transcripts, ...], Ledger] = {}
        self._spans: dict[str, pl.Series] = {}
        if project is not None:
            self._keep(in_project(self.harnesses, project, analysis.digest))
        if self.is_empty:
            analysis.warn(
                f"no record{' of this project' if project else ''} lies in this period, so nothing was checked"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for transcripts in self.whole.values():
            transcripts.records.close()

    def conversations(self, limit: int | None = None) -> list[Conversation]:
        """The last active first."""
        found = []
        for transcripts in self.harnesses:
            members = members_of(transcripts.tables)
            latest = members.group_by("conversation").agg(pl.col("end").max())
            newest = latest.sort("end", "conversation", descending=True, nulls_last=True)["conversation"][:limit]
            found += conversations_of(transcripts, members.filter(pl.col("conversation").is_in(newest.implode())))
        found.sort(key=lambda one: (one.end.timestamp() if one.end else 0, one.id or ""), reverse=True)
        return found[:limit]

    def count_conversations(self) -> int:
        return sum(activity(each.tables)["conversation"].n_unique() for each in self.harnesses)

    def calls(self) -> Iterator[Call]:
        return itertools.chain.from_iterable(each.calls() for each in self.harnesses)

    def calls_with_actions(
        self, parts: list[tuple[Transcripts, pl.DataFrame]]
    ) -> Generator[tuple[Transcripts, Call], None, None]:
        """Those of these `call_rows`, for whoever needs the action of each. Close it, to end its workers."""
        from scanner.case.ahead import calls_with_actions

        analysis = self.analysis
        return calls_with_actions(parts, Settings(analysis.vocabulary, True, analysis.key), analysis.request.jobs)

    def messages(self) -> Iterator[Message]:
        return itertools.chain.from_iterable(each.messages() for each in self.harnesses)

    def denials(self) -> Iterator[Denial]:
        return itertools.chain.from_iterable(each.denials() for each in self.harnesses)

    def firings(self) -> Iterator[Firing]:
        return itertools.chain.from_iterable(each.firings() for each in self.harnesses)

    def changes(self) -> Iterator[FileChange]:
        """File by file, each in the order of time."""
        files = filter(None, map(self.whole_ledger.file, self.ledger.files))
        return (change for change in changes_of(self.whole_ledger, files) if self.holds(change.place))

    @property
    def ledger(self) -> Ledger:
        """Of the calls within its period and project. It is built once."""
        if len(self.harnesses) == len(self.whole) and all(each.tables.inside.all() for each in self.harnesses):
            return self.whole_ledger
        if (key := tuple(self.harnesses)) not in self._ledgers:
            self._ledgers.clear()
            self._ledgers[key] = Ledger(self.harnesses)
        return self._ledgers[key]

    @property
    def whole_ledger(self) -> Ledger:
        """Of all that was read, since a file's content depends on all its changes. Narrowed cases share it."""
        return self._whole_ledger()

    def ledger_within(self, *sieves: Sieve) -> Ledger:
        return Ledger(list(self.whole.values()), sieves, whole=True)

    def holds(self, place: Place) -> bool:
        """Whether its record lies within the period and the project."""
        return any(each.name == place.harness and each.tables.inside[place.record or 0] for each in self.harnesses)

    @property
    def is_empty(self) -> bool:
        return not any(each.tables.inside.any() for each in self.harnesses)

    @property
    def files(self) -> list[str]:
        """The transcripts that have a record within the period and the project."""
        paths: set[str | None] = set()
        for tables in (each.tables for each in self.harnesses):
            spans = tables.records["span"].filter(tables.inside).unique()
            paths.update(tables.frames.paths[file] for file in tables.spans["file"].gather(spans))
        return sorted(filter(None, paths))

    def around(self, *places: Place) -> "Case":
        """Only the conversations in which these records stand, in whichever projects."""
        spans: dict[str, pl.Series] = {}
        for place in places:
            assert place.harness and place.record is not None
            spans[place.harness] = self.whole[place.harness].spans_beside(place.record) | spans.get(
                place.harness, False
            )
        narrowed = copy.copy(self)
        narrowed.project = None
        narrowed._keep(spans)
        return narrowed

    def in_sessions(self, prefixes: Sequence[str]) -> "Case":
        """Only the sessions or subagents whose id begins with one of these. A session includes its subagents."""
        if not prefixes:
            return self
        spans = {each.name: in_sessions(each, prefixes) & self._spans.get(each.name, True) for each in self.harnesses}
        if not any(each.any() for each in spans.values()):
            raise ScanError(f"no session's or subagent's id begins with {' or '.join(prefixes)}")
        narrowed = copy.copy(self)
        narrowed.project = None
        narrowed._keep(spans)
        return narrowed

    def in_folder(self, folder: str | None) -> "Case":
        """Only the sessions that began in this very folder."""
        narrowed, spans = copy.copy(self), {}
        for each in self.harnesses:
            projects = each.names.projects
            hashes = pl.Series([one for one in projects.unique() if each.names.folder(one) == folder], dtype=pl.UInt64)
            spans[each.name] = projects.is_in(hashes.implode(), nulls_equal=True) & self._spans.get(each.name, True)
        narrowed._keep(spans)
        return narrowed

    def within(self, start: int, end: int) -> "Case":
        """Only the records of this period, in milliseconds. Narrow it in other ways first."""
        narrowed = copy.copy(self)
        narrowed.harnesses = [each.within(start, end) for each in self.harnesses]
        return narrowed

    def includes(self, place: Place) -> bool:
        """Whether it lies in the chosen project or conversation, at any time."""
        if not self._spans or place.harness is None or place.record is None:
            return True
        span = self.whole[place.harness].tables.records["span"][place.record]
        return place.harness in self._spans and self._spans[place.harness][span]

    def includes_folder(self, folder: str | None) -> bool:
        """Whether a session that began there, and of which nothing was read, would be among the chosen."""
        return not self._spans or bool(self.project and folder and is_in_project(folder, self.project))

    def _keep(self, spans: dict[str, pl.Series]) -> None:
        self._spans = spans
        self.harnesses = [self.whole[name].keeping(wanted) for name, wanted in spans.items()]
