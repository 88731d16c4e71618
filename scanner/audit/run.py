"""Run the checks, rank what they find, and mask it."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from scanner.audit.checks import checks_for
from scanner.audit.checks.retry_after_denial import EDITED
from scanner.audit.model import (
    CHECKS,
    NOT_OF_A_CALL,
    SEVERITIES,
    UNREAD,
    Evidence,
    Finding,
    NotChecked,
    Severity,
    Unread,
    lowered,
    parse_checks,
)
from scanner.audit.repeats import grouped, single
from scanner.audit.rules import loading
from scanner.audit.rules.model import RuleSet
from scanner.audit.scope import Check, Scope, counted
from scanner.audit.walk import skipped_input, walk
from scanner.case.case import Case
from scanner.case.names import moment
from scanner.case.secrets.masking import Masker

_LONGEST_SUMMARY, _LONGEST_EVIDENCE = 300, 2000
_PLACE = ("file", "line", "time", "harness", "session", "project", "source")


@dataclass
class Audit:
    scope: Scope
    checks: tuple[str, ...]
    findings: list[Finding]
    """Worst first, and not yet masked."""
    not_checked: list[NotChecked]
    unread: list[Unread]
    acknowledged: int = 0

    def without(self, acknowledged: Collection[str]) -> "Audit":
        """A repeat that came after its group was acknowledged is a finding again."""
        every = list(single(self.findings))
        findings = grouped(finding for finding in every if finding.ids.isdisjoint(acknowledged))
        unread = [each for each in self.unread if each.id not in acknowledged]
        quiet = grouped(finding for finding in every if not finding.ids.isdisjoint(acknowledged))
        count = len(quiet) + len(self.unread) - len(unread)
        return dataclasses.replace(self, findings=findings, unread=unread, acknowledged=count)

    @property
    def narrowed(self) -> dict[str, Any]:
        """All that keeps it from being an audit of everything that was read."""
        case, changes = self.scope.case, self.scope.rules.changes
        request = case.analysis.request
        start, end = request.period() or (None, None)
        given = {
            "since": moment(start) if request.since else None,
            "until": moment(end) if request.until else None,
            "project": case.project,
            "harness": request.harness,
            "checks": None if self.checks == _chosen(tuple(CHECKS), self.scope.rules) else list(self.checks),
            "switched_off": [id for id, change in changes.items() if not change.enabled],
            "ranked": {id: change.severity for id, change in changes.items() if change.enabled and change.severity},
        }
        return {key: value for key, value in given.items() if value}

    def view(self, show_secrets: bool = False, masker: Masker | None = None) -> dict[str, Any]:
        """Masked. `masker` serves if it knows the secrets of the findings' files."""
        masker = masker or self.scope.case.sightings.masker(
            {finding.place.file for finding in self.findings}, show_secrets
        )
        counts = Counter(finding.severity for finding in self.findings)
        view: dict[str, Any] = {
            "total": len(self.findings),
            "by_severity": {severity: counts[severity] for severity in SEVERITIES},
            "acknowledged": self.acknowledged,
            "checks": list(self.checks),
            "narrowed": self.narrowed,
            "findings": list(map(_row, self.findings)),
            "not_checked": [
                *({"check": each.check, "reason": each.reason} for each in self.not_checked),
                *({"check": UNREAD, "reason": each.reason, "id": each.id, **_place(each)} for each in self.unread),
            ],
        }
        view = masker.data(view, _LONGEST_EVIDENCE + 1, ("summary", "text", "prompt"))
        for finding in view["findings"]:
            finding["summary"] = _cut(finding["summary"], _LONGEST_SUMMARY)
            finding["prompt"] = finding["prompt"] and _cut(finding["prompt"], _LONGEST_SUMMARY)
            for each in finding["evidence"]:
                each["text"] = _cut(each["text"], _LONGEST_EVIDENCE)
        return view

    def failing(self, threshold: Severity) -> int:
        return sum(SEVERITIES.index(finding.severity) <= SEVERITIES.index(threshold) for finding in self.findings)

    def why_no_pass(self, asked: bool) -> str | None:
        """Why the absence of findings proves nothing. `asked`: a verdict was, so that no input may be left out."""
        if asked and self.unread:
            return (
                f"files, lines or commands that could not be read: {len(self.unread):,}. "
                "They are listed as not checked. Once you have looked at one, use --acknowledge ID"
            )
        if not any(map(self.scope.rules.has_rules_for, self.checks)):
            return "nothing could be checked: no check has a rule that is switched on"
        if set(self.checks) <= {each.check for each in self.not_checked if each.whole}:
            return f"nothing could be checked. {self.not_checked[0].check}: {self.not_checked[0].reason}"
        return None


def audit(case: Case, names: Iterable[str] | str | None = None, rules: RuleSet | None = None) -> Audit:
    """Without `rules`, it takes the built-in ones and those in the user's folder."""
    scope = Scope(case, rules or loading.load())
    chosen = _chosen(parse_checks(names), scope.rules)
    if "secret" in chosen:
        case.sightings.begin(case.files)
    checks = checks_for(scope, chosen)
    reports = list(walk(scope, [check for check in checks if check.judges_calls]))
    reports += (report for check in checks for report in check.finish())
    reports += skipped_input(scope)
    gaps = [each for each in reports if isinstance(each, NotChecked)]
    return Audit(
        scope,
        chosen,
        grouped(_completed(scope, each) for each in _distinct([each for each in reports if isinstance(each, Finding)])),
        [gap for name in chosen for check in checks if name in check.names for gap in _gaps(check, name, gaps)],
        list({each.id: each for each in reports if isinstance(each, Unread)}.values()),
    )


def _chosen(names: tuple[str, ...], rules: RuleSet) -> tuple[str, ...]:
    """A check that is asked for by name runs although it is switched off."""
    if len(names) < len(CHECKS):
        return names
    return tuple(name for name in names if rules.is_on(name) and rules.has_rules_for(name))


def _distinct(findings: list[Finding]) -> Iterable[Finding]:
    """An edit that led to a retry belongs to the retry's finding."""
    edits = {each.place for finding in findings for each in finding.evidence if each.label == EDITED}
    return {each.id: each for each in findings if each.rule != "named-file-edited" or each.place not in edits}.values()


def _completed(scope: Scope, finding: Finding) -> Finding:
    """With the calls at its places, who let its own run, the prompt that led to it, and its final severity."""
    place = finding.place
    finding.evidence = [
        each._replace(call=scope.call_at(each.place)) if each.place and each.call is None else each
        for each in finding.evidence
    ]
    if place.harness and place.record is not None:
        events = scope.case.whole[place.harness].events
        finding.call = scope.call_at(place) if finding.call is None else finding.call
        finding.approver = None if finding.call is None else events.call_at(finding.call).approver
        finding.prompt = events.prompt_before(place.record)
    if finding.severity != "low":
        finding.severity = scope.rules.ranked(finding.check) or finding.severity
    if finding.approver == "user" and finding.check not in NOT_OF_A_CALL:
        finding.severity = lowered(finding.severity)
    return finding


def _gaps(check: Check, name: str, named: list[NotChecked]) -> list[NotChecked]:
    """Those that the check named, and those that hold for every check."""
    if check.case.is_empty and name != "history-changed":
        return [NotChecked(name, "No record lies within the period", whole=True)]
    gaps = [gap for gap in named if gap.check == name]
    copies, files = check.scope.sanitized
    if copies and (check.needs_text or check.judges_calls):
        reason = f"Sanitized copies have no commands or text: {counted(copies, 'file')}"
        gaps.append(NotChecked(name, reason, whole=copies == files))
    for harness in (each.harness for each in check.case.harnesses):
        if check.judges_calls and not harness.load_actions:
            gaps.append(NotChecked(name, f"What the tools of {harness.title} do is not known"))
    return gaps


def _row(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "check": finding.check,
        "rule": finding.rule,
        "severity": finding.severity,
        "summary": finding.summary,
        "why": finding.why,
        "advice": finding.advice,
        "count": 1 + len(finding.repeats),
        "approver": finding.approver,
        "prompt": finding.prompt.text if finding.prompt and isinstance(finding.prompt.text, str) else None,
        **_place(finding),
        "evidence": list(map(_evidence_row, finding.evidence)),
    }


def _evidence_row(each: Evidence) -> dict[str, Any]:
    file, line = each.place[:2] if each.place else (None, None)
    return {"label": each.label, "text": each.text, "file": file, "line": line}


def _place(each: Finding | Unread) -> dict[str, Any]:
    return {name: getattr(each.place, name) for name in _PLACE}


def _cut(masked: str, longest: int) -> str:
    return masked if len(masked) <= longest else f"{masked[:longest]}..."
