"""Read the draft back, and refuse it unless every name and every byte is accounted for."""

import json
import re
from collections.abc import Callable, Mapping, Sequence, Set
from pathlib import Path, PurePosixPath

import msgspec

from scanner.harnesses.wording import SLOT
from scanner.sanitizer.admitted import Admitted, compact
from scanner.sanitizer.allowlist import Allowlists, Place
from scanner.sanitizer.errors import CheckError
from scanner.sanitizer.sidecar import Sidecar
from scanner.sanitizer.standins import UNDATED
from scanner.version import __version__

_OWN_NAMES = (
    *("transcripts", "folder-{number}", "{id}.jsonl"),
    *("captures", "set-{number}", "mixed.jsonl", "sanitized.json"),
)
_SLOTS = {
    "number": "[0-9]{1,9}",
    "id": "(?P<id>[0-9a-z_-]+)",
    "second": "(?P<second>[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}-[0-9]{2}-[0-9]{2})",
    "date": "(?P<date>[0-9]{4}(?:/[0-9]{2}){0,2})",
}
_SIDE_FILES = (b"{}\n", b"<text>\n")

_Judge = tuple[Admitted, Place]


def read_back(
    draft: Path,
    allowlists: Allowlists,
    issued: Set[str | int],
    harnesses_of: Mapping[PurePosixPath, Sequence[str]],
    advance: Callable[[int], None],
) -> None:
    """`advance` is told the size of each file that has passed."""
    paths = {PurePosixPath(path.relative_to(draft).as_posix()): path for path in sorted(draft.rglob("*"))}
    _check_names(paths, allowlists, issued)
    files = {str(name) for name in harnesses_of}
    judges = {
        harness: (Admitted(allowlist, issued, files), allowlist.root)
        for harness, allowlist in allowlists.harnesses.items()
    }
    payload = allowlists.captures.root
    captures = Admitted(allowlists.captures, issued, files), Place({**payload.keys, "payload": payload})
    for name, path in paths.items():
        if path.is_dir():
            continue
        if name in harnesses_of:
            _check_lines(name, path, [judges[harness] for harness in harnesses_of[name]])
        elif name.parts[0] == "captures":
            _check_lines(name, path, [captures])
        elif (data := path.read_bytes()) not in _SIDE_FILES and not _is_sidecar(data):
            raise CheckError(f"{name} holds something that is not admitted")
        advance(path.stat().st_size)


def _check_names(paths: Mapping[PurePosixPath, Path], allowlists: Allowlists, issued: Set[str | int]) -> None:
    times = [time for time in (*issued, UNDATED) if isinstance(time, str) and time.endswith("Z")]
    made_up: dict[str, Set[str | int]] = {
        "id": issued,
        "second": {time[:19].replace(":", "-") for time in times},
        "date": {day[:end].replace("-", "/") for day in {time[:10] for time in times} for end in (4, 7, 10)},
    }
    patterns = [_name_pattern(template) for template in (*_OWN_NAMES, *allowlists.names)]
    for name, path in paths.items():
        fits = filter(None, (pattern.search(f"/{name}") for pattern in patterns))
        admitted = any(all(value in made_up[slot] for slot, value in fit.groupdict().items()) for fit in fits) or (
            name.parts[0] == "captures" and name.suffix == ".jsonl" and name.stem in allowlists.captures.events
        )
        if not admitted or path.is_symlink():
            raise CheckError("the name of a file or folder is not admitted")


def _name_pattern(template: str) -> re.Pattern[str]:
    pieces = (_SLOTS[piece] if index % 2 else re.escape(piece) for index, piece in enumerate(SLOT.split(template)))
    return re.compile(rf"/{''.join(pieces)}\Z")


def _check_lines(name: PurePosixPath, path: Path, judges: list[_Judge]) -> None:
    """In a file of several harnesses, each record must be admitted whole by one of them."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line)
                # Equal bytes leave no room for what a parser skips, such as the first of two equal keys.
                plain = isinstance(record, dict) and f"{compact(record)}\n".encode() == line
            except (ValueError, RecursionError):
                plain = False
            if not plain:
                raise CheckError(f"{name}:{number} is not one plain JSON object")
            faults = [admitted.fault(record, root) for admitted, root in judges]
            if None not in faults:
                raise CheckError(f"{name}:{number} holds something that is not admitted at {faults[0]}")


def _is_sidecar(data: bytes) -> bool:
    try:
        sidecar = msgspec.json.decode(data, type=Sidecar)
    except ValueError:
        return False
    return sidecar.sessionscan == __version__ and sidecar.encode() == data
