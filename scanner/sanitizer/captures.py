"""Recognise the files of hook captures, and name their copies."""

import itertools
import os
from collections.abc import Iterable, Set
from pathlib import PurePosixPath

from scanner.harnesses.captures import is_payload, payload_in
from scanner.pipeline.captures import SUFFIXES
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
