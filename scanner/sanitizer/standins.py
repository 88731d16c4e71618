"""What stands in for a private value: a placeholder, a fresh id or a shifted time."""

import hashlib
import secrets
import uuid
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from scanner.grammars import EARLIEST, LATEST
from scanner.harnesses.folders import UUID

TEXT = "<text>"
UNDATED = "2023-01-01T00:00:00.000Z"  # in the name of a file whose records have no time

# A scan trusts only an id of this length to be unique, so a short id has to stay short.
_LONG_ID = 16
_DAY = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def random_shift(first_month: str | None) -> int:
    """Milliseconds that move the start of this month to a random moment of 2023, when neither harness existed."""
    start = datetime.fromisoformat(f"{first_month}-01T00:00Z") if first_month else datetime.now(UTC)
    return EARLIEST + 31 * _DAY + secrets.randbelow(300 * _DAY) - _milliseconds(start)


class StandIns:
    """Equal values get equal stand-ins. The key, the shift and the labels live only as long as this object."""

    def __init__(self, id_prefixes: tuple[str, ...], shift: int, id_wrappers: tuple[str, ...] = ()) -> None:
        self.issued: set[str | int] = set()  # the ids and times given out, which look like real ones
        self._keyed = hashlib.blake2b(key=secrets.token_bytes(32), digest_size=16)
        self._id_prefixes = id_prefixes
        self._id_wrappers = id_wrappers
        self._shift = shift
        self._numbers: defaultdict[str, dict[bytes, int]] = defaultdict(dict)

    def number(self, kind: str, value: str) -> int:
        """The values of a kind are numbered as they come."""
        numbers = self._numbers[kind]
        return numbers.setdefault(self._digest(value), len(numbers) + 1)

    def label(self, kind: str, value: str) -> str:
        return f"<{kind}-{self.number(kind, value)}>"

    def id(self, value: str) -> str:
        wrapper = next(filter(value.startswith, self._id_wrappers), "")
        fresh = wrapper + self._plain_id(value.removeprefix(wrapper))
        self.issued.add(fresh)
        return fresh

    def _plain_id(self, value: str) -> str:
        if UUID.fullmatch(value):
            return self.uuid(value)
        digits = self._digest(value).hex()
        if len(value) < _LONG_ID:
            return digits[:12]
        return next(filter(value.startswith, self._id_prefixes), "") + digits[:24]

    def uuid(self, value: str) -> str:
        fresh = str(uuid.UUID(bytes=self._digest(value), version=4))
        self.issued.add(fresh)
        return fresh

    def time(self, value: str) -> str:
        """Always in UTC, since a zone tells where somebody lives."""
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return TEXT
        moved = self._moved(_milliseconds(moment if moment.tzinfo else moment.replace(tzinfo=UTC)))
        if moved is None:
            return TEXT
        fresh = (_EPOCH + timedelta(milliseconds=moved)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.issued.add(fresh)
        return fresh

    def epoch(self, value: float, unit: int) -> int:
        """A time that is given as a count of `unit` milliseconds since 1970."""
        moved = self._moved(value * unit)
        fresh = 0 if moved is None else moved // unit
        self.issued.add(fresh)
        return fresh

    def _moved(self, milliseconds: float) -> int | None:
        if not EARLIEST <= milliseconds < LATEST:
            return None
        return min(max(int(milliseconds) + self._shift, EARLIEST), LATEST - 1)

    def _digest(self, value: str) -> bytes:
        state = self._keyed.copy()
        state.update(value.encode(errors="surrogatepass"))
        return state.digest()


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000 + 0.5)
