"""The sections on what the files hold: record types by version, and the data dictionary."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from scanner.grammars import ABSENT, OTHER
from scanner.public.figures import dig, in_order, records_of, release, releases
from scanner.public.model import RARE
from scanner.public.report import plain, tables
from scanner.public.report.blocks import Presence, ReportTable, Section, code
from scanner.public.report.source import Source
from scanner.public.report.tables import Axis, Figure

_DICTIONARY_INTRO = (
    "For those who parse these logs: every key that was seen, and the values of the fields that take only a few. The "
    "versions are the first and the last in which this scan saw it, not those in which it was added or removed. "
    f"{OTHER} is {plain.MARKERS[OTHER]}, and {ABSENT} a field that is missing."
)


def records(harness: Source) -> Iterator[Section]:
    side_files = harness / "side_files"
    copies = [Figure("Records counted", "records"), Figure("Copies left out", "duplicates")]
    about = "A resumed or forked session, or a subagent, can repeat earlier records in its own log."
    sizes = plain.ranges(side_files.transposed().value)
    lookup = [
        tables.figures("Records and copies", about, {"Count": harness}, copies),
        tables.by_version(harness / "versions", "Records by version", "", "Records"),
        tables.shares(harness / "months", "Records by month", "Months are in UTC.", Axis("Month"), "Records"),
        tables.crossed(side_files, "Files beside the logs", "By size in KiB.", Axis("Kind", plain.SIDE_FILES), sizes),
    ]
    intro = (
        "A record is one line of a log. A type that is missing from a version was not seen there, though that version "
        "may be able to write it."
    )
    yield Section("Records and versions", intro, [_types(harness), *(replace(t, rank="lookup") for t in lookup)])


def dictionary(harnesses: Mapping[str, Source]) -> Section:
    entries = [
        Section(f"{name} keys and values", "", [*_keys(harness), *_values(harness), *_capture_keys(harness)])
        for name, harness in harnesses.items()
    ]
    return Section("Data dictionary", _DICTIONARY_INTRO, sections=[entry for entry in entries if entry.tables])


def _paths(*sources: Source) -> str:
    return ", ".join(code(source.path) for source in sources)


def _types(harness: Source) -> ReportTable:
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
    return ReportTable(
        "Record types by version",
        f"{harness.amount('record', 'records').capitalize()}. A subtype is part of the type above it.",
        _paths(types, harness / "subtypes", by_version / "types", by_version / "subtypes"),
        ["Type", "Records", "Share", "Versions"],
        rows,
        "lrrl",
        chart=Presence(list(map(release, versions)), drawn) if versions and drawn else None,
    )


def _keys(harness: Source) -> Iterator[ReportTable]:
    for kind, subtypes in harness.value["keys"].items():
        for subtype in subtypes:
            keys, seen = harness / "keys" / kind / subtype, harness / "by_version" / "keys" / kind / subtype
            whole = records_of(harness.value, kind, subtype)
            has_subtypes = kind in harness.value["subtypes"]
            title = code(f"{kind}/{subtype}" if subtype != ABSENT or has_subtypes else kind)
            known = whole and not (harness.coarse and (RARE in (kind, subtype) or (subtype == ABSENT and has_subtypes)))
            about = f"Records of this type: {harness.total([whole])}." if known else ""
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
            yield ReportTable(title, about, _paths(keys, seen), header, rows, "lrrl", rank="lookup")


def _values(harness: Source) -> Iterator[ReportTable]:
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
        about = "Records that hold each value; for `content_block`, blocks. A share is of the field's values."
        yield ReportTable("Values of fields", about, _paths(values, seen), header, rows, "llrrl", rank="lookup")


def _capture_keys(harness: Source) -> Iterator[ReportTable]:
    events = harness / "captures" / "by_event"
    for event, counts in events.value.items():
        keys = events / event / "keys"
        rows = [
            [code(key), keys.number(count), keys.share(count, counts["fired"] * (key != RARE))]
            for key, count in keys.value.items()
        ]
        if rows:
            about = f"What hooks were given at this event. Recorded firings: {keys.total([counts['fired']])}."
            header = ["Key", "Firings", "Share"]
            yield ReportTable(f"{code(event)} hook payload", about, _paths(keys), header, rows, "lrr", rank="lookup")


def _range(versions: dict[str, int]) -> str:
    return releases(versions) or "not known"
