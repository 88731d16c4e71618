"""Read the draft back, and refuse it unless every name and every byte is accounted for."""

import json
import re
from collections.abc import Callable, Mapping, Set
from pathlib import Path, PurePosixPath

import msgspec

from scanner.sanitize.admitted import Admitted, compact
from scanner.sanitize.allowlist import Allowlists, Place
from scanner.sanitize.errors import CheckError
from scanner.sanitize.sidecar import Sidecar
from scanner.version import __version__

_FIXED_NAME = re.compile(
    r"transcripts|captures|projects|sessions|archived_sessions|subagents|tool-results|model-calls"
    r"|(?:project|folder|set)-[0-9]{1,9}"
    r"|sanitized\.json|mixed\.jsonl|calls\.jsonl\.record|auto-mode-classifier-error\.txt"
)
_NAME_WITH_ID = re.compile(
    r"(?:agent-|rollout-(?P<time>[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}-[0-9]{2}-[0-9]{2})-)?"
    r"(?P<id>[0-9a-z_-]+)(?:\.jsonl|\.meta\.json|\.txt)?"
)
_SIDE_FILES = (b"{}\n", b"<text>\n")


def audit(
    draft: Path,
    allowlists: Allowlists,
    issued: Set[str | int],
    harness_of: Mapping[PurePosixPath, str],
    advance: Callable[[int], None],
) -> None:
    """`advance` is told the size of each file that has passed."""
    paths = {PurePosixPath(path.relative_to(draft).as_posix()): path for path in sorted(draft.rglob("*"))}
    _check_names(paths, allowlists.captures.events, issued)
    files = {str(name) for name in harness_of}
    judges = {
        harness: (Admitted(allowlist, issued, files), allowlist.root)
        for harness, allowlist in allowlists.harnesses.items()
    }
    payload = allowlists.captures.root
    captures = Admitted(allowlists.captures, issued, files), Place({**payload.keys, "payload": payload})
    for name, path in paths.items():
        if path.is_dir():
            continue
        if name in harness_of:
            _check_lines(name, path, *judges[harness_of[name]])
        elif name.parts[0] == "captures":
            _check_lines(name, path, *captures)
        elif (data := path.read_bytes()) not in _SIDE_FILES and not _is_sidecar(data):
            raise CheckError(f"{name} holds something that is not admitted")
        advance(path.stat().st_size)


def _check_names(paths: Mapping[PurePosixPath, Path], events: Set[str], issued: Set[str | int]) -> None:
    # A rollout is named after a second that was issued, or after the first of 2023 if it has no time.
    seconds = {time[:19].replace(":", "-") for time in issued if isinstance(time, str) and time.endswith("Z")}
    seconds.add("2023-01-01T00-00-00")
    days = {tuple(second[:10].split("-")) for second in seconds}
    dated = {("transcripts", "sessions", *day[:depth]) for day in days for depth in (1, 2, 3)}
    for name, path in paths.items():
        named = _NAME_WITH_ID.fullmatch(name.name)
        admitted = (
            _FIXED_NAME.fullmatch(name.name)
            or name.parts in dated
            or (named and named["id"] in issued and (not named["time"] or named["time"] in seconds))
            or (name.parts[0] == "captures" and name.suffix == ".jsonl" and name.stem in events)
        )
        if not admitted or path.is_symlink():
            raise CheckError("the name of a file or folder is not admitted")


def _check_lines(name: PurePosixPath, path: Path, admitted: Admitted, root: Place) -> None:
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
            if (fault := admitted.fault(record, root)) is not None:
                raise CheckError(f"{name}:{number} holds something that is not admitted at {fault}")


def _is_sidecar(data: bytes) -> bool:
    try:
        sidecar = msgspec.json.decode(data, type=Sidecar)
    except ValueError:
        return False
    return sidecar.sessionscan == __version__ and sidecar.encode() == data
