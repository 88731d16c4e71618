"""Read one file, or one range of it, into rows."""

import itertools
import sys
from collections.abc import Iterator
from typing import NamedTuple

from scanner.harnesses.parser import Parser, Settings
from scanner.harnesses.registry import REGISTRY
from scanner.reading.decoding import Record
from scanner.reading.records import RecordReader
from scanner.reading.streams import Source, open_source
from scanner.rows import Part

# A file is not a transcript if so many records, or so many damaged lines, go by without one that is recognised.
PATIENCE = 1000

_JSON_LINES = (".jsonl", ".jsonl.zst", ".jsonl.gz", ".ndjson")


class Job(NamedTuple):
    path: str
    start: int = 0
    end: int = sys.maxsize


class Extractor:
    def __init__(self, settings: Settings) -> None:
        self._only = settings.harness
        self._parsers = [harness.parser(settings) for harness in REGISTRY.values()]

    def read(self, job: Job) -> Part:
        try:
            return self._read(job)
        except OSError as error:
            for parser in self._parsers:
                parser.begin()
            return Part(error=error.strerror or "cannot be read")

    def parser_for(self, record: Record) -> Parser | None:
        return next((parser for parser in self._parsers if parser.recognises(record)), None)

    def is_record(self, record: Record) -> bool:
        return self.parser_for(record) is not None

    def _read(self, job: Job) -> Part:
        """Every range of a file is read as the harness that the file's beginning shows."""
        named = job.path.endswith(_JSON_LINES)
        with open_source(job.path) as source:
            if not named and not _may_be_json(source):
                return Part()
            reader = RecordReader(source, self.is_record)
            reader.patience = PATIENCE
            records = iter(reader)
            seen = enumerate(itertools.islice(records, PATIENCE))
            known = ((skipped, first, parser) for skipped, first in seen if (parser := self.parser_for(first[1])))
            found = next(known, None)
            if found is None:
                return _only_limits(reader) if named and not job.start else Part()
            skipped, first, parser = found
            if self._only not in (None, parser.harness):
                return Part(parser.harness)
            if not skipped and job == Job(job.path):  # nearly always: the file is opened once
                reader.patience = sys.maxsize
                return _parse(parser, reader, itertools.chain([first], records))
        with open_source(job.path) as source:
            reader = RecordReader(source, self.is_record, job.start, job.end)
            return _parse(parser, reader, iter(reader))


def _only_limits(reader: RecordReader) -> Part:
    """Another program's file adds no damage. But what was too large to read may have been a transcript."""
    if not reader.damage["over_limit"]:
        return Part()
    warnings = [warning for warning in reader.warnings if "limit" in warning[1]]
    return Part(damage={"over_limit": reader.damage["over_limit"]}, warnings=warnings)


def _may_be_json(source: Source) -> bool:
    return source.stream.peek(1)[:4096].lstrip(b"\0 \t\r\n").startswith((b"{", b"["))


def _parse(parser: Parser, reader: RecordReader, records: Iterator[tuple[int, Record]]) -> Part:
    add = parser.add
    for line, record in records:
        try:
            add(line, record)
        except RecursionError:
            parser.drop_unfinished()
            reader.too_deep(line)
    part = parser.finish()
    part.lines, part.damage, part.warnings = reader.lines, dict(reader.damage), reader.warnings
    return part
