"""The sections on what happened: hooks, denials, tools and tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from scanner.grammars import ABSENT, MARKERS
from scanner.public import model
from scanner.public.coarse import FEW
from scanner.public.report.blocks import Bars, Section, Table, code
from scanner.public.report.findings import duration
from scanner.public.report.source import Source

_OUTCOMES = {
    "halted": "it answered `continue: false`",
    "blocked": "it refused a call, a prompt or a stop",
    "failed": "it ended in an error",
    "timed-out": "it ran out of time",
    "cancelled": "it was cut off",
    "context": "it gave the model context",
    "output": "it printed something",
    "silent": "it said nothing",
    "unknown": "only its start is on disk",
}


def hooks(harness: Source) -> Section:
    intro = (
        "A hook that runs and says nothing mostly leaves no trace, so these counts are floors and give no failure rate."
    )
    if not harness.value["hooks"]["by_event"]:
        intro = "No hook left a trace, which does not show that none ran."
    if "captures" not in harness.value:
        intro += " A scan made with --captures also shows how many firings left no trace."
    return Section("Hooks", intro, [table for table in _hook_tables(harness) if table.rows])


def denials(harness: Source) -> Section:
    found = harness / "denials"
    by_cause, by_month = found / "by_cause", (found / "by_cause_and_month").transposed()
    causes = by_cause.counts("Denials by cause", "Cause", "Denials")
    if not by_month.value:
        alone = replace(by_cause, value={cause: {cause: count} for cause, count in by_cause.value.items()})
        causes = replace(causes, chart=_stacked(alone, by_cause.words(), by_cause.words(), "denials", "across"))
    monthly = _stacked(by_month, _every_month(by_month), by_month.transposed().words(), "denials", "up")
    tables = [
        replace(by_month.crossed("Denials by cause and month", "Month"), chart=monthly),
        causes,
        (found / "by_evidence").counts("Evidence for the denials", "Evidence", "Denials"),
        (found / "by_cause_and_tool").transposed().crossed("Denials by tool and cause", "Tool"),
        (found / "by_cause_and_next").crossed("What came after a denial", "Cause"),
    ]
    if found.value["by_kind"].keys() - {ABSENT}:
        kinds = (found / "by_kind_and_cause").crossed("`toolDenialKind` against the cause", "Kind")
        tables.append(replace(kinds, folded=True))
    intro = "A denial is a call that was refused before it ran. An interruption or a tool's own error is not one."
    return Section("Denials", intro if found.value["total"] else "No call was denied.", [t for t in tables if t.rows])


def work(harness: Source) -> Section:
    tools, tokens = harness / "tools", harness / "tokens"
    calls = f"Tool calls, each once ({harness.total([tools.value['calls']])} in all)"
    responses = f"API responses that report usage ({harness.total([tokens.value['responses']])} in all)"
    tables = [
        (harness / "sessions").figures("Sessions", "The sessions that the records belong to"),
        (tools / "by_tool").grouped("Calls by tool", "Tool", calls, ["calls", "errors", "denied", "interrupted"]),
        (tokens / "by_model").grouped("Tokens by model", "Model", responses, model.TokenCounts.__struct_fields__),
    ]
    return Section("Sessions, tools and tokens", "", [table for table in tables if table.rows])


def _hook_tables(harness: Source) -> Iterator[Table]:
    found = harness / "hooks"
    by_event, stop = found / "by_event", found / "stop"
    outcomes = _stacked(by_event, by_event.words(), by_event.transposed().words(), "firings", "across")
    meanings = " ".join(f"{code(outcome)}: {_OUTCOMES[outcome]}." for outcome in outcomes.series)
    yield replace(by_event.crossed("Hook outcomes by event", "Event"), chart=outcomes, note=meanings)
    yield _fired_against_traced(harness / "captures" / "by_event")
    guards = ["failed_open", "unauditable_calls", "refused_prompts"]
    yield found.figures("Guards", "Tool calls and prompts", guards)
    yield _stop_durations(found / "durations" / "Stop")
    yield (stop / "by_outcome").counts("Stop outcomes", "Outcome", "Count")
    yield (stop / "chains").counts("Stop blocks in a row", "Length", "Runs")
    yield replace((found / "durations").crossed("Durations by event, in milliseconds", "Event"), folded=True)
    yield replace((found / "by_month").crossed("Hook outcomes by month", "Month"), folded=True)
    yield replace((found / "by_form").transposed().crossed("How firings left their trace", "Event"), folded=True)


def _fired_against_traced(events: Source) -> Table:
    population = events.counting(row["fired"] for row in events.value.values())
    table = events.grouped("Fired against traced", "Event", population, ["fired", "joined", "traced"])
    # In a coarse scan, 1 of 9 and 9 of 9 are both 5 of 5.
    names = [event for event in events.words() if not (events.coarse and events.value[event]["fired"] == FEW)]
    rows = [events.value[event] for event in names]
    series = {
        "traced": [row["traced"] for row in rows],
        "no trace": [max(0, row["joined"] - row["traced"]) for row in rows],
        "not joined": [max(0, row["fired"] - row["joined"]) for row in rows],
    }
    labels = ["" if events.coarse else f"{row['traced']:,} of {row['fired']:,}" for row in rows]
    drawn = {name: counts for name, counts in series.items() if any(counts)}
    return replace(table, chart=Bars(names, drawn, labels, "firings", "across")) if drawn else table


def _stop_durations(durations: Source) -> Table:
    buckets = get_args(model.Milliseconds)
    counts = [durations.value.get(bucket, 0) for bucket in buckets]
    labels = [durations.number(count) if count else "" for count in counts]
    chart = Bars([duration(bucket) for bucket in buckets], {"runs": counts}, labels, "runs", "across")
    return replace(durations.counts("Stop hook durations", "Milliseconds", "Runs"), chart=chart)


def _stacked(
    table: Source, categories: Sequence[str], series: Sequence[str], unit: str, direction: Literal["across", "up"]
) -> Bars:
    rows = [table.value.get(category, {}) for category in categories]
    labels = [table.total(row.values()) if row else "" for row in rows]
    return Bars(categories, {name: [row.get(name, 0) for row in rows] for name in series}, labels, unit, direction)


def _every_month(table: Source) -> list[str]:
    """From the first month to the last with none skipped, so that the axis is time; then the undated."""
    numbers = [int(month[:4]) * 12 + int(month[5:]) - 1 for month in table.value.keys() - MARKERS]
    between = range(min(numbers), max(numbers) + 1) if numbers else ()
    return [*(f"{number // 12}-{number % 12 + 1:02}" for number in between), *sorted(table.value.keys() & MARKERS)]
