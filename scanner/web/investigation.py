"""What `scan open` holds while it runs: the newest reading of the input, and the slow work on it."""

import dataclasses
import functools
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from scanner import vocabulary
from scanner.audit import acknowledged, run
from scanner.audit.model import Finding
from scanner.audit.rules.model import RuleSet
from scanner.case.case import Case
from scanner.case.secrets.masking import Masker
from scanner.errors import NothingFoundError, ScanError
from scanner.pipeline.inventory import Inventory
from scanner.pipeline.run import Analysis, analyse
from scanner.pipeline.watching import Input, Stamps
from scanner.schema.rows import TABLES
from scanner.views.addresses import Addresses
from scanner.views.browsing import Browsing, Marks, denials_with_addresses
from scanner.views.cards import LONGEST_SHOWN
from scanner.views.findings import findings_view
from scanner.views.hooks import hooks_view
from scanner.views.ledger_pages import LedgerPages
from scanner.views.overview import overview_view
from scanner.views.rows import Row
from scanner.views.showing import Showing
from scanner.web.background import Task, Turns, release_memory

_FEW_RECORDS, _PATIENCE = 5000, 4.0  # on so little input, a page waits so many seconds for the slow work
_MOST_BYTES_AT_ONCE = 12 << 20  # searched for secrets while a page waits
_FILES_AT_ONCE = 10  # searched for secrets between two chances to stand still


class Audited(NamedTuple):
    findings: list[tuple[Finding, set[str], Row]]  # each with the ids that keep it quiet, and its row
    not_checked: list[Row]
    narrowed: Row


class Reading:
    """The input as it was at one time."""

    def __init__(self, analysis: Analysis, project: str | None, version: int) -> None:
        self.version, self.time = version, datetime.now(UTC)
        self.case = Case(analysis, project if analysis.tables else None)
        self.browsing = Browsing(self.case)
        tables = [each.whole for each in analysis.tables.values()]
        self.paths = {path for each in tables for path in each.frames.paths if path}
        self.is_small = sum(len(each.records) for each in tables) < _FEW_RECORDS
        for each in tables:  # rows can be taken only once, so threads must not race for them
            for name in TABLES.keys() - {"records"}:
                each.rows(name)

    @functools.cached_property
    def files(self) -> set[str]:
        return set(self.case.files)

    @functools.cached_property
    def overview(self) -> Row:
        return overview_view(self.case)


class Investigation:
    """Use it within one of its `turns`: a case serves one thread at a time. Each task has a case of its own."""

    def __init__(
        self,
        source: Input,
        first: Analysis | str,
        quiet_file: Path,
        *,
        project: str | None = None,
        rules: RuleSet | None = None,
        show_secrets: bool = False,
    ) -> None:
        """`first` is what was read of the source, or why there is nothing. `quiet_file` has what is acknowledged."""
        self.source, self.project, self.quiet_file, self.show_secrets = source, project, quiet_file, show_secrets
        self._rules = rules
        self.problem = first if isinstance(first, str) else None
        self.reading = Reading(self._nothing() if isinstance(first, str) else first, project, 0)
        self.showing = Showing(longest=LONGEST_SHOWN, show_secrets=show_secrets)
        self.turns = Turns()
        self._marks: tuple[object, Marks] = None, {}
        self.tasks: dict[str, Task[Any, Any]] = {
            "secrets": Task(lambda job: len(job[0].within(job[1]))),
            "indexes": Task(self._index),
            "audit": Task(_tidily(self._audit)),
            "guards": Task(_tidily(self._guards)),
            "ledger": Task(_tidily(self._ledger)),
        }

    def refresh(self) -> None:
        """Read the input again if it has changed. If that fails, the last reading stands, and `problem` says why."""
        earlier: Stamps = self.source.stamps
        try:
            if not self.source.has_changed():
                return
            analysis = analyse(self.source.request, private=True, warn=lambda message: None)
            reading = Reading(analysis, self.project, self.reading.version + 1)
        except NothingFoundError as error:
            self.problem, reading = str(error), Reading(self._nothing(), None, self.reading.version + 1)
        except ScanError as error:
            self.problem, self.source.stamps = str(error), earlier
            return
        else:
            self.problem = None
        unchanged = [path for path, stamp in self.source.stamps.items() if earlier.get(path) == stamp]
        reading.case.sightings.take_over(self.reading.case.sightings, unchanged)
        self.reading = reading
        _tidy_up(reading)

    def prepare(self) -> None:
        """Start what the next pages will need."""
        for name in ("indexes", "audit"):
            self.tasks[name].start(self.reading, self.reading.version)

    def slow(self, name: str) -> tuple[Any, Row]:
        """A task's result, which may be missing or of an earlier reading, and what a page says about that."""
        task, reading = self.tasks[name], self.reading
        task.start(reading, reading.version)
        if reading.is_small and task.is_running:
            self.turns.let_tasks_run()
            task.wait(_PATIENCE)
            task.start(reading, reading.version)  # that may have been a run on an earlier reading
            task.wait(_PATIENCE)
        is_done = task.is_done(reading.version)
        return task.result, {"task": name, "working": not is_done, "failure": task.failure if is_done else None}

    def masker(self, files: set[str]) -> Masker:
        return self.reading.case.sightings.masker(files & self.reading.paths, self.show_secrets)

    def must_wait_for(self, files: set[str]) -> bool:
        """Whether finding the secrets of these files takes too long for a page. If so, the task `secrets` does it."""
        sightings, stamps = self.reading.case.sightings, self.source.stamps
        fresh = set() if self.show_secrets else sightings.still_to_search(files & self.reading.paths)
        if is_much := sum(stamps[path][0] for path in fresh if path in stamps) > _MOST_BYTES_AT_ONCE:
            self.tasks["secrets"].start((sightings, fresh), hash((self.reading.version, *sorted(fresh))))
        return is_much and not self.tasks["secrets"].failure

    def findings(self) -> Row:
        """Those that are `open` and those that are `quiet`. Before the first audit has ended, `known` is false."""
        audited, state = self.slow("audit")
        quiet = acknowledged.read(self.quiet_file)
        found: Row = {"state": state, "known": audited is not None, "open": [], "quiet": [], "not_checked": []}
        if audited:
            found["narrowed"] = audited.narrowed
            for _, ids, row in audited.findings:
                found["open" if ids.isdisjoint(quiet) else "quiet"].append(row)
            found["not_checked"] = [each for each in audited.not_checked if each.get("id") not in quiet]
        return found

    def marks(self, findings: list[Row]) -> Marks:
        key = self.reading.version, findings
        if self._marks[0] != key:
            self._marks = key, self.reading.browsing.marks(findings)
        return self._marks[1]

    def acknowledge(self, id: str, undo: bool) -> None:
        audited: Audited | None = self.tasks["audit"].result
        finding = next((each for each, _, row in audited.findings if row["id"] == id), None) if audited else None
        if finding is None:
            raise ScanError("this audit has no such finding. Nothing was changed")
        if undo:
            acknowledged.remove(self.quiet_file, finding.ids)
        else:
            acknowledged.add(self.quiet_file, [finding], [id])

    def _nothing(self) -> Analysis:
        return Analysis(self.source.request, vocabulary.load(), Inventory(), {}, None, None, set(), _ignore)

    def _case_of(self, reading: Reading) -> Case:
        case = Case(dataclasses.replace(reading.case.analysis, warn=_ignore), reading.case.project)
        case.sightings = reading.case.sightings
        for transcripts in case.whole.values():
            transcripts.events.before_call = self.turns.give_way
        return case

    def _index(self, reading: Reading) -> None:
        """In short turns, between which pages are made."""
        browsing = reading.browsing
        steps: list[Callable[[], object]] = [step for each in browsing.chats.values() for step in each.preparations()]
        steps += [lambda: browsing.projects, lambda: browsing.call_menus]
        for step in steps:
            with self.turns.take():
                step()

    def _audit(self, reading: Reading) -> Audited:
        with self._case_of(reading) as case:
            # Each page needs the secrets of its files, so those come first, and the newest files before the others.
            newest = sorted(case.files, key=lambda path: self.source.stamps.get(path, ())[1:], reverse=True)
            for start in range(0, len(newest), _FILES_AT_ONCE):
                self.turns.give_way()
                case.sightings.within(newest[start : start + _FILES_AT_ONCE])
            _tidy_up(reading)
            audit = run.audit(case, rules=self._rules)
            addresses = Addresses(case)
            view = findings_view(audit, addresses, case.sightings.masker((), self.show_secrets))
        rows = zip(audit.findings, view["findings"], strict=True)
        return Audited([(finding, finding.ids, row) for finding, row in rows], view["not_checked"], view["narrowed"])

    def _guards(self, reading: Reading) -> Row:
        with self._case_of(reading) as case:
            view, addresses = hooks_view(case, "worst", self.showing), Addresses(case)
            for failure in filter(None, (row["last_failure"] for row in view["hooks"])):
                failure["address"] = addresses.of_line(failure["file"], failure["line"])
            return view | {"denials": denials_with_addresses(case, self.showing)}

    def _ledger(self, reading: Reading) -> LedgerPages:
        with self._case_of(reading) as case:  # it opens its files again when it needs them
            pages = LedgerPages(case)
        for transcripts in case.whole.values():  # from now on, it is the pages that read
            transcripts.events.before_call = lambda: None
        return pages


def _tidily(work: Callable[[Reading], object]) -> Callable[[Reading], object]:
    def worked(reading: Reading) -> object:
        result = work(reading)
        _tidy_up(reading)
        return result

    return worked


def _tidy_up(reading: Reading) -> None:
    if not reading.is_small:
        release_memory()


def _ignore(message: str) -> None:
    """The first reading's warnings were printed, and the overview lists what could not be read."""
