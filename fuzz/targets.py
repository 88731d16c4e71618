"""What the fuzzer runs. Each target takes any bytes, and raises only if the scanner has a bug."""

import functools
import io
import json

import msgspec

from scanner import vocabulary
from scanner.grammars import MARKERS, is_model
from scanner.harnesses.parser import Parser, Settings
from scanner.harnesses.registry import REGISTRY
from scanner.reading import decoding, streams
from scanner.reading.records import RecordReader
from scanner.rows import Fact, Part, Shape


def _reader(data: bytes) -> RecordReader:
    source = streams.Source(io.BufferedReader(io.BytesIO(data)), len(data))
    return RecordReader(source, lambda record: "type" in record)


def reader(data: bytes) -> None:
    """Whatever comes out is a record, and a whole record on a line of its own is never lost."""
    for line, record in _reader(data):
        assert line > 0
        for value in record.values():
            decoding.load(value)
    first, last = b'{"type":"first"}\n', b'\n{"type":"last"}\n'
    records = [record for _, record in _reader(first + data + last)]
    assert [json.loads(bytes(records[place]["type"])) for place in (0, -1)] == ["first", "last"]


@functools.cache
def _parser(harness: str, private: bool) -> Parser:
    return REGISTRY[harness].parser(Settings(vocabulary.load(), names=private, text=private))


def parse(harness: str, data: bytes) -> None:
    """Every record gives one row, the rows can be sent to another process, and their words are folded."""
    for private in (False, True):
        parser = _parser(harness, private)
        parser.begin()
        count = 0
        for count, (line, record) in enumerate(_reader(data), 1):  # noqa: B007
            parser.recognises(record)
            parser.add(line, record)
        part = msgspec.msgpack.decode(msgspec.msgpack.encode(parser.finish()), type=Part)
        assert part.records == count and (private or not part.notes)
        for packed in part.facts.values():
            fact = msgspec.msgpack.decode(packed, type=Fact)
            if isinstance(fact, Shape):
                words = [
                    ("type", fact.type),
                    ("subtype", fact.subtype),
                    *fact.values,
                    *(("key", key) for key in fact.keys),
                ]
                for field, word in words:
                    known = parser.words.fields[field]
                    assert not word or word in MARKERS or word in known or (field == "model" and is_model(word, known))


TARGETS = {"reader": reader, **{harness: functools.partial(parse, harness) for harness in REGISTRY}}
