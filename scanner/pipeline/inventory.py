"""Count the files of a scan, and say what was wrong with any of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from scanner.harnesses.registry import owner_of
from scanner.reading.find import Found
from scanner.schema.parts import Change, Entry

Warn = Callable[[str], None]


@dataclass
class Inventory:
    files: Counter[str] = field(default_factory=Counter)
    damage: Counter[str] = field(default_factory=Counter)
    transcripts: dict[str, list[Entry]] = field(default_factory=dict)
    changes: list[tuple[str | None, Change]] = field(default_factory=list)  # (path, what a store saw)
    side_paths: list[str] = field(default_factory=list)  # of the side files that still exist
    first_seen: int = 0  # transcripts of which no store had an earlier state
    side_files: list[tuple[str, str, int]] = field(default_factory=list)  # (harness, kind, size)


def take_inventory(found: Found, entries: list[Entry], only: str | None, warn: Warn) -> Inventory:
    inventory = Inventory(Counter(not_transcripts=found.special, twins=found.twins))
    unreadable = list(found.unreadable)
    for entry in entries:
        held = [owner_of(entry.side)] if entry.side else list(dict.fromkeys(name for name, _ in entry.streams))
        harnesses = [harness for harness in held if only in (None, harness)]
        inventory.changes += [(entry.path, change) for change in entry.changes]
        if entry.error:
            unreadable.append((entry.path or "", entry.error))
            continue
        if held and not harnesses:
            inventory.files["other_harness"] += 1
            continue
        if entry.side:
            inventory.files["side"] += 1
            inventory.side_files.append((held[0], entry.side, entry.size))
            inventory.side_paths += [entry.path] if entry.path else []
        elif harnesses:
            inventory.files["read"] += 1
            inventory.files["deleted"] += entry.path is None
            inventory.first_seen += not entry.seen_before
            for harness in harnesses:
                inventory.transcripts.setdefault(harness, []).append(entry)
        else:
            inventory.files["not_transcripts"] += 1
        lines = 0
        for part in entry.parts:
            if part.damage:
                inventory.damage.update(part.damage)
            for line, message in part.warnings if entry.path else ():
                warn(f"{entry.path}:{lines + line}: {message}")
            lines += part.lines
    inventory.files["unreadable"] = len(unreadable)
    inventory.damage.update("over_limit" for _ in found.over_limit)
    for path, why in (*unreadable, *found.over_limit):
        warn(f"{path}: {why}")
    return inventory
