import os
import shutil
import tempfile
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """Replaces the file in one step, so that it is whole or as it was. An existing file keeps its mode and owner."""
    path = path.resolve()  # settings are often a link into a dotfiles repository
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder) / path.name
        partial.write_bytes(data)
        if path.exists():
            shutil.copymode(path, partial)
            if os.geteuid() == 0:
                os.chown(partial, path.stat().st_uid, path.stat().st_gid)
        partial.replace(path)
