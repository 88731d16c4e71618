"""Find a text in all that a case holds."""

import bisect
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from scanner.case.case import Case
from scanner.case.gone import Gone
from scanner.case.rereading import as_prose, input_of
from scanner.case.sifted import overlapping
from scanner.case.spelling import strings_in, unwrapped
from scanner.case.transcripts import Transcripts
from scanner.pipeline.query import Kind, Query, folder_of
from scanner.reading.decoding import load
from scanner.reading.sifting import Sieve
from scanner.reading.streams import open_source
from scanner.schema.rows import CallRow, ItemRow, ResultRow, TurnRow

_CONTEXT = 24  # characters on either side of a match, by which a repeat of it is known
_MOST_MATCHES = 50  # of one text, whose repeats are known
_LONGEST_LINE = 1 << 24  # of a side file; a longer one is searched in pieces
_ENCODED = re.compile(r"(?:data:[\w/+-]+;base64,)?[\w+/=-]{300,}", re.ASCII)  # an image, a signature or ciphertext
_STRUCTURE = frozenset({"type", "role"})


class Hit(NamedTuple):
    """A match in one part of a record, or in a side file that the record names."""

    transcripts: Transcripts
    record: int
    kind: Kind
    part: int = 0  # among the `_parts` of the record
    side_file: tuple[str, int] | None = None  # its path and the line

    @property
    def time(self) -> int:
        return self.transcripts.tables.records["time"][self.record] or 0


class _Part(NamedTuple):
    kind: Kind
    texts: list[str]
    row: CallRow | ItemRow | ResultRow | None = None
    may_repeat: bool = False  # harnesses write much twice: for the display, in a queue, as progress


class Search:
    def __init__(self, case: Case, query: Query) -> None:
        self._case, self._query = case, query
        self.unsearched = 0
        """Once `hits` is used up: the records and side files whose text is gone."""

    def hits(self) -> Iterator[Hit]:
        """In no order. A copied record counts once, and so does what a conversation only repeats."""
        hits = itertools.chain(*map(self._in_records, self._case.harnesses), self._in_side_files())
        return (hit for hit in hits if hit.kind in self._query.kinds)

    def text(self, hit: Hit) -> str:
        """The whole text in which it stands."""
        if hit.side_file:
            texts = [text for line, text in self._side_lines(hit.side_file[0]) if line == hit.side_file[1]]
        else:
            texts = [text for part in _parts(hit.transcripts, hit.record)[hit.part :][:1] for text in part.texts]
        return next(filter(self._query.pattern.search, texts), str(Gone("changed")))

    def call_number(self, hit: Hit) -> int | None:
        """Of the call whose input or output it is."""
        if hit.kind not in ("input", "output"):
            return None
        parts = _parts(hit.transcripts, hit.record)
        row = parts[hit.part].row if parts[hit.part :] and not hit.side_file else None
        calls = hit.transcripts.events.calls_in(hit.record)
        return next((call.number for call in calls if row is None or call.id == row.id), None)

    def _in_records(self, transcripts: Transcripts) -> Iterator[Hit]:
        rows = transcripts.by_conversation(self._candidates(transcripts)).select("conversation", "record")
        nested = transcripts.tables.whole.nested_calls["record"]
        own_items = set(nested.filter(nested.is_in(rows["record"].implode())))
        for _, group in itertools.groupby(rows.iter_rows(), lambda row: row[0]):
            seen: set[int] = set()
            repeats: list[tuple[Hit, list[int]]] = []
            for _, record in group:
                found = [
                    (Hit(transcripts, record, part.kind, number), part.may_repeat and record not in own_items, marks)
                    for number, part in enumerate(_parts(transcripts, record))
                    if (marks := list(self._marks(part.texts)))
                ]
                for hit, may_repeat, marks in found:
                    if not may_repeat and (hit.kind != "other" or len(found) == 1):
                        seen.update(marks)
                        yield hit
                if found and all(may_repeat for _, may_repeat, _ in found):
                    repeats += [(hit, marks[:_MOST_MATCHES]) for hit, _, marks in found[:1]]
            for hit, marks in repeats:
                if marks[0] not in seen:
                    seen.update(marks)
                    yield hit

    def _marks(self, texts: list[str]) -> Iterator[int]:
        """For each match, a hash of what stands around it on its line."""
        for text in texts:
            for match in itertools.islice(self._query.pattern.finditer(text), _MOST_MATCHES):
                before = text[max(0, match.start() - _CONTEXT) : match.start()].rpartition("\n")[2]
                after = text[match.end() : match.end() + _CONTEXT].partition("\n")[0]
                yield hash(f"{before}{match[0]}{after}".strip())

    def _candidates(self, transcripts: Transcripts) -> pl.DataFrame:
        tables = transcripts.tables
        records = tables.records.select("offset", "length", "line").with_row_index("record")
        counts = tables.records["kept"] & tables.inside
        sieve, chosen = self._query.sieve, [records.select("record").clear()]
        if sieve:
            sieve.sift(filter(None, tables.frames.paths))
        for path, (start, end) in zip(tables.frames.paths, itertools.pairwise(tables.frames.starts), strict=True):
            ranges = sieve.ranges(path) if sieve and path else None
            if ranges == [] and not records["line"][start:end].has_nulls():
                continue
            own = records[start:end].filter(counts[start:end])
            readable = own.drop_nulls("offset") if path else own.clear()
            self.unsearched += len(own) - len(readable)
            chosen.append((readable if ranges is None else overlapping(readable, ranges)).select("record"))
        return pl.concat(chosen)

    def _in_side_files(self) -> Iterator[Hit]:
        """One hit for each, at its first matching line."""
        paths = self._case.analysis.inventory.side_paths
        owners = {
            folder_of(path): (transcripts, file)
            for transcripts in self._case.harnesses
            for file, path in enumerate(transcripts.tables.frames.paths)
            if path and not transcripts.tables.frames.nested[file]
        }
        for path in self._query.sieve.sift(paths) if self._query.sieve else paths:
            line = next((line for line, text in self._side_lines(path) if self._query.pattern.search(text)), None)
            owner = next((owners[folder] for folder in map(str, Path(path).parents) if folder in owners), None)
            if line and owner:
                transcripts, record = owner[0], _naming(*owner, os.path.basename(path))
                if transcripts.tables.inside[record]:
                    is_output = transcripts.harness.side_kind(path, "") == "tool-result"
                    yield Hit(transcripts, record, "output" if is_output else "other", side_file=(path, line))
            else:
                self.unsearched += bool(line)

    def _side_lines(self, path: str) -> Iterator[tuple[int, str]]:
        """A line that is JSON gives its strings."""
        try:
            with open_source(path) as source:
                line = 1
                for raw in iter(lambda: source.stream.readline(_LONGEST_LINE), b""):
                    yield from ((line, text) for text in unwrapped(raw.decode(errors="replace")))
                    line += raw.endswith(b"\n")
        except OSError:
            self.unsearched += 1


def _naming(transcripts: Transcripts, file: int, name: str) -> int:
    """The first record of a transcript that holds this name, or else its first."""
    frames, sieve = transcripts.tables.frames, Sieve([name], 1)
    path, start, end = frames.paths[file] or "", frames.starts[file], frames.starts[file + 1]
    ranges = sieve.ranges(path) if sieve.sift([path]) else None
    offsets = transcripts.tables.records["offset"][start:end].forward_fill().fill_null(0)
    return start + max(0, bisect.bisect_right(offsets, ranges[0][0]) - 1) if ranges else start


def _parts(transcripts: Transcripts, position: int) -> list[_Part]:
    record, rows = transcripts.records.record(position), transcripts.records.rows(position)
    if isinstance(record, Gone) or isinstance(rows, Gone):
        return []
    role = transcripts.tables.records["role"][position]
    said = transcripts.harness.replies(record) if transcripts.events.speaks[position] else ()
    parts = [_Part(kind, [text]) for kind, text in said]
    for row in rows:
        beside_reply = isinstance(row, CallRow) and row.response is None and transcripts.harness.record_ids
        repeats = isinstance(row, ItemRow) or beside_reply
        if isinstance(row, TurnRow) and role == "prompt":
            parts.append(_Part("prompt", [as_prose(row.text) or ""]))
        if isinstance(row, CallRow | ItemRow):
            parts.append(_Part("input", list(strings_in(input_of(row))), row, repeats))
        if isinstance(row, ResultRow | ItemRow):
            output = as_prose(row.text) or ""
            parts.append(_Part("output", list(dict.fromkeys([*unwrapped(output), output])), row, repeats))
    values = {key: load(value) for key, value in record.items()}
    inner = {key: value for key, value in values.items() if isinstance(value, dict | list)}
    if role == "result":  # such as a file's content before an edit
        parts.append(_Part("output", _other_strings(inner), may_repeat=True))
    return [*parts, _Part("other", _other_strings(values), may_repeat=True)]


def _other_strings(value: object) -> list[str]:
    strings = (text for each in strings_in(value, skip=_STRUCTURE) for text in unwrapped(each))
    return [text for text in strings if not _ENCODED.fullmatch(text)]
