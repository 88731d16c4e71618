"""Choose what a report shows: the findings that open it, the sections asked for, and what fits a brief one."""

import itertools
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from scanner.public.report import markdown
from scanner.public.report.blocks import Finding, Report, ReportTable, Section, spans
from scanner.public.report.plain import MARKERS
from scanner.public.summary import counted

OPENING = 5  # findings
_ECHO = 25  # what a finding loses in weight if another harness has one like it, so that the opening says five things


class Part(NamedTuple):
    name: str  # by which it is asked for
    harness: str  # the title that it stands under, if any
    section: Section


def arrange(
    frame: Report, parts: Sequence[Part], found: Sequence[tuple[str, Finding]], wanted: Set[str], brief: bool
) -> Report:
    """Each finding is said once: at the top if it is among the heaviest, and else above its numbers."""
    ranked = _ranked(found)
    opening = ranked[:OPENING] if "findings" in wanted else []
    rest = [entry for entry in ranked[len(opening) :] if entry[1].urgent or not brief]
    chosen = [Part("findings", "", _opening(opening, ranked))] if "findings" in wanted else []
    for name, harness, section in parts:
        if name not in wanted:
            continue
        own = [entry for entry in rest if (entry[0], entry[1].section) == (harness, name)]
        rest = [entry for entry in rest if entry not in own]
        shown = [_explained(table) for table in section.tables if table.rows and (table.rank == "main" or not brief)]
        inner = () if brief else section.sections
        if shown or own or inner or (section.intro and not brief and name != "dictionary"):
            section = replace(section, tables=shown, sections=inner, findings=[finding for _, finding in own])
            chosen.append(Part(name, harness, section))
    return _fitted(frame, chosen) if brief else _assembled(frame, chosen)


def _ranked(found: Sequence[tuple[str, Finding]]) -> list[tuple[str, Finding]]:
    heaviest = sorted(found, key=lambda entry: -entry[1].weight)
    kinds = [int(finding.weight) for _, finding in heaviest]
    echoes = [kinds.index(kind) < at and not heaviest[at][1].urgent for at, kind in enumerate(kinds)]
    return [heaviest[at] for at in sorted(range(len(found)), key=lambda at: _ECHO * echoes[at] - kinds[at])]


def _opening(opening: Sequence[tuple[str, Finding]], ranked: Sequence[tuple[str, Finding]]) -> Section:
    more = sum(finding.urgent for _, finding in ranked[len(opening) :])
    intro = f"These come first. The sections have {counted(more, 'more finding')} to attend to." if more else ""
    return Section("Findings", intro if opening else "There is nothing to report.", findings=[f for _, f in opening])


def _explained(table: ReportTable) -> ReportTable:
    """With the meaning of each marker that it shows."""
    shown = {
        piece
        for row in (table.header, *table.rows)
        for cell in row
        if "<" in cell
        for piece, kind in spans(cell)
        if kind == "code"
    }
    meanings = [f"{marker}: {meaning}." for marker, meaning in MARKERS.items() if marker in shown]
    return replace(table, note=" ".join(filter(None, [table.note, *meanings])))


def _assembled(frame: Report, parts: Sequence[Part]) -> Report:
    def sections() -> Iterator[Section]:
        for harness, group in itertools.groupby(parts, lambda part: part.harness):
            inner = [part.section for part in group]
            yield from [Section(harness, sections=inner)] if harness else inner

    return replace(frame, sections=list(sections()))


def _fitted(frame: Report, parts: list[Part]) -> Report:
    """Tables grow with the number of scans, so the last go until the rest fits an issue."""
    report, cut = _assembled(frame, parts), 0
    while markdown.length(markdown.render(report)) > markdown.ISSUE_LIMIT and any(p.section.tables for p in parts):
        last = max(at for at, part in enumerate(parts) if part.section.tables)
        section = parts[last].section
        parts[last] = parts[last]._replace(section=replace(section, tables=section.tables[:-1]))
        cut += 1
        caveat = f"To fit a GitHub issue, this report leaves out {counted(cut, 'table')} that a brief one usually has."
        report = _assembled(replace(frame, caveats=[*frame.caveats, caveat]), parts)
    return report
