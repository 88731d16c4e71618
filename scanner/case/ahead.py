"""Work out the actions of many calls in worker processes, ahead of whoever goes through those calls."""

from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from scanner.actions import Action
from scanner.case.rereading import Pointer, Rereader, input_of, nth_row, own_folder
from scanner.harnesses.registry import REGISTRY
from scanner.pipeline import pool
from scanner.pipeline.collect import cores
from scanner.pipeline.extract import Settings
from scanner.pipeline.worker import Whereabouts
from scanner.schema.packing import digester
from scanner.schema.rows import CallRow, ItemRow

if TYPE_CHECKING:  # a worker imports this module, but not polars
    import polars as pl

    from scanner.case.model import Call
    from scanner.case.transcripts import Transcripts

WORTH_WORKERS = 1500  # calls
_MOST_WORKERS = 2  # a third would only wait for the process that takes the calls
_BATCH, _BATCH_BYTES = 400, 4 << 20

_Ready = tuple[Action, Any] | None  # with the input, unless it is a command


class _Asked(msgspec.Struct, array_like=True):
    span: int
    pointer: Pointer
    is_item: bool
    nth: int


class _Batch(msgspec.Struct, array_like=True):
    harness: str
    spans: dict[int, tuple[Whereabouts, str | None]]  # the file of each, and the folder in which it began
    calls: list[_Asked]


def calls_with_actions(
    parts: "list[tuple[Transcripts, pl.DataFrame]]", settings: Settings, jobs: int | None
) -> "Generator[tuple[Transcripts, Call], None, None]":
    """The calls of some of each harness's `call_rows`, in order. What a worker cannot read, a call reads itself."""
    is_worth_it = jobs is not None or sum(len(rows) for _, rows in parts) >= WORTH_WORKERS
    count = min((jobs or cores()) - 1, _MOST_WORKERS)
    if not count or not is_worth_it or not pool.can_spread() or any(each.names.masker for each, _ in parts):
        yield from ((transcripts, call) for transcripts, rows in parts for call in transcripts.calls(rows))
        return
    requests = (((each, part), batch) for each, rows in parts for part, batch in _batches(each, rows))
    decode = msgspec.msgpack.Decoder(_Ready).decode
    for (transcripts, rows), replies in pool.in_order(work, settings, requests, list[bytes], count):
        for call, ready in zip(transcripts.calls(rows), list(map(decode, replies)), strict=True):
            if ready:
                call.action = ready[0]
                if ready[0].command is None:
                    call.input = ready[1]
            yield transcripts, call


def _batches(transcripts: "Transcripts", rows: "pl.DataFrame") -> "Iterator[tuple[pl.DataFrame, _Batch]]":
    tables = transcripts.tables
    places = tables.at(rows.select("record", "nth", is_item="nested"), "span", *Pointer._fields, "file")
    batch, start, size = _Batch(transcripts.name, {}, []), 0, 0
    columns = places.select("file", "span", "is_item", "nth", *Pointer._fields)
    for end, (file, span, is_item, nth, offset, length, *rest) in enumerate(columns.iter_rows(), 1):
        if span not in batch.spans and (path := tables.frames.paths[file]):
            batch.spans[span] = Whereabouts.of(path), transcripts.records.first_folder(span)
        batch.calls.append(_Asked(span, Pointer(offset or 0, length or 0, *rest), is_item, nth or 0))
        size += length or 0
        if end - start == _BATCH or size > _BATCH_BYTES or end == len(rows):
            yield rows[start:end], batch
            batch, start, size = _Batch(transcripts.name, {}, []), end, 0


def work(message: bytes) -> Callable[[bytes], list[bytes]]:
    settings = msgspec.msgpack.decode(message, type=Settings)
    readers = {name: Rereader(name, settings.vocabulary, digester(settings.key)) for name in REGISTRY}

    def reply_to(request: bytes) -> list[bytes]:
        batch = msgspec.msgpack.decode(request, type=_Batch)
        reader, action_of = readers[batch.harness], REGISTRY[batch.harness].actions.action_of
        paths = {span: file.adopted() for span, (file, _) in batch.spans.items()}

        def given(asked: _Asked) -> tuple[str, object, str | None] | None:
            found = reader.read(paths[asked.span], asked.pointer) if asked.span in paths else None
            row = found and nth_row(found[1], ItemRow if asked.is_item else CallRow, asked.nth)
            if not isinstance(row, CallRow | ItemRow):
                return None
            folder = own_folder(row)
            return row.name or "", input_of(row), batch.spans[asked.span][1] if folder is None else folder

        # One stage after the other is quicker than one call after the other.
        return [_encoded(each and (action_of(*each), each[1])) for each in list(map(given, batch.calls))]

    return reply_to


def _encoded(ready: _Ready) -> bytes:
    try:
        return msgspec.msgpack.encode(ready and (ready[0], ready[1] if ready[0].command is None else None))
    except (UnicodeError, OverflowError, RecursionError):  # half a surrogate pair, or a vast number
        return msgspec.msgpack.encode(None)
