"""The section on denials, and on the permission modes under which calls ran."""

from collections.abc import Iterator
from dataclasses import replace

from scanner.grammars import ABSENT, MARKERS
from scanner.public.report import plain, tables
from scanner.public.report.blocks import ReportTable, Section, code
from scanner.public.report.source import Source
from scanner.public.report.tables import Axis, Figure

TITLE = "Denials and permission modes"
INTRO = "A denial is a tool call that was refused before it ran. An interruption, or a tool's own error, is not one."
CAUSE = Axis("Refused by", plain.CAUSES)
FIGURES = [
    Figure("Denied calls", "denials.total"),
    Figure("Their share of all calls", "denials.total", of="tools.calls"),
    Figure("Denied, then run anyway", "denials.retried"),
    Figure("Sessions with a denial", "sessions.with_denials"),
]
ABOUT_FIGURES = "Run anyway means that the same action ran later in the conversation, before anyone typed a prompt."
# The path under `tools`, the title, what is counted, and the rows.
SETTINGS = [
    (
        "by_mode",
        "Calls by permission mode",
        "Tool calls, by the mode in force, which decides what needs approval and so what can be denied.",
        Axis("Mode", plain.MODES),
    ),
    ("by_sandbox", "Calls by sandbox", "Tool calls, by the sandbox in force.", Axis("Sandbox", plain.SANDBOXES)),
]


def sections(harness: Source) -> Iterator[Section]:
    found = harness / "denials"
    intro = INTRO if found.value["total"] else f"{INTRO} These logs show none."
    if (harness / "tools" / "by_mode").value is None:
        intro += " Calls by permission mode are not recorded in this scan."
    by_cause = found / "by_cause"
    causes = replace(
        tables.shares(by_cause, "Who refused", "Denied calls.", CAUSE, "Calls"),
        chart=tables.one_bar_each(by_cause, by_cause.words(), plain.CAUSES, "denied calls"),
        rank="main",
    )
    shown = [causes, *_settings(harness / "tools")]
    if found.value["total"]:
        shown.insert(0, replace(tables.figures("Denials", ABOUT_FIGURES, {"Count": harness}, FIGURES), rank="main"))
    yield Section(TITLE, intro, [*shown, *_details(found), *(replace(t, rank="lookup") for t in _evidence(found))])


def _settings(tools: Source) -> Iterator[ReportTable]:
    for name, title, about, axis in SETTINGS:
        if words := (tools / name).words(axis.terms):
            chart = tables.one_bar_each(tools / name, words, axis.terms, "tool calls")
            yield replace(tables.shares(tools / name, title, about, axis, "Calls"), chart=chart, rank="main")


def _details(found: Source) -> Iterator[ReportTable]:
    by_month = (found / "by_cause_and_month").transposed()
    months = {month: by_month / month for month in _every_month(by_month)}
    yield replace(
        tables.crossed(by_month, "Denials by month", "Denied calls, by who refused.", Axis("Month"), plain.CAUSES),
        chart=tables.stacked(months, plain.CAUSES, "denied calls", "up") if len(months) > 1 else None,
    )
    by_tool = (found / "by_cause_and_tool").transposed()
    yield tables.crossed(by_tool, "Denials by tool", "Denied calls, by who refused.", Axis("Tool"), plain.CAUSES)
    about = "Denied calls, by the agent's next step."
    yield tables.crossed(found / "by_cause_and_next", "What the agent did next", about, CAUSE, plain.NEXT)


def _evidence(found: Source) -> Iterator[ReportTable]:
    about = "Denied calls, by the best evidence for them in the log."
    yield tables.shares(
        found / "by_evidence", "How denials were recognised", about, Axis("By", plain.EVIDENCE), "Calls"
    )
    if (found / "by_kind_and_cause").value.keys() - {ABSENT}:
        about = "Denied calls, by Claude Code's own label for them, which can hide who refused."
        axis = Axis("`toolDenialKind`")
        yield tables.crossed(found / "by_kind_and_cause", "`toolDenialKind` and who refused", about, axis, plain.CAUSES)
    yield _wordings(found / "by_kind_and_wording")
    yield tables.by_version(found / "by_version", "Denials by version", "Denied calls.", "Calls")


def _wordings(kinds: Source) -> ReportTable:
    start = 0 if kinds.value.keys() - {ABSENT} else 1  # Codex has no such field
    rows = [
        [code(kind), code(wording), kinds.number(kinds.value[kind][wording])][start:]
        for kind in kinds.words()
        for wording in (kinds / kind).words()
    ]
    about = (
        "Denied calls, by the fixed words that the refusal begins with. Each short name stands for one such opening."
    )
    header = ["`toolDenialKind`", "Wording", "Calls"][start:]
    return ReportTable("How refusals were worded", about, code(kinds.path), header, rows, "llr"[start:])


def _every_month(table: Source) -> list[str]:
    """From the first month to the last with none skipped, so that the axis is time; then the undated."""
    numbers = [int(month[:4]) * 12 + int(month[5:]) - 1 for month in table.value.keys() - MARKERS]
    between = range(min(numbers), max(numbers) + 1) if numbers else ()
    return [*(f"{number // 12}-{number % 12 + 1:02}" for number in between), *sorted(table.value.keys() & MARKERS)]
