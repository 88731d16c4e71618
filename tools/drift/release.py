"""What is known of one release, and the way to its packages."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class DriftError(Exception):
    """A source is missing, or no longer has the form that we read. That is never the same as no drift."""


@dataclass(frozen=True)
class Release:
    harness: str
    version: str
    words: dict[str, set[str]]  # by the vocabulary's field
    program: bytes
    models: frozenset[str] = frozenset()  # names that must not fold to <other>


def npm(*arguments: str, folder: Path | None = None) -> Any:
    """The JSON that an npm command prints."""
    if not (program := shutil.which("npm")):
        raise DriftError("npm is not on PATH")
    done = subprocess.run(
        [program, *arguments, "--json"], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise DriftError(f"npm {' '.join(arguments)} failed:\n" + "\n".join(done.stderr.strip().splitlines()[:3]))
    return json.loads(done.stdout)


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.partition("-")[0].split(".")]
