"""Read what one harness's calls and notes say of files. All of it is the real text, never masked."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import replace

from scanner.actions import Action
from scanner.actions.paths import at_home, resolve
from scanner.case.files.rewriters import rewritten_by
from scanner.case.gone import Gone
from scanner.case.rereading import as_prose, input_of
from scanner.case.sifted import passing
from scanner.case.transcripts import Transcripts
from scanner.correlate import modes
from scanner.grammars import ABSENT
from scanner.harnesses.changes import Content, Exchange, Touch
from scanner.pipeline import session_files
from scanner.reading.decoding import Record
from scanner.reading.sifting import Sieve
from scanner.reading.streams import open_original
from scanner.schema.packing import name_of
from scanner.schema.rows import CallRow, ItemRow, OwnerRow, ResultRow

_NEVER_RAN = ("denied", "skipped")


class Origin(NamedTuple):
    """A call, or a record in which the harness notes something about files."""

    evidence: "Evidence"
    record: int
    call: int | None  # its row among the calls

    def touches(self) -> list[tuple[int | None, Touch]]:
        """Each with its time, if that is not the record's."""
        if self.call is None:
            return self.evidence.noted(self.record)
        return [(None, touch) for touch in self.evidence.done_by(self.call)]

    @property
    def conversation(self) -> tuple[str, int | None]:
        transcripts = self.evidence.transcripts
        return transcripts.name, transcripts.events.conversation_at(self.record)

    @property
    def thread(self) -> tuple[str, int]:
        tables = self.evidence.transcripts.tables
        return tables.name, tables.spans["thread"][tables.records["span"][self.record]]

    @property
    def project(self) -> str | None:
        folder = self.evidence.project_at(self.record)
        return folder and resolve(folder, None)

    @property
    def file(self) -> str | None:
        tables = self.evidence.transcripts.tables
        file: int = tables.spans["file"][tables.records["span"][self.record]]
        return tables.frames.paths[file]


class Evidence:
    def __init__(self, transcripts: Transcripts) -> None:
        self.transcripts = transcripts
        self._tables, self._records = transcripts.tables, transcripts.records
        self._changes = transcripts.harness.changes
        self._backups = functools.cache(_backups_of)
        self.unread: set[int] = set()
        """The calls whose text is gone, or whose command could be read only in part."""
        self.gone: set[int] = set()
        """Of those, the first kind."""

    def origins(self, sieves: Sequence[Sieve], whole: bool) -> Iterator[tuple[int, int, Origin]]:
        """Each with the time and the record at which it ended. With sieves, only those that pass one."""
        inside = (self._tables.whole if whole else self._tables).inside
        calls = self.transcripts.events.call_rows
        calls = calls.filter(
            inside.gather(calls["record"]), ~pl.col("orphan"), ~pl.col("status").is_in(_NEVER_RAN).fill_null(False)
        )
        calls = calls.select("record", "number", ended=pl.coalesce("ended", "record"))
        noting = self._tables.of_types(self._changes.NOTE_TYPES) & self._tables.records["kept"] & inside
        notes = noting.arg_true().to_frame("record").with_columns(ended="record")
        rows = pl.concat([calls, notes], how="diagonal")
        if sieves:
            found = pl.concat([passing(self._tables, sieve) for sieve in sieves]).implode()
            rows = rows.filter(pl.col("record").is_in(found))
        ends = self._tables.at(rows.select(record="ended"), "time", "thread").drop("record")
        # A clock may step back, but nothing comes before what its thread wrote earlier.
        rows = rows.hstack(ends).sort("ended").with_columns(pl.col("time").fill_null(0).cum_max().over("thread"))
        for time, ended, record, number in rows.select("time", "ended", "record", "number").iter_rows():
            yield time, ended, Origin(self, record, number)

    def done_by(self, number: int) -> list[Touch]:
        self.transcripts.events.before_call()
        row = self.transcripts.events.call_rows.row(number, named=True)
        kind: type[CallRow] | type[ItemRow] = ItemRow if row["nested"] else CallRow
        at = row["record"], row["nth"] or 0
        request, action = self._records.row(kind, *at), self._records.action(kind, *at)
        if not isinstance(request, CallRow | ItemRow) or isinstance(action, Gone):
            self.unread.add(number)
            self.gone.add(number)
            return []
        if not action.clean and not row["is_script"]:
            self.unread.add(number)
        if row["status"] == "error" and row["started"] is False and action.command is not None:
            return []
        call = Exchange(
            tool=request.name or "",
            input=input_of(request),
            action=self._unrecorded(number, action) if row["is_script"] else action,
            status=row["status"] or "no-result",
            nested=row["nested"],
            version=self._tables.records["version"][row["record"]],
            output=functools.cache(lambda: self._output(row)),
            result=lambda: self._result(row, alone=True),
            id=name_of(request.id),
            shared=lambda: self._result(row, alone=False),
            items=lambda: list(self._items_of(number)),
        )
        steps = call.action.local_steps
        rewritten = [
            (place, touch) for place, step in enumerate(steps) for touch in rewritten_by(step, call.status == "ok")
        ]
        found = list(self._changes.touches(call))
        if rewritten:  # `git stash; echo a > b` leaves b certain, and `echo a > b; git stash` does not
            first = next((place for place, step in enumerate(steps) if step.effects), 0)
            early = [touch for place, touch in rewritten if place < first]
            found = [*early, *found, *(touch for place, touch in rewritten if place >= first)]
        folder = self._records.folder(request, row["record"]) or ""
        return [
            replace(each, path=at_home(each.path, folder), source=each.source and at_home(each.source, folder))
            for each in found
        ]

    def noted(self, record: int) -> list[tuple[int | None, Touch]]:
        whole = self._records.record(record)
        return [] if isinstance(whole, Gone) else list(self._changes.notes(whole, self.project_at(record)))

    def project_at(self, record: int) -> str | None:
        """The folder in which its session began. A file may open with records that name no session."""
        span, projects = self._tables.records["span"][record], self.transcripts.names.projects
        files = self._tables.spans["file"]
        digest = projects[span] or projects.filter(files == files[span]).drop_nulls().first()
        folder = self._records.name(digest if isinstance(digest, int) else None, (OwnerRow, "cwd"))
        return None if isinstance(folder, Gone) else folder

    def backup(self, origin: Origin, name: str) -> Content | None:
        if origin.file is None or (path := self._backups(origin.file).get(name)) is None:
            return None
        try:
            with open_original(path) as stream:
                return Content.of(stream.read())
        except OSError:
            return None

    def was_rewound(self, origin: Origin, start: int, end: int) -> bool:
        """Whether its session went on from before an earlier prompt, within these milliseconds."""
        file = self._tables.spans["file"][self._tables.records["span"][origin.record]]
        return not self._rewinds.filter(pl.col("file") == file, pl.col("time").is_between(start, end)).is_empty()

    @cached_property
    def _rewinds(self) -> pl.DataFrame:
        prompts = self._tables.whole.prompts.select("record").unique(maintain_order=True)
        prompts = self._tables.at(prompts, "file", "parent", "time")
        return prompts.filter(~pl.struct("file", "parent").is_first_distinct())

    def model_at(self, record: int) -> str | None:
        place = self._tables.at(
            pl.Series("record", [record], pl.UInt32).to_frame(), "thread", "subagent", "session", "time"
        )
        model: str | None = modes.in_force(place, self._models)[0]
        return None if model == ABSENT else model

    @cached_property
    def _models(self) -> pl.DataFrame:
        marks = modes.marks(self._tables.records, self._tables.frames.values("model"))
        return self._tables.at(marks, "thread", "subagent", "session", "time")

    def _unrecorded(self, script: int, action: Action) -> Action:
        """What a script spells out, but for its commands or its patches if those have records of their own."""
        steps = (step for step in action.steps if (script, bool(step.name)) not in self._recorded)
        return replace(action, steps=tuple(steps))

    @cached_property
    def _recorded(self) -> set[tuple[int, bool]]:
        """For each call inside a script, the script and whether it is a command."""
        is_command = pl.col("tool").is_in(list(self.transcripts.harness.actions.SHELLS))
        return set(self._tables.whole.nested_calls.select("call", is_command).iter_rows())

    def _output(self, row: dict[str, Any]) -> str:
        if row["nested"]:
            answer: ItemRow | ResultRow | Gone = self._records.row(ItemRow, row["record"], row["nth"] or 0)
        elif row["ended"] is None:
            return ""
        else:
            answer = self._records.row(ResultRow, row["ended"], row["ended_nth"] or 0)
        return "" if isinstance(answer, Gone) else as_prose(answer.text) or ""

    def _result(self, row: dict[str, Any], *, alone: bool) -> Record | None:
        if row["ended"] is None or (alone and not isinstance(self._records.row(ResultRow, row["ended"], 1), Gone)):
            return None
        record = self._records.record(row["ended"])
        return None if isinstance(record, Gone) else record

    def _items_of(self, number: int) -> Iterator[tuple[str, object]]:
        for record, nth, status in self._items.get(number, ()):
            if not isinstance(item := self._records.row(ItemRow, record, nth), Gone):
                yield status, input_of(item)

    @cached_property
    def _items(self) -> dict[int, list[tuple[int, int, str]]]:
        found = defaultdict(list)
        rows = self._tables.whole.items.filter(pl.col("own") & ~pl.col("nested"))
        for call, record, nth, status in rows.select("call", "record", "nth", "status").iter_rows():
            found[call].append((record, nth, status))
        return found


def _backups_of(transcript: str) -> dict[str, str]:
    found = session_files.backups(transcript, of_credentials=True)
    return {os.path.basename(backup.path): backup.path for backup in found}
