"""The one walk over a case's calls, and the list of what it could not read."""

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from scanner.actions import Action, paths
from scanner.audit.model import Report, Unread
from scanner.audit.rules.matching import Matcher
from scanner.audit.rules.steps import Deed
from scanner.audit.scope import Check, Scope, Visit, blind_spot, is_sanitized
from scanner.case.case import Case
from scanner.case.gone import Gone
from scanner.case.model import Call, Place
from scanner.case.rereading import as_prose
from scanner.case.transcripts import Transcripts
from scanner.pipeline.inventory import Skipped
from scanner.reading.files import COMPRESSED
from scanner.schema.rows import OwnerRow


def walk(scope: Scope, checks: Sequence[Check]) -> Iterator[Report | Unread]:
    total = lost = computed = 0
    matcher, current = Matcher(scope.rules), None
    parts = [(each, each.by_conversation(each.call_rows)) for each in scope.case.harnesses if checks]
    places = itertools.chain.from_iterable(
        zip(rows["conversation"], rows["span"], each.events.turns(rows["record"]), strict=True) for each, rows in parts
    )
    with contextlib.closing(scope.case.calls_with_actions(parts)) as calls:
        for (transcripts, call), (number, span, turn) in zip(calls, places, strict=True):
            if (conversation := (transcripts.name, number)) != current:
                current = conversation
                matcher.begin()
            refused = call.status in ("denied", "skipped")
            total += not refused
            if isinstance(action := call.action, Gone):
                if action.why == "changed":
                    yield Unread("its record changed while it was read", call.place, scope.identity(call))
                lost += not refused and action.why == "deleted"
                continue
            if call.is_script:
                action = _unrecorded(transcripts, call, action)
            if not refused and not action.clean and _is_read_in_part(transcripts, call, action):
                yield Unread("a command could be parsed only in part", call.place, scope.identity(call))
            deed = _deed(transcripts, call, action, transcripts.names.project(span), turn)
            hits = matcher.hits(deed)
            if len(deed.steps) > len(action.steps) and any(step.script for step in deed.steps):
                action = replace(action, steps=tuple(step.program for step in deed.steps))
            computed += not refused and action.command is not None and any(step.is_computed for step in action.steps)
            visit = Visit(transcripts, call, action, conversation, deed, hits)
            for check in checks:
                yield from check.see(visit)
    for name in (name for check in checks for name in check.names):
        yield from blind_spot(name, lost, total, "calls", "only the store remembers them, without their text")
        why = "a variable or another program's output says what they run"
        yield from (gap._replace(whole=False) for gap in blind_spot(name, computed, total, "calls", why))


def _deed(transcripts: Transcripts, call: Call, action: Action, project: str | None, turn: int | None) -> Deed:
    ran = call.ran
    if call.cause == "sandbox":  # it stops a command only at the step that it forbids
        ran = None
    elif call.status == "error" and action.command is None and not any(step.name for step in action.steps):
        ran = False  # a file tool does all or nothing

    def branch() -> str | None:
        owner = transcripts.records.row(OwnerRow, call.key.record)
        return None if isinstance(owner, Gone) else as_prose(owner.branch)

    return Deed(
        call.tool or "",
        action,
        project and _resolved(project),
        input=lambda: call.input,
        edit=lambda: transcripts.harness.actions.edit_of(call.input),
        read_output=lambda: call.output if isinstance(call.output, str) else "",
        turn=turn,
        branch=branch,
        failed=call.status == "error",
        denied=call.status == "denied",
        ran=ran,
        call=call,
    )


@functools.cache
def _resolved(project: str) -> str:
    return paths.resolve(project, None)


def _unrecorded(transcripts: Transcripts, script: Call, action: Action) -> Action:
    """What a script does besides its calls that have records. Where one command has a record, all that ran have."""
    recorded = [call.action for call in script.nested_calls if not isinstance(call.action, Gone)]
    leaves_some_out = any(tool in str(script.input) for tool in transcripts.harness.unrecorded_tools)
    if any(each.command is not None for each in recorded) and not leaves_some_out:
        return Action()
    programs = {(step.name, step.arguments) for each in recorded for step in each.steps if step.name}
    changes = {path for each in recorded for path in each.changes}
    steps = (
        step
        for step in action.steps
        if (step.name, step.arguments) not in programs and (step.name or not changes.issuperset(step.changes or [""]))
    )
    return replace(action, steps=tuple(steps))


def _is_read_in_part(transcripts: Transcripts, call: Call, action: Action) -> bool:
    if call.ran is False or is_sanitized(call.place.project):
        return False
    if call.input in (None, "", {}):  # nothing was given, so nothing hides
        return False
    return action.command is not None or call.is_script or call.tool in transcripts.harness.actions.SHELLS


def skipped_input(scope: Scope) -> Iterator[Unread]:
    """The files and lines that were not read, unless the records around them lie outside the period or the project."""
    inventory = scope.case.analysis.inventory
    unsearched = (Skipped(path, None, "cannot be read") for path in sorted(scope.case.sightings.unsearched))
    for path, line, why in (*inventory.skipped, *unsearched):
        around = _around(scope.case, path, line)
        if not around or _lies_inside(scope.case, around):
            name = os.path.basename(path.rpartition(".")[0] if path.endswith(COMPRESSED) else path)
            before = around[0] if around else Place(None, None)
            yield Unread(why, before._replace(file=path, line=line), (name, line, why))


def _around(case: Case, path: str, line: int | None) -> list[Place]:
    """The records on either side of a line; for no line, the first and the last of the file."""
    for transcripts in case.whole.values():
        frames = transcripts.tables.frames
        if path in frames.paths:
            file = frames.paths.index(path)
            start, end = frames.starts[file : file + 2]
            if line is not None:
                after = start + int((transcripts.tables.records["line"][start:end].forward_fill() < line).sum())
                start, end = max(start, after - 1), min(end, after + 1)
            return [transcripts.names.place(record) for record in (start, end - 1) if start < end]
    return []


def _lies_inside(case: Case, around: list[Place]) -> bool:
    start, end = case.analysis.request.period() or (0, 2**62)
    times = [place.time.timestamp() * 1000 for place in around if place.time]
    return any(map(case.includes, around)) and (not times or (min(times) < end and max(times) >= start))
