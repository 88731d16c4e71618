"""Recognise the files of hook captures, and name their copies."""

import contextlib
import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Set
from pathlib import Path, PurePosixPath

from scanner.harnesses.captures import is_payload, payload_in
from scanner.pipeline.captures import SUFFIXES, find_captures
from scanner.reading.records import RecordReader
from scanner.reading.streams import open_source
from scanner.sanitizer.names import CAPTURES

_PATIENCE = 20


def holds_captures(path: str, events: Set[str]) -> bool:
    """Among other files, a session id alone does not make a capture: the event must be named too."""
    if not path.endswith(SUFFIXES):
        return False
    try:
        with open_source(path) as source:
            reader = RecordReader(source, is_payload)
            reader.patience = _PATIENCE
            payloads = (payload_in(record) for record, *_ in itertools.islice(reader, _PATIENCE))
            return any(payload and ("hook_event_name" in payload or _stem(path) in events) for payload in payloads)
    except OSError:
        return False


@contextlib.contextmanager
def in_one_place(root: str | None, strays: list[str]) -> Iterator[tuple[str | None, Callable[[str], str]]]:
    """A scan reads captures from one folder. If some lie outside `root`, all are copied to a private one.

    Yields the folder, and a function that puts the real paths back into a message about it.
    """
    if not strays:
        yield root, str
        return
    paths = [file.path for file in (find_captures(root).files if root else ())] + strays
    with tempfile.TemporaryDirectory() as temporary:
        scratch = os.path.realpath(temporary)
        for number, path in enumerate(paths):
            folder = Path(scratch, f"{number:09}")
            folder.mkdir()
            shutil.copyfile(path, folder / f"{_stem(path)}.jsonl")
        copy = re.compile(re.escape(scratch) + r".([0-9]{9}).[^.]*\.jsonl")
        yield scratch, lambda message: copy.sub(lambda found: paths[int(found[1])], message)


def new_names(paths: Iterable[str], events: Set[str]) -> list[PurePosixPath]:
    """Captures without ids are joined by their order, so the names sort as the files were read."""
    groups: list[list[str]] = []
    for path in paths:
        name = f"{_stem(path) if _stem(path) in events else 'mixed'}.jsonl"
        if not groups or name <= groups[-1][-1]:
            groups.append([])
        groups[-1].append(name)
    width = len(str(len(groups)))
    return [
        PurePosixPath(CAPTURES, f"set-{number:0{width}}" if len(groups) > 1 else "", name)
        for number, group in enumerate(groups, 1)
        for name in group
    ]


def _stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]
