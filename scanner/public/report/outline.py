"""Compose the report of a scan. The same scan always gives the same report."""

from scanner.grammars import ABSENT, MCP, NULL, OTHER
from scanner.public import nodes
from scanner.public.figures import complete
from scanner.public.gate import Document
from scanner.public.report import activity, findings, formats
from scanner.public.report.blocks import Report, Section
from scanner.public.report.source import Source
from scanner.public.summary import NAMES


def compose(document: Document, *, dictionary: bool = True) -> Report:
    """The document has passed the gate."""
    filled = complete(document)
    scan = Source(filled, nodes.root(), filled["options"]["coarse"])
    harnesses = {NAMES[name]: scan / "harnesses" / name for name in filled["harnesses"]}
    parts = (activity.hooks, activity.denials, formats.records, activity.work)
    sections = [Section(name, sections=[part(harness) for part in parts]) for name, harness in harnesses.items()]
    sections.append(_input(scan / "input"))
    entries = [formats.dictionary(name, harness) for name, harness in harnesses.items()] if dictionary else []
    if entries := [entry for entry in entries if entry.tables]:
        sections.append(Section("Data dictionary", formats.DICTIONARY_INTRO, sections=entries))
    found = [findings.of_harness(name, harness) for name, harness in harnesses.items()]
    return Report(findings.caveats(scan), [*found, findings.of_input(scan / "input")], sections, _closing(filled))


def _input(found: Source) -> Section:
    tables = [
        (found / "files").figures("Files", "Everything under the scanned paths"),
        (found / "damage").figures("Damage", "The lines of the files read"),
    ]
    if "captures" in found.value:
        tables.append((found / "captures").figures("Captures", "Everything under --captures"))
    return Section("Input", tables=tables)


def _closing(scan: Document) -> str:
    used = scan["vocabulary"]
    extra = f" (extra words: {used['extra_words']:,})" if used["extra_words"] else ""
    return (
        f"Made by sessionscan from a `{scan['format']}` scan with vocabulary revision {used['revision']}{extra}. "
        f"{OTHER} is any word outside that vocabulary, {MCP} any MCP tool, {ABSENT} a missing field and {NULL} a null."
    )
