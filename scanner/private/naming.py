"""Put names on the rows of the tables: projects, sessions, files and the texts behind notes."""

import os
from collections.abc import Iterable

import polars as pl

from scanner.correlate.tables import Tables
from scanner.errors import ScanError
from scanner.grammars import EARLIEST, version_word

PLACE = ("harness", "time", "version", "project", "session", "agent", "file", "line")


class Named:
    """One harness's tables, read with names."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        # A session stays in the project where it began, wherever it or its subagents go afterwards.
        threads = tables.threads.filter(pl.col("cwd") != 0).sort("side", maintain_order=True)
        began = dict(threads.filter(pl.col("session") != 0).select("session", "cwd").reverse().iter_rows())
        folders = (began.get(session, cwd) for session, cwd in tables.threads.select("session", "cwd").iter_rows())
        self.projects = self.texts(folders)

    def texts(self, notes: Iterable[int | None]) -> pl.Series:
        return pl.Series([self.tables.notes.get(note or 0) for note in notes], dtype=pl.String)

    def place(self, frame: pl.DataFrame, **notes: str) -> pl.DataFrame:
        """The frame with the columns of PLACE, and with a new column of texts for each column of notes."""
        frame = self.tables.placed(frame)
        time = pl.col("time").cast(pl.Int64)
        paths = pl.Series(
            [path and path.encode(errors="replace").decode() for path in self.tables.paths], dtype=pl.String
        )
        return frame.with_columns(
            *(self.texts(frame[column]).alias(name) for name, column in notes.items()),
            harness=pl.lit(self.tables.harness),
            time=pl.when(time >= EARLIEST).then(time).cast(pl.Datetime("ms", "UTC")),
            version=pl.Series(map(version_word, frame["version"]), dtype=pl.String),
            project=self.projects.gather(frame["thread"]),
            session=self.texts(frame["session"]),
            agent=self.texts(frame["agent"]),
            file=paths.gather(frame["file"]),
        )

    def keep_threads(self, wanted: pl.Series) -> None:
        tables = self.tables.keeping(wanted.gather(self.tables.records["thread"]))
        if tables.captures is not None:
            tables.captures = tables.captures.filter(
                pl.col("session").is_in(tables.threads["session"].filter(wanted).implode())
            )
        self.tables = tables


def name_tables(tables: dict[str, Tables], project: str | None = None) -> list[Named]:
    """`project` is a folder, which includes those below it, or any part of a project's path."""
    named = [Named(tables[harness]) for harness in sorted(tables)]
    if project is None:
        return named
    known = sorted({folder for one in named for folder in one.projects.drop_nulls().unique()})
    folder = os.path.abspath(os.path.expanduser(project))
    is_path = project in (".", "..") or project.startswith(("./", "../", "~")) or os.path.isabs(project)
    chosen = [
        name
        for name in known
        if (f"{name}{os.sep}".startswith(os.path.join(folder, "")) if is_path else project.lower() in name.lower())
    ]
    if not chosen:
        some = ", ".join(known[:5]) + (", ..." if len(known) > 5 else "")
        raise ScanError(f"--project {project} matches no session's folder. Found: {some or 'none'}")
    for one in named:
        one.keep_threads(one.projects.is_in(chosen).fill_null(False))
    return named
