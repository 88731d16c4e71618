"""Say in a few lines what a scan found."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from scanner.grammars import MARKERS, OTHER
from scanner.harnesses.registry import REGISTRY
from scanner.public.gate import Document
from scanner.schema.facts import BROKEN

NAMES = {name: harness.title for name, harness in REGISTRY.items()}


class Finding(NamedTuple):
    text: str
    command: str = ""  # the view that says more
    urgent: bool = False


def attention(document: Document) -> list[Finding]:
    """What needs attention, most urgent first."""
    harnesses = list(document["harnesses"].values())
    findings = []
    if failed_open := sum(harness["hooks"]["failed_open"] or 0 for harness in harnesses):
        text = f"Guards failed open: {counted(failed_open, 'call')} ran past a failed hook"
        findings.append(Finding(text, "scan hooks", True))

    broken = _added(
        {event: sum(outcomes.get(outcome, 0) for outcome in BROKEN)}
        for harness in harnesses
        for event, outcomes in harness["hooks"]["by_event"].items()
    )
    if broken:
        findings.append(Finding(f"Hooks failed or were cut off: {_listed(broken, 3)}", "scan hooks", True))

    if causes := _added(harness["denials"]["by_cause"] for harness in harnesses):
        findings.append(Finding(f"{counted(causes.total(), 'denial')}: {_listed(causes, 7)}", "scan denials"))

    found = document["input"]
    damage = _added([{kind.replace("_", " "): count for kind, count in found["damage"].items()}])
    faults = [f"Damaged lines: {_listed(damage, 4)}"] if damage else []
    faults += [f"Unreadable files: {count:,}" for count in [found["files"]["unreadable"]] if count]
    faults += [f"Captures not joined: {count:,}" for count in [found.get("captures", {}).get("not_joined")] if count]
    if faults:
        findings.append(Finding(". ".join(faults), urgent=bool(damage["lost"] or damage["over limit"])))

    if unknown := _added(map(_unknown, harnesses)):
        findings.append(Finding(f"Unknown words, counted as {OTHER}: {_listed(unknown, 3)}", "scan unknown"))
    return findings


def overview(document: Document) -> list[list[str]]:
    """A table: the first row names the harnesses, and the first column the figures."""
    columns = [_figures(harness) for harness in document["harnesses"].values()]
    labels = list(columns[0]) if columns else []
    rows = [[label, *(column[label] for column in columns)] for label in labels]
    return [["", *(NAMES[name] for name in document["harnesses"])], *rows]


def coverage(document: Document) -> str:
    files = document["input"]["files"]
    text = f"Read {counted(files['read'], 'transcript')}"
    if document["options"]["coarse"]:
        return "This scan is coarse: counts are rounded, and 5 stands for 1 to 9."
    if files["deleted"]:
        return f"{text}, {files['deleted']:,} of them since deleted and kept by the store."
    return " ".join([f"{text}.", *filter(None, (REGISTRY[name].retention for name in document["harnesses"]))])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _figures(harness: Mapping[str, Any]) -> dict[str, str]:
    hooks, sessions = harness["hooks"], harness["sessions"]
    firings = sum(sum(outcomes.values()) for outcomes in hooks["by_event"].values())
    failed_open = "not recorded" if hooks["failed_open"] is None else f"{hooks['failed_open']:,}"
    return {
        "Months": _span(harness["months"], "-"),
        "Versions": _span(harness["versions"], "."),
        "Sessions (subagents)": f"{sessions['total']:,} ({sessions['subagents']:,})",
        "Records (copies dropped)": f"{harness['records']:,} ({harness['duplicates']:,})",
        "Tool calls (denied)": f"{harness['tools']['calls']:,} ({harness['denials']['total']:,})",
        "Hook firings with a trace": f"{firings:,}",
        "Stop blocks": f"{hooks['by_event'].get('Stop', {}).get('blocked', 0):,}",
        "Calls past a failed guard": failed_open,
        "Calls that cannot be audited": f"{hooks['unauditable_calls']:,}",
    }


def _span(words: Iterable[str], separator: str) -> str:
    ordered = sorted(set(words) - MARKERS, key=lambda word: tuple(map(int, word.split(separator))))
    return " to ".join(dict.fromkeys(ordered[:1] + ordered[-1:])) or "-"


def _unknown(harness: Mapping[str, Any]) -> dict[str, int]:
    return {
        "types": harness["types"].get(OTHER, 0),
        "subtypes": sum(subtypes.get(OTHER, 0) for subtypes in harness["subtypes"].values()),
        "keys": sum(keys.get(OTHER, 0) for subtypes in harness["keys"].values() for keys in subtypes.values()),
        "values": sum(values.get(OTHER, 0) for values in harness["values"].values()),
        "tools": harness["tools"]["by_tool"].get(OTHER, {}).get("calls", 0),
    }


def _added(tables: Iterable[Mapping[str, int]]) -> Counter[str]:
    return sum(map(Counter, tables), Counter())


def _listed(counts: Counter[str], most: int) -> str:
    shown = ", ".join(f"{name} {count:,}" for name, count in counts.most_common(most))
    return shown + (", ..." if len(counts) > most else "")
