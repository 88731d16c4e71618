"""What differs between two matrices."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from probes.matrix.model import CELLS, Matrix, Row

_WORDS = {True: "yes", False: "no", None: "unobservable"}


class Change(msgspec.Struct, frozen=True):
    subject: str
    what: str


def compare(old: Matrix, new: Matrix) -> list[Change]:
    """Versions and isolation are not compared: they are what is expected to differ."""
    changes = compare_rows(old, new)
    changes += _name_changes("payload keys", old.payload_keys, new.payload_keys)
    for change in ("added", "removed"):
        names = ({case: getattr(v, change) for case, v in matrix.variables.items()} for matrix in (old, new))
        changes += _name_changes(f"variables {change}", *names)
    return changes


def compare_rows(old: Matrix, new: Matrix) -> list[Change]:
    before, after = ({row.key: row for row in matrix.rows} for matrix in (old, new))
    return [
        Change(_subject(after.get(key) or before[key]), what)
        for key in after | before
        if (what := _row_change(before.get(key), after.get(key)))
    ]


def _subject(row: Row) -> str:
    return f"{row.event} {row.reply}" + (f", {row.label}" if row.label else "") + f" ({row.scenario})"


def _row_change(old: Row | None, new: Row | None) -> str:
    if old is None or new is None:
        return "only in the second" if old is None else "only in the first"
    if bool(old.error) != bool(new.error):
        return f"could not run in the {'first' if old.error else 'second'}: {old.error or new.error}"
    cells = ("fired",) if old.fired != new.fired else CELLS  # the other cells follow from that one
    parts = [
        f"{cell}: {_WORDS[getattr(old, cell)]} -> {_WORDS[getattr(new, cell)]}"
        for cell in cells
        if getattr(old, cell) != getattr(new, cell)
    ]
    if old.on_disk and new.on_disk and old.disk_outcomes != new.disk_outcomes:
        first, second = (", ".join(row.disk_outcomes) or "none" for row in (old, new))
        parts.append(f"disk_outcomes: {first} -> {second}")
    return "; ".join(parts)


def _name_changes(what: str, old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]]) -> Iterator[Change]:
    for subject in (name for name in new if name in old):  # an event that only one side saw is told by its rows
        gained, lost = set(new[subject]) - set(old[subject]), set(old[subject]) - set(new[subject])
        if gained or lost:
            names = [*(f"+{name}" for name in sorted(gained)), *(f"-{name}" for name in sorted(lost))]
            yield Change(f"{subject} {what}", " ".join(names))
