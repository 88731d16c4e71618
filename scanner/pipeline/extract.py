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
        """Nearly always the first record names the harness, and the file is opened once."""
        named = job.path.endswith(_JSON_LINES)
        with open_source(job.path) as source:
            if not named and not _may_be_json(source):
                return Part()
            reader = RecordReader(source, self.is_record, 0, sys.maxsize if job.start else job.end)
            reader.patience = PATIENCE
            records = iter(reader)
            parser, skipped = None, 0
            for first in itertools.islice(records, PATIENCE):
                if parser := self.parser_for(first[1]):
                    break
                skipped += 1
            if parser is None:
                too_long = named and not job.start and reader.damage["over_limit"]
                if too_long:
                    warnings = [warning for warning in reader.warnings if "limit" in warning[1]]
                    return Part(damage={"over_limit": too_long}, warnings=warnings)
                return Part()
            if self._only not in (None, parser.harness):
                return Part(parser.harness)
            if not skipped and not job.start:
                reader.patience = sys.maxsize
                return _parse(parser, reader, itertools.chain([first], records))
        with open_source(job.path) as source:
            reader = RecordReader(source, self.is_record, job.start, job.end)
            return _parse(parser, reader, iter(reader))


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
