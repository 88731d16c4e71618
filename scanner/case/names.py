"""Turn the hashes and positions of rows into names and places."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import polars as pl
from msgspec import Raw

from scanner.case.gone import Gone
from scanner.case.model import Place
from scanner.case.records import Records
from scanner.case.rereading import as_prose
from scanner.case.sources import Sources
from scanner.correlate.tables import Tables
from scanner.schema.rows import CallRow, ItemRow, OwnerRow, ResultRow, TraceRow

if TYPE_CHECKING:
    from scanner.case.secrets.masking import Masker

T = TypeVar("T")
_EPOCH = datetime.fromtimestamp(0, UTC)


class Names:
    """For one harness. What only a store still knows of has no name. With a masker, all that it gives is masked."""

    def __init__(
        self, tables: Tables, records: Records, sources: Sources, masker: "Callable[[], Masker] | None"
    ) -> None:
        self._tables, self._records, self.masker = tables.whole, records, masker
        self._sources = sources
        self._columns = tables.records.select("span", "line", "offset", "time", "version")
        self._owners: dict[int, tuple[str | None, ...]] = {}

    def masked(self, value: T) -> T:
        return self.masker().data(value) if self.masker else value

    def text(self, value: str | Raw | None) -> str | None:
        return self.masked(as_prose(value))

    @cached_property
    def projects(self) -> pl.Series:
        """For each span, the hash of the folder where its session began, wherever it or its subagents went later."""
        spans = self._tables.spans
        began = spans.drop_nulls(["cwd", "session"]).sort("subagent", maintain_order=True)
        began = began.unique("session", keep="first").select("session", began="cwd")
        joined = spans.join(began, on="session", how="left", maintain_order="left")
        return joined.select(project=pl.coalesce("began", "cwd"))["project"]

    def folder(self, digest: int | None) -> str | None:
        return self._known(self._records.name(digest, (OwnerRow, "cwd")))

    def session(self, digest: int | None) -> str | None:
        """The id of a session or a subagent."""
        return self._known(self._records.name(digest, *((OwnerRow, name) for name in ("session", "agent", "parent"))))

    def tool(self, digest: int | None, word: str | None) -> str | None:
        """Its real name or, where that is gone, its word of the vocabulary."""
        name = self._records.name(digest, (CallRow, "name"), (ItemRow, "name"))
        return word if isinstance(name, Gone) else self.masked(name)

    def call_id(self, digest: int | None) -> str | None:
        return self._known(self._records.name(digest, (TraceRow, "id"), (ResultRow, "id")))

    def guard(self, digest: int | None) -> str | Gone | None:
        """The command of a hook, or the source of a rule."""
        return self.masked(self._records.name(digest, (TraceRow, "command"), (ResultRow, "source")))

    def place(self, record: int) -> Place:
        span, line, offset, time, version = self._columns.row(record)
        file = None if line is None and offset is None else self._files[span]  # a kept record may have lost its line
        session, project, agent, source = self._owner(span) if file else (None, None, None, None)
        harness = self._tables.name
        return Place(file, file and line, moment(time), harness, session, project, agent, version, record, source)

    def project(self, span: int) -> str | None:
        """As the places of its records have it."""
        return self._owner(span)[1]

    def source(self, span: int) -> str | None:
        path = self._tables.frames.paths[self._tables.spans["file"][span]]
        return path and self.masked(_printable(self._sources.of(path)))

    def _owner(self, span: int) -> tuple[str | None, ...]:
        if span not in self._owners:
            session, agent = (self.session(self._tables.spans[name][span]) for name in ("session", "agent"))
            self._owners[span] = session, self.folder(self.projects[span]), agent, self.source(span)
        return self._owners[span]

    @cached_property
    def _files(self) -> list[str | None]:
        """For each span."""
        paths = self.masked([path and _printable(path) for path in self._tables.frames.paths])
        return [paths[file] for file in self._tables.spans["file"]]

    def _known(self, name: str | Gone | None) -> str | None:
        return None if isinstance(name, Gone) else self.masked(name)


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()


def moment(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else _EPOCH + timedelta(milliseconds=milliseconds)
