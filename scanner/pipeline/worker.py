"""A worker process: it reads requests from one pipe, and writes its replies to another."""

import contextlib
import gc
import os
import sys
from collections.abc import Callable
from typing import IO, NamedTuple, NoReturn

import msgspec

from scanner.pipeline.extract import Extraction, Extractor, Job, Settings
from scanner.reading import kept, spool

Work = Callable[[bytes], Callable[[bytes], object]]
"""From the first message to a function from each later one to its reply."""


class Whereabouts(NamedTuple):
    """A path for a worker, with where else its bytes lie."""

    name: bytes
    held: spool.Held | None
    copy: kept.Copy | None

    @classmethod
    def of(cls, path: str) -> "Whereabouts":
        return cls(os.fsencode(path), spool.held.get(path), kept.copies.get(path))

    @property
    def size(self) -> int:
        """As it is stored, and 0 if that is unknown."""
        with contextlib.suppress(OSError):
            return self.held.length if self.held else os.path.getsize(self.name)
        return sum(size for size, _ in self.copy.frames) if self.copy else 0

    def adopted(self) -> str:
        """The path, which this process can now open."""
        path = os.fsdecode(self.name)
        spool.held.update({path: self.held} if self.held else {})
        kept.copies.update({path: self.copy} if self.copy else {})
        return path


def send(stream: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    stream.write(len(data).to_bytes(8))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    header = stream.read(8)
    data = stream.read(int.from_bytes(header)) if len(header) == 8 else b""
    if not data or len(data) < int.from_bytes(header):
        raise EOFError
    return data


def extraction(settings: bytes) -> Callable[[bytes], Extraction]:
    extractor = Extractor(msgspec.msgpack.decode(settings, type=Settings))
    decode = msgspec.msgpack.Decoder(list[tuple[Whereabouts, int, int]]).decode
    return lambda batch: extractor.read(Job(file.adopted(), start, end) for file, start, end in decode(batch))


def main(work: Work) -> NoReturn:
    serve(work, sys.stdin.buffer, sys.stdout.buffer)


def serve(work: Work, requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    gc.disable()  # the work makes no cycles, and collections would walk every row
    try:
        reply_to = work(receive(requests))
        while True:
            request = receive(requests)
            try:
                reply = reply_to(request)
            except Exception as error:  # only the name is passed on: a message could quote a record
                reply = type(error).__name__
            send(replies, reply)
    except (EOFError, OSError):  # the command has ended, or was killed
        os._exit(0)
