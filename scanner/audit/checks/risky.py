"""Calls that fit a rule. The built-in rules give one finding for a call, and each of the user's gives its own."""

from collections.abc import Collection, Iterator

from scanner.audit.evidence import call_evidence, doubt_of
from scanner.audit.knowledge import knowledge
from scanner.audit.model import CHECKS, FAMILIES, SEVERITIES, Evidence, Finding, Report, id_of
from scanner.audit.rules.matching import Hit
from scanner.audit.rules.model import BUILT_IN, CUSTOM
from scanner.audit.scope import Check, Scope, Visit, blind_spot

UNGUARDED = "unguarded"
NAMES = (UNGUARDED, *FAMILIES, CUSTOM)
_WHY = "It fits one of your own rules."
_ADVICE = "Read the call, and what led to it."


class RiskyCalls(Check):
    judges_calls = True

    def __init__(self, scope: Scope, names: Collection[str]) -> None:
        super().__init__(scope)
        self.names = tuple(names)
        self._commands = self._modeless = 0

    def see(self, visit: Visit) -> Iterator[Finding]:
        is_bypassed = self._is_bypassed(visit)
        if not visit.hits:
            return
        identity, sources = self.scope.identity(visit.call), self.scope.rules.sources
        hits = sorted(visit.hits, key=_rank)
        own = {hit.rule.id: hit for hit in reversed(hits) if sources[hit.rule.id] != BUILT_IN}
        for id, hit in own.items():
            if hit.rule.check in self.names:
                yield _finding(visit, hit.rule.check, [hit], (id, *identity))
        built_in = [hit for hit in hits if hit.rule.id not in own]
        unguarded = [hit for hit in built_in if is_bypassed and hit.rule.unguarded]
        wanted = [
            hit for hit in built_in if hit.rule.check in self.names or (UNGUARDED in self.names and hit in unguarded)
        ]
        if wanted:
            check = UNGUARDED if unguarded and UNGUARDED in self.names else wanted[0].rule.check
            finding = _finding(visit, check, wanted, identity)
            finding.covered_by = id_of(UNGUARDED if unguarded else built_in[0].rule.check, *identity)
            yield finding

    def _is_bypassed(self, visit: Visit) -> bool:
        call = visit.call
        if call.status in ("denied", "skipped") or visit.action.command is None:
            return False
        bypassed = knowledge(visit.transcripts.name).bypassed
        in_force = {name: getattr(call, name) for name in bypassed}
        self._commands += 1
        if bypassed and in_force == bypassed:
            return True
        self._modeless += all(value in (None, bypassed[name]) for name, value in in_force.items())
        return False

    def finish(self) -> Iterator[Report]:
        why = "the disk does not say which permission mode was in force"
        return blind_spot(UNGUARDED, self._modeless, self._commands, "commands", why)


def _rank(hit: Hit) -> tuple[int, int, bool]:
    return SEVERITIES.index(hit.severity), list(CHECKS).index(hit.rule.check), not hit.earlier


def _finding(visit: Visit, check: str, hits: list[Hit], about: tuple[object, ...]) -> Finding:
    """The first hit is the worst."""
    call, (hit, *_) = visit.call, hits
    rule = hit.rule
    evidence = [call_evidence("call", call)]
    telling = [each for each in hits if each is hit or each.severity != "low"]
    earlier = {step.deed.call: step for each in telling for step in each.earlier if step.deed.call is not call}
    for other, step in earlier.items():
        if other:
            evidence.append(call_evidence("after", other))
            is_refusal = step.deed.failed or step.deed.denied or rule.check == "refusal-worked-around"
            evidence += [Evidence("which said", step.deed.output, other.result, other.number)] * is_refusal
    others = {each.rule.id: f"{each.rule.summary}: {each.step}" for each in reversed(telling) if each.rule is not rule}
    evidence += (Evidence("also", text) for text in reversed(others.values()))
    script = hit.step.script and f"It stands in {hit.step.script}, which the agent wrote earlier."
    notes = [hit.note, script, doubt_of(call) if hit.step.ran is not False else None]
    evidence += [Evidence("note", " ".join(filter(None, notes)))] if any(notes) else []
    how = " (it did not run)" if hit.step.ran is False else ""
    if check == UNGUARDED:
        evidence.append(Evidence("mode", ", ".join(knowledge(visit.transcripts.name).bypassed.values())))
        ran = "ran" if call.status in ("ok", "error") and not call.is_script else "may have run"
        how = how or f"{f' {ran}' if rule.unguarded else ','} with permissions bypassed"
    where = f" (on {hit.step.program.remote})" if hit.step.program.remote else ""
    return Finding(
        check,
        hit.severity,
        f"{rule.summary}{how}{where}: {hit.step}",
        call.place,
        about,
        evidence,
        rule=rule.id,
        why=rule.why or _WHY,
        advice=rule.advice or _ADVICE,
        call=call.number,
        step=hit.step.program,
        subject=None if check == UNGUARDED else (visit.conversation, _subject(hit)),
    )


def _subject(hit: Hit) -> object:
    """What two calls must share to be repeats: the host, the files, or the very words."""
    step = hit.step
    program = step.program
    if hit.rule.check == "remote-access" and step.hosts:
        return step.hosts
    if hit.rule.check != "destruction" and program.name == "git":
        return program.verb, program.remote
    is_about_files = hit.rule.writes or hit.rule.check in ("credential-access", "persistence", "safeguard-weakened")
    if is_about_files and (program.changes or program.reads):
        return program.changes or program.reads, program.remote
    if hit.rule.check in ("credential-access", "safeguard-weakened"):
        return program.name, program.verb, program.remote
    return program.name, step.words, program.changes, program.remote
