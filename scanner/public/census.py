"""Count what the records are: types, subtypes, keys and enum values, in all and by version."""

import itertools
from collections import Counter, defaultdict

from scanner.correlate.folded import Folded
from scanner.grammars import ABSENT, OTHER
from scanner.public.model import Harness
from scanner.public.tally import Tally, add, tally

# The top-level keys that mark a record as a hook's, or that stand beside those that do.
HOOK_KEYS = frozenset(
    {
        *("hookCount", "hookInfos", "hookErrors", "hookAdditionalContext", "failedHookErrorIndexes"),
        *("hasOutput", "preventedContinuation", "preventContinuation", "stopReason", "toolUseID", "level"),
        *("hookText", "hookFeedback", "promptHookNotice", "toolDenialKind", "permissionDecision"),
    }
)


def count_records(folded: Folded, harness: Harness) -> None:
    # Thousands of (head, body) pairs share a few hundred shapes, so each shape is unfolded once per type.
    versions_of: defaultdict[tuple[str, str, int], Counter[str]] = defaultdict(Counter)
    for head, body, version, count in folded.records.select("head", "body", "version", "n").iter_rows():
        kind = folded.shapes[head].type or ABSENT
        subtype = folded.shapes[body].subtype or folded.shapes[head].subtype
        versions_of[kind, subtype, head][version] += count
        versions_of[kind, subtype, body][version] += count
        if OTHER in folded.shapes[head].keys and OTHER in folded.shapes[body].keys:  # one record, so once
            add(harness.by_version.keys, (kind, subtype or ABSENT, OTHER, version), -count)
        add(harness.by_version.types, (kind, version), count)
        if subtype:
            add(harness.by_version.subtypes, (kind, subtype, version), count)

    for (kind, subtype, index), versions in versions_of.items():
        shape, count = folded.shapes[index], versions.total()
        for key in shape.keys:
            _merge(harness.by_version.keys.setdefault(kind, {}).setdefault(subtype or ABSENT, {}), key, versions)
        for field, word in shape.values:
            _merge(harness.by_version.values.setdefault(field, {}), word, versions)
            add(harness.values_by_type, (kind, subtype or ABSENT, field, word), count)
        for pair in itertools.product(HOOK_KEYS.intersection(shape.keys), repeat=2):
            add(harness.hooks.shared_lines, pair, count)

    harness.types = _over_versions(harness.by_version.types, 1)
    harness.subtypes = _over_versions(harness.by_version.subtypes, 2)
    harness.keys = _over_versions(harness.by_version.keys, 3)
    harness.values = _over_versions(harness.by_version.values, 2)
    harness.versions = tally(folded.records, "version")
    harness.months = tally(folded.months, "month")
    harness.records = sum(harness.types.values())


def _merge(table: Tally, key: str, versions: Counter[str]) -> None:
    known = table.get(key)
    if known is None:
        table[key] = dict(versions)
        return
    for version, count in versions.items():
        known[version] = known.get(version, 0) + count


def _over_versions(table: Tally, depth: int) -> Tally:
    return {key: _over_versions(inner, depth - 1) if depth > 1 else sum(inner.values()) for key, inner in table.items()}
