"""Find the session that the owner means, and its files."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from scanner.errors import ScanError
from scanner.harnesses.registry import REGISTRY
from scanner.private.naming import Named


class Session(NamedTuple):
    harness: str
    id: str | None
    files: list[str]


def relatives(file: Path) -> list[Path]:
    """The file, and the places beside it where its subagents may have written."""
    return [file, *(path for harness in REGISTRY.values() for path in harness.relatives(file))]


def find_session(named: list[Named], wanted: str | Path) -> Session:
    """`wanted` is a file, `last`, or the start of the id of a session or of one of its subagents."""
    runs = pl.concat([_runs(one) for one in named])
    if isinstance(wanted, Path):
        matches = runs.filter(pl.col("file") == str(wanted.resolve())).sort("record").tail(1)
    elif wanted == "last":
        matches = runs.filter("inside").sort("time", "session").tail(1)
    else:
        matches = runs.filter(pl.any_horizontal(pl.col("session", "agent").str.starts_with(wanted)))
    found = matches.select("harness", "session").unique().sort("session").rows()
    if not found:
        raise ScanError(f"no session matches {wanted}. Give the start of a session id, a transcript file, or `last`")
    if len(found) > 1:
        some = ", ".join(str(name) for _, name in found[:4]) + (", ..." if len(found) > 4 else "")
        raise ScanError(f"{len(found)} sessions match {wanted}: {some}. Give more of the id")
    harness, name = found[0]
    own = matches if name is None else runs.filter((pl.col("session") == name) & (pl.col("harness") == harness))
    return Session(harness, name, sorted(own["file"].drop_nulls().unique()))


def _runs(named: Named) -> pl.DataFrame:
    """The latest record of each run of records with one owner; where a period is given, the latest within it."""
    records = named.tables.records.select("span", "time", inside=named.tables.inside).with_row_index("record")
    latest = records.group_by("span").agg(pl.col("record", "inside").sort_by("inside", "time").last())
    return named.place(latest.drop("span")).select("harness", "session", "agent", "file", "record", "time", "inside")
