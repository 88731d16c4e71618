"""Rewrite the values of a store of format 1 as format 2. Both are spelled out here, so that the schema can move on."""

import sqlite3
import struct
import zlib
from collections import defaultdict
from typing import Any

import msgspec

from scanner.schema.columns import CELLS, Cell
from scanner.schema.layout import Layout
from scanner.store.sealing import DAMAGED, sealed

_ABOUT = ("places", "stamp", "reader", "content", "owner", "opening", "size", "side", "counts", "gone")
_FACTS = (
    ("Shape", "type", "subtype", "keys", "values", "role"),
    ("Verdict", "status", "cause", "evidence", "wording", "kind", "event"),
    ("Trace", "form", "event", "outcome", "run", "without_id", "callback", "errors", "has_entries", "has_output"),
)
# Old table -> its new name, its packing, and its columns. Those named `_` held private text, and so were always 0.
_TABLES = {
    "records": ("records", "IIQQdQ", "line version head body time key"),
    "threads": ("owners", "I4xQQB7xQI4xQ", "record session agent subagent parent own_from _"),
    "ordinals": ("ordinals", "II", "record ordinal"),
    "turns": ("turns", "I4xQQ", "record turn _"),
    "calls": ("calls", "I4xQQQQQ", "record id tool name response _"),
    "results": ("results", "I4xQQQQ", "record id verdict _ _"),
    "items": ("items", "I4xQB7x", "record id declined"),
    "usage": ("usage", "I4xQIIIIIB3x", "record response input output cache_read cache_write reasoning report"),
    "traces": ("traces", "I4xQQQIIQ", "record trace id _ duration exit _"),
}
_CELLS: dict[Cell, str] = {
    "position": "record",
    "count": "line own_from ordinal input output cache_read cache_write reasoning duration exit",
    "id": "key session agent parent turn id name response",
    "short-id": "request",
    "time": "time",
    "flag": "subagent declined",
    "fact": "version head body tool verdict report trace",
}
_ADDED = {"usage": ["request"]}
_CELL_OF = {column: cell for cell, columns in _CELLS.items() for column in columns.split()}
_LAYOUTS = {
    name: Layout({column: _CELL_OF[column] for column in [*columns.split(), *_ADDED.get(name, ())] if column != "_"})
    for name, _, columns in _TABLES.values()
}
_NULL = CELLS["count"][1]


def rewrite(connection: sqlite3.Connection) -> None:
    files = connection.execute("SELECT id, about, checksum FROM files").fetchall()
    if not files:
        return
    for id, *value in files:
        about = dict(zip(_ABOUT, _unsealed(*value), strict=False))
        connection.execute("UPDATE files SET about = ?, checksum = ? WHERE id = ?", (*sealed(about), id))
    described = {name: layout.columns for name, layout in _LAYOUTS.items()}
    layout = connection.execute("INSERT INTO layouts VALUES (NULL, ?, ?)", sealed(described)).lastrowid

    converters: defaultdict[str, _Converter] = defaultdict(_Converter)
    for (row,) in connection.execute("SELECT rowid FROM parts").fetchall():
        value = connection.execute("SELECT rows, checksum FROM parts WHERE rowid = ?", (row,)).fetchone()
        harness, records, lines, tables, facts, _, damage, warnings, error = _unsealed(*value)
        sections = [[harness, False, records, converters[harness].tables(tables, facts)]] if harness else []
        part = {"sections": sections, "lines": lines, "damage": damage, "warnings": warnings, "error": error}
        connection.execute(
            "UPDATE parts SET rows = ?, checksum = ?, layout = ? WHERE rowid = ?", (*sealed(part), layout, row)
        )
    for harness, converter in converters.items():
        batch = {"harness": harness, "extra_words": True, "facts": converter.facts}
        connection.execute("INSERT INTO facts VALUES (NULL, ?, ?)", sealed(batch))


def _unsealed(data: bytes, checksum: int) -> Any:
    if zlib.crc32(data) != checksum:
        raise sqlite3.DatabaseError(DAMAGED)
    return msgspec.msgpack.decode(data)


class _Converter:
    def __init__(self) -> None:
        self.facts: list[dict[str, Any]] = []
        self._numbers: dict[tuple[str, int], int] = {}

    def tables(self, tables: dict[str, bytes], facts: dict[int, bytes]) -> dict[str, bytes]:
        converted = {}
        for old_name, rows in tables.items():
            name, packing, columns = _TABLES[old_name]
            old = zip(columns.split(), zip(*struct.iter_unpack(f"<{packing}", rows), strict=True), strict=False)
            cells = {column: self._cells(column, values, facts) for column, values in old if column != "_"}
            if name == "usage" and cells:  # no id of a request was kept, so a response's lines stay together
                cells["request"] = [1] * len(cells["record"])
            if cells:
                converted[name] = _LAYOUTS[name].pack_cells(dict(cells))
        return converted

    def _cells(self, column: str, values: tuple[Any, ...], facts: dict[int, bytes]) -> list[Any]:
        if column in ("duration", "exit"):  # 0 was "not recorded", and n + 1 was n
            return [value - 1 if value else _NULL for value in values]
        if column == "own_from":
            return [value or _NULL for value in values]
        if _CELL_OF[column] != "fact":
            return list(values)
        for value in set(values):
            if (value or column == "report") and (column, value) not in self._numbers:
                self.facts.append(_fact(column, value, facts))
                self._numbers[column, value] = len(self.facts)
        return [self._numbers.get((column, value), 0) for value in values]


def _fact(column: str, value: int, facts: dict[int, bytes]) -> dict[str, Any]:
    if column == "report":
        return {"fact": "Report", "running": bool(value)}
    if column == "version":
        number = f"{value // 1_000_000 % 10}.{value // 1000 % 1000}.{value % 1000}"
        return {"fact": "Word", "field": "version", "word": {1: "<other>", 2: "<null>"}.get(value, number)}
    tag, *values = msgspec.msgpack.decode(facts[value])
    kind, *names = _FACTS[tag]
    fields = {name: field for name, field in zip(names, values, strict=False) if field != ""}
    if column == "tool":
        return {"fact": "Word", "field": "tool", "word": fields["values"][0][1]}
    return {"fact": kind, **fields, **({"has_unknown": b"<other>" in facts[value]} if kind == "Shape" else {})}
