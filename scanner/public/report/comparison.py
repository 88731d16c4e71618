"""The sections of a report on several scans: the tables have a column for each, and the charts a bar."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from scanner.public.report import denials, hooks, plain, tables, work
from scanner.public.report.blocks import ReportTable, Section
from scanner.public.report.overview import FAILED
from scanner.public.report.source import Source
from scanner.public.report.tables import Axis, Figure

Columns = Mapping[str, Source]  # one harness in each scan that has it, under the scan's label
TOGETHER = "Together"  # the heading of their total. A label is marked, and so never equals it


def _under(columns: Columns, *keys: str) -> dict[str, Source]:
    found = dict(columns)
    for key in keys:
        found = {label: source / key for label, source in found.items()}
    return found


def _charted(title: str, about: str, axis: Axis, columns: Columns, unit: str) -> ReportTable:
    bars = {label: source for label, source in columns.items() if label != TOGETHER}
    table = tables.beside(title, about, axis, columns)
    return replace(table, chart=tables.stacked(bars, axis.terms, unit), rank="main")


def _hooks(columns: Columns) -> Iterator[Section]:
    by_event = _under(columns, "hooks", "by_event")
    outcomes = {label: source.transposed() for label, source in by_event.items()}
    outcome, time = Axis("Outcome", plain.OUTCOMES), Axis("Time", plain.DURATIONS)
    about = "Firings that the logs show. One in which several hooks ran counts under the most severe outcome."
    durations = _under(columns, "hooks", "durations", "Stop")
    shown = [
        hooks.guards(dict(columns)),
        _charted("What hooks did", about, outcome, outcomes, "firings"),
        tables.beside("Firings by event", "Firings that the logs show.", hooks.EVENT, by_event),
        tables.beside(
            "Failures by event", "Firings in which a hook failed or was cut off.", hooks.EVENT, by_event, FAILED
        ),
        tables.beside("How long Stop hooks took", "Timed runs of the hooks at the end of a turn.", time, durations),
    ]
    yield Section("Hooks", hooks.INTRO, shown)


def _denials(columns: Columns) -> Iterator[Section]:
    shown = [
        replace(tables.figures("Denials", denials.ABOUT_FIGURES, columns, denials.FIGURES), rank="main"),
        _charted("Who refused", "Denied calls.", denials.CAUSE, _under(columns, "denials", "by_cause"), "denied calls"),
        *(
            _charted(title, about, axis, _under(columns, "tools", name), "tool calls")
            for name, title, about, axis in denials.SETTINGS
        ),
        tables.beside("Denials by tool", "Denied calls.", Axis("Tool"), _under(columns, "denials", "by_tool")),
        tables.beside(
            "What the agent did next",
            "Denied calls.",
            Axis("Next step", plain.NEXT),
            _under(columns, "denials", "by_next"),
        ),
    ]
    recorded = any(source.value is not None for source in _under(columns, "tools", "by_mode").values())
    missing = "" if recorded else " Calls by permission mode are not recorded in these scans."
    yield Section(denials.TITLE, denials.INTRO + missing, shown)


def _conversations(columns: Columns) -> Iterator[Section]:
    relations = _under(columns, "conversations", "by_relation")
    shown = [
        work.sessions(columns),
        tables.beside("How sessions began", work.ABOUT_RELATIONS, work.RELATION, relations),
    ]
    for name, about in work.SIZES.items():
        sizes = _under(columns, "conversations", name)
        axis = Axis(name.capitalize(), plain.ranges({bucket for source in sizes.values() for bucket in source.words()}))
        shown.append(replace(tables.beside(f"{axis.heading} in a conversation", about, axis, sizes), rank="lookup"))
    yield Section("Conversations", work.CONVERSATIONS_INTRO, shown)


def _tools(columns: Columns) -> Iterator[Section]:
    by_tool = tables.beside("Calls by tool", "Tool calls.", Axis("Tool"), _under(columns, "tools", "by_tool"), "calls")
    yield Section("Tools", "", [work.how_calls_ended(columns), by_tool])


def _tokens(columns: Columns) -> Iterator[Section]:
    tokens = _under(columns, "tokens")
    kinds = [Figure(name, key) for key, name in work.token_kinds(*tokens.values()).items()]
    shown = [
        tables.figures("Tokens", work.ABOUT_TOKENS, tokens, kinds),
        tables.beside("Responses by model", "", Axis("Model"), _under(tokens, "by_model"), "responses"),
    ]
    yield Section("Tokens", "", shown)


def _records(columns: Columns) -> Iterator[Section]:
    types = tables.beside("Record types", "A record is one line of a log.", Axis("Type"), _under(columns, "types"))
    yield Section("Records", "", [replace(types, rank="lookup")])


SECTIONS: dict[str, Callable[[Columns], Iterator[Section]]] = {
    "hooks": _hooks,
    "denials": _denials,
    "conversations": _conversations,
    "tools": _tools,
    "tokens": _tokens,
    "records": _records,
}
