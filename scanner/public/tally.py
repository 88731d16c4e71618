"""Add counts into the nested tables of a scan."""

import bisect
import functools
import re
from collections.abc import Iterable
from typing import Any, get_args

import polars as pl

Tally = dict[Any, Any]


def add(table: Tally, keys: Iterable[object], count: int) -> None:
    *outer, last = keys
    for key in outer:
        table = table.setdefault(key, {})
    table[last] = table.get(last, 0) + count


def tally(frame: pl.DataFrame, *columns: str) -> Tally:
    """The sum of `n`, nested by these columns."""
    table: Tally = {}
    for *keys, count in frame.select(*columns, "n").iter_rows():
        add(table, keys, count)
    return table


def total(frame: pl.DataFrame, where: pl.Expr | None = None) -> int:
    return int((frame if where is None else frame.filter(where))["n"].sum())


def bucket(buckets: object, value: int) -> str:
    """The label, among those of one of the model's histograms, that holds the value."""
    edges, labels = _edges(buckets)
    return labels[bisect.bisect_right(edges, value) - 1]


def histogram(frame: pl.DataFrame, column: str, buckets: object, *outer: str) -> Tally:
    table: Tally = {}
    for *keys, value, count in frame.select(*outer, column, "n").iter_rows():
        add(table, [*keys, bucket(buckets, value)], count)
    return table


@functools.cache
def _edges(buckets: object) -> tuple[list[int], tuple[str, ...]]:
    labels = get_args(buckets)
    return [int(re.split(r"[-+]", label)[0]) for label in labels], labels
