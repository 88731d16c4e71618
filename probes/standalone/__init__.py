"""Scripts that a CLI starts. Each needs only the standard library, and imports nothing from this project."""

import shlex
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def command(script: Path, *args: str | Path) -> str:
    """A shell command that runs the script, untouched by the environment and by installed packages."""
    return shlex.join([str(Path(sys.executable).resolve()), "-IS", str(script), *map(str, args)])
