"""Finds the CLI to probe: a given path, a version from the maker's npm package, or the one on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from probes.errors import ProbeError
from probes.harnesses import Harness


def locate(harness: Harness, path: Path | None, version: str | None, say: Callable[[str], None]) -> Path:
    if path is not None and version is not None:
        raise ProbeError("Pass --cli or --cli-version, not both.")
    if version is not None:
        return _install(harness, version, say)
    if found := shutil.which(path.absolute() if path and path.exists() else path or harness.executable):
        return Path(found).absolute()
    if path is not None:
        raise ProbeError(f"--cli {path} is not an executable file.")
    raise ProbeError(f"`{harness.executable}` is not on PATH. Pass --cli PATH, or --cli-version X to get it from npm.")


def _install(harness: Harness, version: str, say: Callable[[str], None]) -> Path:
    if not re.fullmatch(r"\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?", version):
        raise ProbeError(f"--cli-version needs an exact version such as 1.2.3, not '{version}'.")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "sessionscan" / "cli"
    folder = cache / f"{harness.name}-{version}"
    if cli := _executable(harness, folder):
        return cli
    if not (npm := shutil.which("npm")):
        raise ProbeError("--cli-version needs npm, which is not on PATH. Install Node.js, or pass --cli PATH.")
    package = f"{harness.package}@{version}"
    say(f"Installing {package} into {folder}")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache, prefix=".partial-") as scratch:
        staging = Path(scratch) / "cli"
        staging.mkdir()
        flags = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund", "--no-package-lock"]
        done = subprocess.run(
            [npm, "install", "--prefix", str(staging), *flags, package],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise ProbeError(f"npm could not install {package}:\n" + "\n".join(done.stderr.strip().splitlines()[:6]))
        if not _executable(harness, folder):  # or another process was quicker
            shutil.rmtree(folder, ignore_errors=True)
            staging.rename(folder)
    if cli := _executable(harness, folder):
        return cli
    raise ProbeError(f"{package} has no `{harness.executable}` for this system.")


def _executable(harness: Harness, folder: Path) -> Path | None:
    """The native binary of the platform's package, which needs no install script and no Node; else npm's launcher."""
    modules, name = folder / "node_modules", harness.executable
    candidates = [
        *sorted(modules.glob(f"{harness.package}-*/{name}")),
        *sorted(modules.glob(f"{harness.package}-*/vendor/*/bin/{name}")),
        modules / ".bin" / name,
    ]
    return next((path for path in candidates if path.is_file() and os.access(path, os.X_OK)), None)
