"""The sections on what the files hold: record types by version, and the data dictionary."""

from collections.abc import Iterator
from dataclasses import replace

from scanner.grammars import ABSENT, MARKERS, OTHER
from scanner.public.figures import dig, in_order, records_of, span
from scanner.public.model import RARE
from scanner.public.report.blocks import Presence, Section, Table, code
from scanner.public.report.source import Source

DICTIONARY_INTRO = (
    "Every key and enum value that was seen. A share is of the records (lines) of that type, or of the field's "
    "values. The versions are the first and last in which this scan saw it, not those in which it was added or removed."
)


def records(harness: Source) -> Section:
    versions = harness / "versions"
    ordered = [*in_order(versions.value), *sorted(versions.value.keys() & MARKERS)]
    tables = [
        _types(harness),
        replace(versions.counts("Records by version", "Version", "Records", ordered), folded=True),
        replace((harness / "months").counts("Records by month", "Month", "Records"), folded=True),
        harness.figures("Records and copies", "The records of the files read", ["records", "duplicates"]),
    ]
    intro = "A type that is missing from a version was not seen there. That version may still be able to write it."
    return Section("Records and versions", intro, [table for table in tables if table.rows])


def dictionary(name: str, harness: Source) -> Section:
    return Section(f"{name} keys and values", "", [*_keys(harness), *_values(harness), *_capture_keys(harness)])


def _types(harness: Source) -> Table:
    types, by_version = harness / "types", harness / "by_version"
    versions = in_order(harness.value["versions"])
    whole = sum(types.value.values())
    rows, drawn = [], []
    for kind in types.words():
        subtypes = harness / "subtypes" / kind
        entries = [("", types.value[kind], dig(by_version.value, "types", kind))]
        entries += [
            (sub, subtypes.value[sub], dig(by_version.value, "subtypes", kind, sub)) for sub in subtypes.words()
        ]
        for subtype, count, seen in entries:
            label = f"{kind}/{subtype}" if subtype else kind
            rows.append([code(label), harness.number(count), harness.share(count, whole), _range(seen)])
            drawn.append(
                (subtype or kind, bool(subtype), [at for at, version in enumerate(versions) if version in seen])
            )
    return Table(
        "Record types by version",
        f"{types.population} ({harness.total([harness.value['records']])} in all). A subtype is part of its type",
        [source.path for source in (types, harness / "subtypes", by_version / "types", by_version / "subtypes")],
        ["Type", "Records", "Share", "Versions"],
        rows,
        "lrrl",
        chart=Presence(versions, drawn) if versions and drawn else None,
    )


def _keys(harness: Source) -> Iterator[Table]:
    for kind, subtypes in harness.value["keys"].items():
        for subtype in subtypes:
            keys, seen = harness / "keys" / kind / subtype, harness / "by_version" / "keys" / kind / subtype
            whole = records_of(harness.value, kind, subtype)
            has_subtypes = kind in harness.value["subtypes"]
            title = code(f"{kind}/{subtype}" if subtype != ABSENT or has_subtypes else kind)
            known = whole and not (harness.coarse and (RARE in (kind, subtype) or (subtype == ABSENT and has_subtypes)))
            population = f"Records of this type ({harness.total([whole])} in all)" if known else "Records of this type"
            rows = [
                [
                    code(key),
                    keys.number(count),
                    keys.share(count, whole * (known and key not in (RARE, OTHER))),
                    _range(seen.value.get(key, {})),
                ]
                for key, count in keys.value.items()
            ]
            header = ["Key", "Records", "Share", "Versions"]
            yield Table(title, population, [keys.path, seen.path], header, rows, "lrrl", folded=True)


def _values(harness: Source) -> Iterator[Table]:
    values, seen = harness / "values", harness / "by_version" / "values"
    rows = [
        [
            code(field),
            code(word),
            values.number(row[word]),
            values.share(row[word], sum(row.values())),
            _range(dig(seen.value, field, word)),
        ]
        for field, row in values.value.items()
        for word in (values / field).words()
    ]
    if rows:
        header = ["Field", "Value", "Count", "Share", "Versions"]
        yield Table("Enum values", values.population, [values.path, seen.path], header, rows, "llrrl", folded=True)


def _capture_keys(harness: Source) -> Iterator[Table]:
    events = harness / "captures" / "by_event"
    for event, counts in events.value.items():
        keys = events / event / "keys"
        rows = [
            [code(key), keys.number(count), keys.share(count, counts["fired"] * (key != RARE))]
            for key, count in keys.value.items()
        ]
        if rows:
            population = f"Captured payloads of this event ({keys.total([counts['fired']])} in all)"
            header = ["Key", "Payloads", "Share"]
            yield Table(f"{code(event)} hook payload", population, [keys.path], header, rows, "lrr", folded=True)


def _range(versions: dict[str, int]) -> str:
    return span(in_order(versions)) or "not known"
