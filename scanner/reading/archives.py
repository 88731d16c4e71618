"""List the members of a zip or a tar. Nothing is extracted, so a member's name is only ever a label."""

import contextlib
import functools
import io
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from scanner.reading.streams import Allowance, ExpansionError, decompressor

_LONGEST_READ = 16 << 20  # only a header is read at one go, and no real one is so long


class Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any] | None  # None: a link or a device


class UnsupportedError(Exception):
    """Its message can be shown."""


def members_of(file: io.BufferedReader, size: int) -> Iterator[Member] | None:
    """None if it is no archive. Reading the members in this order takes one pass."""
    if file.peek(4).startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _in_zip(file)
    with contextlib.suppress(Exception):  # each decompressor has errors of its own
        stream = _decompressed(file)
        if stream.read(tarfile.BLOCKSIZE)[257:262] == b"ustar":
            stream.seek(0)
            return _in_tar(_Guarded(stream, Allowance(size)))
    return None


def _in_zip(file: io.BufferedReader) -> Iterator[Member]:
    archive = zipfile.ZipFile(file)

    def opened(info: zipfile.ZipInfo) -> IO[bytes]:
        if info.flag_bits & 1:
            raise UnsupportedError("it is encrypted. Unpack the archive first")
        # zipfile expands the other methods without bound.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnsupportedError("it is not packed with zip's usual method. Unpack the archive first")
        return archive.open(info)

    for info in archive.infolist():
        if not info.filename.endswith(("/", "\\")):
            yield Member(info.filename, info.file_size, functools.partial(opened, info))


def _in_tar(stream: "_Guarded") -> Iterator[Member]:
    archive = tarfile.TarFile(fileobj=stream)  # type: ignore[arg-type]
    for info in archive:
        stream.allowance.spend(lines=1)
        if not info.isdir() and not info.islnk():  # a hard link is a second name of an earlier member
            yield Member(info.name, info.size, functools.partial(archive.extractfile, info) if info.isreg() else None)
    if stream.last != bytes(tarfile.BLOCKSIZE):  # tarfile takes a cut or a damaged header for the end
        raise EOFError
    stream.read(1 << 20)  # a checksum follows the padding


def _decompressed(file: io.BufferedReader) -> Any:
    head = file.peek(6)
    if head.startswith(b"BZh"):
        import bz2

        return bz2.BZ2File(file)
    if head.startswith(b"\xfd7zXZ\0"):
        import lzma

        return lzma.LZMAFile(file)
    return decompressor(file) or file


class _Guarded:
    """A tar's stream, in which tarfile reads and skips as much as a header says."""

    def __init__(self, stream: IO[bytes], allowance: Allowance) -> None:
        self.allowance, self.last = allowance, b""
        self.tell, self.seekable = stream.tell, stream.seekable
        self._stream, self._furthest = stream, 0

    def seek(self, position: int, whence: int = os.SEEK_SET) -> int:
        self._reach(position)
        return self._stream.seek(position, whence)

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_READ:
            raise ExpansionError(f"{_LONGEST_READ >> 20} MiB for a header")
        self.last = self._stream.read(size)
        self._reach(self.tell())
        return self.last

    def _reach(self, position: int) -> None:
        if position > self._furthest:
            self.allowance.spend(size=position - self._furthest)
            self._furthest = position
