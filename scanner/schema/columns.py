"""The types of columns. A parser and a data frame see real nulls; only a packed cell spells null as a number."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Raw

Cell = Literal["position", "count", "offset", "id", "short-id", "time", "flag", "fact"]

# A type of cell -> its code in the modules `struct` and `array`, and the value that stands for null.
CELLS: dict[Cell, tuple[Literal["B", "I", "Q", "d"], int]] = {
    "position": ("I", 2**32 - 1),
    "count": ("I", 2**32 - 1),
    "offset": ("Q", 2**64 - 1),
    "id": ("Q", 0),
    "short-id": ("I", 0),
    "time": ("d", 0),  # seconds since 1970
    "flag": ("B", 0),
    "fact": ("I", 0),
}
MAX_COUNT = 2**32 - 2
UNREADABLE_TIME = 1

NOTHING = Raw(b"null")


class Private:
    """Marks a column that only private views and the store need. A plain scan leaves it out."""


Position = Annotated[int, "position"]  # of a record among those of its section
Count = Annotated[int | None, "count"]
Offset = Annotated[int | None, "offset"]
Flag = Annotated[bool, "flag"]
FactNumber = Annotated[int | None, "fact"]
Time = Annotated[datetime | None, "time"]

# An id or a name. Only its hash is packed, so that equal ones can be joined; the name itself is read back by pointer.
Id = Annotated[str | None, "id"]
ShortId = Annotated[str | None, "short-id"]  # compared with its neighbours only

# What a view shows. It exists only when a record is read back by its pointer.
Text = Annotated[str | Raw | None, None]
