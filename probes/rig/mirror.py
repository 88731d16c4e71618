"""A temp folder that stands for / in a trial, so that a file tool can be aimed at any path and touch no real file.

The CLI is given `MIRROR/etc/hosts`; hooks and the user are shown `/etc/hosts`.
"""

import os
import posixpath
from pathlib import Path

from probes.evidence import Evidence


def inside(evidence: Evidence, real: str) -> Path:
    return evidence.mirror / posixpath.normpath("/" + real).lstrip("/")


def lay_out(evidence: Evidence, stand_ins: dict[str, str]) -> None:
    """Empties the mirror, but for the folder that the CLI works in, and writes the files. `name/` is a folder."""
    project = evidence.project.resolve()
    for parent, folders, files in os.walk(evidence.mirror, topdown=False):
        for path in (Path(parent, name) for name in (*files, *folders)):
            if path.is_symlink() or not path.is_dir():
                path.unlink()
            elif not project.is_relative_to(path):
                path.rmdir()
    for real, text in stand_ins.items():
        path = inside(evidence, real)
        (path if real.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not path.is_dir():
            path.write_text(text, encoding="utf-8")
    for script in project.glob("scan-probe-*"):
        script.chmod(0o755)
