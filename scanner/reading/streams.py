"""Open a file as a stream of UTF-8, whatever its compression and encoding."""

import codecs
import contextlib
import io
import os
import stat
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

# A compressed file may expand to this much and no more. Real transcripts shrink 5 to 30 times.
FREE_BYTES, BYTES_PER_BYTE = 2 << 30, 200
FREE_LINES, BYTES_PER_LINE = 250_000, 8

_BUFFER = 1 << 13
_BLOCK = 1 << 18
_ZSTD_MAGIC, _GZIP_MAGIC = b"\x28\xb5\x2f\xfd", b"\x1f\x8b\x08"
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    **{
        text.encode(name): name
        for text in ('{"', "{\n", "{\r", "[\n", "[\r", "[{")
        for name in ("utf-16le", "utf-16be")
    },
}


class ExpansionError(Exception):
    """A compressed file holds more than its size explains."""


class Source:
    """An open file. `fault` is (kind of damage, message) once a compressed stream has ended early."""

    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self.stream = file
        self.fault: tuple[str, str] | None = None
        self._lines_left = sys.maxsize
        head = file.peek(4)
        if head.startswith((_ZSTD_MAGIC, _GZIP_MAGIC)):
            self._lines_left = FREE_LINES + size // BYTES_PER_LINE
            self._wrap(self._expand(file, size))
            head = self.stream.peek(4)
        encoding = _MARKS.get(head[:4]) or _MARKS.get(head[:2])
        if encoding:
            self._wrap(_transcode(self.stream, encoding))
        elif head.startswith(codecs.BOM_UTF8):
            self.stream.read(3)
        self.seekable = self.stream is file

    def count_lines(self, lines: int = 1) -> None:
        """Values that share a line count as lines too, or they would get past the limit. Raises ExpansionError."""
        self._lines_left -= lines
        if self._lines_left < 0:
            self._refuse(f"{FREE_LINES:,} lines plus one for every {BYTES_PER_LINE} of its bytes")

    def _refuse(self, limit: str) -> NoReturn:
        self.fault = ("over_limit", f"the file expands past the limit of {limit}; the rest is skipped")
        raise ExpansionError

    def _wrap(self, blocks: Iterator[bytes]) -> None:
        self.stream = io.BufferedReader(_Blocks(blocks), _BLOCK)

    def _expand(self, file: io.BufferedReader, size: int) -> Iterator[bytes]:
        import gzip
        import zlib

        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        packed = gzip.GzipFile(fileobj=file) if file.peek(3).startswith(_GZIP_MAGIC) else zstd.ZstdFile(file)
        bytes_left = FREE_BYTES + size * BYTES_PER_BYTE
        try:
            while block := packed.read1(_BLOCK):
                yield block
                bytes_left -= len(block)
                if bytes_left < 0:
                    self._refuse(f"{FREE_BYTES >> 30} GiB plus {BYTES_PER_BYTE} times its size")
                self.count_lines(block.count(b"\n") if b"\n" in block else 0)
        except ExpansionError:
            return
        except EOFError:
            self.fault = ("incomplete_tail", "the compressed file is cut short")
        except (zstd.ZstdError, zlib.error, gzip.BadGzipFile):
            self.fault = ("lost", "the compressed file is damaged from here on")


@contextlib.contextmanager
def open_source(path: str) -> Iterator[Source]:
    # O_NONBLOCK: a file that became a FIFO since it was listed must not hang the scan.
    flags = getattr(os, "O_NONBLOCK", 0)
    with io.FileIO(path, opener=lambda name, mode: os.open(name, mode | flags)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "Not a regular file")
        yield Source(io.BufferedReader(file, _BUFFER), status.st_size)


def _transcode(stream: io.BufferedReader, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    while block := stream.read(_BLOCK):
        if text := decoder.decode(block):
            yield text.encode()


class _Blocks(io.RawIOBase):
    """A readable stream over blocks of bytes."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size] = rest[:size]
        self._rest = rest[size:]
        return size
