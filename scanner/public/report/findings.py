"""What a scan found, in plain sentences."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from scanner.grammars import MARKERS, OTHER
from scanner.public.figures import dig, in_order, span
from scanner.public.report.blocks import Finding, Findings, code
from scanner.public.report.source import Source
from scanner.public.summary import counted
from scanner.rows import BROKEN

_CAUSES = {
    "hook": "by a hook",
    "rule": "by a rule",
    "user": "by the user",
    "auto-mode": "by automatic review",
    "unattended": "because nobody could be asked",
    "sandbox": "by the sandbox",
    "undetermined": "for a cause that is not on disk",
}
_DAMAGE = {
    "lost": "lost",
    "over_limit": "over a limit",
    "recovered": "recovered",
    "incomplete_tail": "half written",
}
_MOST_NAMED = 4


def caveats(scan: Source) -> list[str]:
    """What a reader must know before trusting a number."""
    options, found = scan.value["options"], []
    if options["coarse"]:
        found.append(
            "This scan is coarse. Counts are rounded, so parts need not add up to their total; in the JSON, 5 stands "
            "for 1 to 9. A word that a table counts fewer than 10 times is <rare> there, and such a version is not "
            "named. Months and patch versions are left out."
        )
    if options["merged"]:
        found.append(
            f"This is the total of {counted(options['merged'], 'scan')}. History that was in more than one of them "
            f"counts twice{', and their rounding errors add up' * options['coarse']}."
        )
    if options["keep_copies"]:
        found.append("Made with --keep-copies: history that a resume, a fork or a subagent copied counts every time.")
    if options["period"]:
        found.append("Records outside a period that was chosen with --since or --until are left out.")
    if scan.value["vocabulary"]["mixed"]:
        found.append(f"The merged scans had different vocabularies, so a word may count both by name and as {OTHER}.")
    return found


def of_harness(name: str, harness: Source) -> Findings:
    tellers = (_guards, _broken_hooks, _denials, _stops, _stop_time, _captures, _unknown)
    items = [finding for tell in tellers for finding in tell(harness)]
    return Findings(name, _scope(harness), sorted(items, key=lambda finding: not finding.urgent))


def of_input(found: Source) -> Findings:
    files, damage = found.value["files"], found.value["damage"]
    items = []
    if kinds := [f"{found.total([damage[kind]])} {label}" for kind, label in _DAMAGE.items() if damage[kind]]:
        text = f"The input had {found.amount('damaged line', *damage.values())}: {_listed(kinds)}."
        items.append(Finding(text, bool(damage["lost"] or damage["over_limit"])))
    if files["unreadable"]:
        items.append(
            Finding(f"The counts miss {found.amount('file', files['unreadable'])} that could not be read.", True)
        )
    if loose := dig(found.value, "captures").get("not_joined"):
        items.append(Finding(f"No transcript or call was found for {found.amount('captured payload', loose)}."))
    scope = f"Read {found.amount('transcript', files['read'])}"
    scope += f", {found.total([files['deleted']])} of them since deleted" if files["deleted"] else ""
    clean = not any(damage.values()) and not files["unreadable"]
    return Findings("Input", scope + (", with no damaged line and no unreadable file." if clean else "."), items)


def _scope(harness: Source) -> str:
    counts = harness.value
    text = f"{harness.amount('record', counts['records'])} in {harness.amount('session', counts['sessions']['total'])}"
    if months := span(sorted(counts["months"].keys() - MARKERS)):
        text += f", {months}"
    if versions := in_order(counts["versions"]):
        text += f", version{'s' * (len(versions) > 1)} {span(versions)}"
    return f"{_capital(text)}."


def _guards(harness: Source) -> Iterator[Finding]:
    hooks = harness.value["hooks"]
    failed_open, blind = hooks["failed_open"], hooks["unauditable_calls"]
    calls = harness.amount("call", blind)
    if failed_open is None:
        yield Finding(f"Whether a call ran past a failed `PreToolUse` hook is not recorded: {calls} cannot be audited.")
        return
    ran = f"{harness.amount('call', failed_open)} ran" if failed_open else "No call is known to have run"
    unaudited = (
        f"{_capital(calls)} cannot be audited, being from versions that are not known to record such a failure."
        if blind
        else "No call is unauditable."
    )
    yield Finding(f"{_capital(ran)} although a `PreToolUse` hook failed or was cut off. {unaudited}", bool(failed_open))


def _broken_hooks(harness: Source) -> Iterator[Finding]:
    by_event = harness.value["hooks"]["by_event"]
    broken = {event: [row.get(outcome, 0) for outcome in BROKEN] for event, row in by_event.items()}
    if events := sorted((event for event in broken if any(broken[event])), key=lambda event: -sum(broken[event])):
        whole = harness.amount("firing", *(count for event in events for count in broken[event]))
        parts = [f"{harness.total(broken[event])} of {code(event)}" for event in events]
        yield Finding(f"A hook failed, timed out or was cancelled in {whole}: {_listed(parts, _MOST_NAMED)}.", True)


def _denials(harness: Source) -> Iterator[Finding]:
    denials = harness.value["denials"]
    if not denials["total"]:
        yield Finding("No call was denied.")
        return
    causes = sorted(denials["by_cause"].items(), key=lambda cause: -cause[1])
    parts = _listed([f"{harness.total([count])} {_CAUSES[cause]}" for cause, count in causes])
    verb = "was" if denials["total"] == 1 else "were"
    text = f"{harness.amount('call', denials['total'])} {verb} denied{f': {parts}' if parts else ''}."
    yield Finding(_capital(text))


def _stops(harness: Source) -> Iterator[Finding]:
    hooks = harness / "hooks"
    if blocks := (hooks / "by_event" / "Stop" / "blocked").value:
        longest = (hooks / "stop" / "chains").words()[-1:]
        run = f"; the longest run was {longest[0]} in a row" if longest and longest != ["1"] else ""
        yield Finding(f"`Stop` hooks blocked {harness.amount('attempt', blocks)} to end a turn{run}.")
    if refused := hooks.value["refused_prompts"]:
        yield Finding(f"Hooks refused {harness.amount('prompt', refused)}.")


def _stop_time(harness: Source) -> Iterator[Finding]:
    durations = harness / "hooks" / "durations" / "Stop"
    if harness.coarse or not durations.value:
        return
    whole, buckets = sum(durations.value.values()), durations.words()
    so_far = accumulate(durations.value[bucket] for bucket in buckets)
    half = next(bucket for bucket, count in zip(buckets, so_far, strict=True) if 2 * count >= whole)
    yield Finding(f"Of {counted(whole, 'timed run')} of a `Stop` hook, the median took {duration(half)}.")


def duration(bucket: str) -> str:
    """A bucket of milliseconds, as people say it."""
    low, _, high = bucket.rstrip("+").partition("-")
    if not high:
        return f"{int(low) / 1000:g} s or more"
    end = f"{(int(high) + 1) / 1000:g} s"
    return f"{int(low) / 1000:g} to {end}" if int(low) else f"under {end}"


def _captures(harness: Source) -> Iterator[Finding]:
    events = harness / "captures" / "by_event"
    if not events.value:
        return
    fired, joined, traced = ([row[name] for row in events.value.values()] for name in ("fired", "joined", "traced"))
    text = (
        f"Of {harness.amount('captured hook firing', *fired)}, {harness.total(joined)} could be joined to a transcript "
        f"and {harness.total(traced)} left a trace in it."
    )
    silent = [
        code(event) for event in events.words() if events.value[event]["joined"] and not events.value[event]["traced"]
    ]
    yield Finding(text + (f" None did for {_listed(silent, _MOST_NAMED)}." if silent else ""))


def _unknown(harness: Source) -> Iterator[Finding]:
    counts = harness.value
    found = {
        "record type": [counts["types"].get(OTHER, 0)],
        "subtype": [row.get(OTHER, 0) for row in counts["subtypes"].values()],
        "key": [row.get(OTHER, 0) for rows in counts["keys"].values() for row in rows.values()],
        "value": [row.get(OTHER, 0) for row in counts["values"].values()],
        "tool": [dig(counts["tools"]["by_tool"], OTHER).get("calls", 0)],
    }
    times = {kind: harness.amount("time", *cells) for kind, cells in found.items() if any(cells)}
    if parts := [f"a {kind} {'once' if often == '1 time' else often}" for kind, often in times.items()]:
        yield Finding(f"Words outside the vocabulary were counted as {OTHER}: {_listed(parts)}.")


def _listed(parts: Sequence[str], most: int | None = None) -> str:
    if most and len(parts) > most + 1:
        parts = [*parts[:most], counted(len(parts) - most, "other event")]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
