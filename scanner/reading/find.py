"""Walk the given paths and list each real file once."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

COMPRESSED = (".zst", ".gz")


class File(NamedTuple):
    path: str  # absolute; links above the file are resolved
    size: int
    stamp: tuple[int, int, int]  # changes whenever the content may have
    root: str  # the path argument that led to it, resolved


@dataclass
class Found:
    files: list[File] = field(default_factory=list)
    unreadable: list[tuple[str, str]] = field(default_factory=list)  # (path, why)
    special: int = 0  # FIFOs, sockets and devices, which are never opened
    twins: int = 0  # compressed files that lie beside their plain version


def find(roots: Iterable[str]) -> Found:
    """Follow links, but visit what lies directly under a root first, so that a file keeps its real name."""
    found = Found()
    seen: set[object] = set()
    pending = [(real, real) for real in sorted({os.path.realpath(root) for root in roots}, reverse=True)]
    links: list[tuple[str, str]] = []
    while pending or links:
        path, root = (pending or links).pop()
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
            if identity in seen:
                continue
            seen.add(identity)
            if stat.S_ISDIR(status.st_mode):
                with os.scandir(os.path.realpath(path)) as entries:
                    for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
                        (links if entry.is_symlink() else pending).append((entry.path, root))
            elif stat.S_ISREG(status.st_mode):
                stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
                found.files.append(File(path, status.st_size, stamp, root))
            else:
                found.special += 1
        except OSError as error:
            if path not in seen:
                seen.add(path)
                found.unreadable.append((path, error.strerror or "cannot be read"))
    plain = {file.path for file in found.files if file.size}
    listed = len(found.files)
    found.files = [file for file in found.files if not _has_twin(file.path, plain)]
    found.twins = listed - len(found.files)
    return found


def _has_twin(path: str, plain: set[str]) -> bool:
    return path.endswith(COMPRESSED) and path.rpartition(".")[0] in plain
