"""Count the files of a scan, and say what was wrong with any of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from scanner.reading.find import Found
from scanner.rows import Entry

Warn = Callable[[str], None]


@dataclass
class Inventory:
    files: Counter[str] = field(default_factory=Counter)
    damage: Counter[str] = field(default_factory=Counter)
    transcripts: dict[str, list[Entry]] = field(default_factory=dict)
    side_files: list[tuple[str, int]] = field(default_factory=list)  # (kind, size)


def take_inventory(found: Found, entries: list[Entry], only: str | None, warn: Warn) -> Inventory:
    inventory = Inventory(Counter(not_transcripts=found.special, twins=found.twins))
    unreadable = list(found.unreadable)
    for entry in entries:
        harness = "claude-code" if entry.side else entry.harness
        if entry.error:
            unreadable.append((entry.path or "", entry.error))
            continue
        if harness and only not in (None, harness):
            inventory.files["other_harness"] += 1
            continue
        if entry.side:
            inventory.files["side"] += 1
            inventory.side_files.append((entry.side, entry.size))
        elif harness:
            inventory.files["read"] += 1
            inventory.files["deleted"] += entry.path is None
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
    for path, why in unreadable:
        warn(f"{path}: {why}")
    return inventory
