"""Count what the records are: types, subtypes, keys and enum values, in all and by version."""

import itertools
from collections import Counter, defaultdict

from scanner.correlate.counts import Counts
from scanner.grammars import ABSENT, OTHER
from scanner.public.model import Harness
from scanner.public.tally import Tally, add, tally


def count_records(counts: Counts, harness: Harness) -> None:
    # Thousands of (head, body) pairs share a few hundred shapes, so each shape is gone through once per type.
    versions_of: defaultdict[tuple[str, str, int], Counter[str]] = defaultdict(Counter)
    for head, body, version, count in counts.records.select("head", "body", "version", "n").iter_rows():
        body = body or 0
        kind = counts.shapes[head].type or ABSENT
        subtype = counts.shapes[body].subtype or counts.shapes[head].subtype
        versions_of[kind, subtype, head][version] += count
        versions_of[kind, subtype, body][version] += count
        if OTHER in counts.shapes[head].keys and OTHER in counts.shapes[body].keys:  # one record, so once
            add(harness.by_version.keys, (kind, subtype or ABSENT, OTHER, version), -count)
        add(harness.by_version.types, (kind, version), count)
        if subtype:
            add(harness.by_version.subtypes, (kind, subtype, version), count)

    for (kind, subtype, index), versions in versions_of.items():
        shape, count = counts.shapes[index], versions.total()
        for key in shape.keys:
            _merge(harness.by_version.keys.setdefault(kind, {}).setdefault(subtype or ABSENT, {}), key, versions)
        for field, word in shape.values:
            _merge(harness.by_version.values.setdefault(field, {}), word, versions)
            add(harness.values_by_type, (kind, subtype or ABSENT, field, word), count)
        for pair in itertools.product(counts.hook_keys.intersection(shape.keys), repeat=2):
            add(harness.hooks.shared_lines, pair, count)

    harness.types = _over_versions(harness.by_version.types, 1)
    harness.subtypes = _over_versions(harness.by_version.subtypes, 2)
    harness.keys = _over_versions(harness.by_version.keys, 3)
    harness.values = _over_versions(harness.by_version.values, 2)
    harness.versions = tally(counts.records, "version")
    harness.months = tally(counts.months, "month")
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
