"""Check that the bytes which a store has read still stand, and find where a file's whole lines end."""

from xxhash import xxh3_64

from scanner.reading.find import File
from scanner.reading.streams import open_source
from scanner.store.database import Extent, Stored

_BLOCK = 1 << 20


def measure(file: File, stored: Stored | None) -> tuple[Extent | None, bool]:
    """The file's extent, if it may hold a record on each line, and whether it has only been appended to.

    This comes before the reading, so a file that changes in between fails the next check and is read again.
    """
    old = stored.extent if stored and stored.size <= file.size else None
    digest, position, settled, stands = xxh3_64(), 0, 0, False
    try:
        with open_source(file.path) as source:
            if not source.seekable or not source.stream.peek(1)[:4096].lstrip(b"\0 \t\r\n").startswith(b"{"):
                return None, False
            source.stream.seek(0)
            for end in (stored.size if stored and old else 0, file.size):
                while position < end and (block := source.stream.read(min(_BLOCK, end - position))):
                    digest.update(block)
                    if (last := block.rfind(b"\n")) >= 0:
                        settled = position + last + 1
                    position += len(block)
                stands = stands or (old is not None and digest.intdigest() == old.digest)
    except OSError:
        return None, False  # the reading reports it
    return Extent(digest.intdigest(), settled), stands
