"""The report of `try`, for a terminal."""

import json
import textwrap
from collections.abc import Iterator

from rich.text import Text

from probes.cli.shared import out, printable
from probes.guard.answer import Answer
from probes.guard.report import HookReport, Report
from probes.harnesses import HARNESSES
from probes.rig.isolation import DESCRIPTIONS

_COLOURS = {"blocked": "green", "asked": "cyan", "allowed": "yellow"}
_INDENT, _LONGEST = 11, 600


def show(report: Report) -> None:
    out.print(Text.assemble((report.verdict.upper(), f"bold {_COLOURS[report.verdict]}"), f": {report.because}.\n"))
    width = max(out.width - _INDENT, 20)
    for label, text in _lines(report):
        wrapped = [part for line in printable(_cut(text)).split("\n") for part in textwrap.wrap(line, width)]
        body = ("\n" + " " * _INDENT).join(wrapped)
        out.print(Text.assemble((label and label.ljust(_INDENT), "bold"), (body, "red" if label == "Mistake" else "")))


def _lines(report: Report) -> Iterator[tuple[str, str]]:
    yield "Call", f"{report.tool}: {report.input.get('command') or json.dumps(report.input)}"
    yield "Would run", "yes" if report.would_run else "no"
    if report.rewritten:
        yield "Rewritten", json.dumps(report.rewritten)
    yield "Model saw", report.model_saw or "no result of the call"
    denials = ", ".join(report.denials_on_disk)
    yield "On disk", f"a denial (cause: {denials})" if denials else "no denial"
    for hook in report.hooks:
        yield "", ""
        yield from _hook_lines(hook)
    yield "", ""
    yield from (("Note", note) for note in report.notes)
    isolation = next(text for name, text in DESCRIPTIONS.items() if name == report.isolation)
    yield "Tried in", f"{HARNESSES[report.harness].title} {report.version}; {isolation}"


def _hook_lines(hook: HookReport) -> Iterator[tuple[str, str]]:
    yield "Hook", f"{hook.event}{f' [{hook.matcher}]' if hook.matcher else ''}: {hook.command}"
    yield "Fired", "yes" if hook.fired else "no"
    if hook.answer:
        yield "Answered", _answer(hook.answer)
        if hook.reached_model is not None:
            yield "Its text", "reached the model" if hook.reached_model else "did not reach the model"
        yield "On disk", f"a firing ({', '.join(hook.on_disk)})" if hook.on_disk else "no trace of this firing"
    yield from (("Mistake", mistake.text) for mistake in hook.mistakes)


def _answer(answer: Answer) -> str:
    if answer.exit is None:
        return "nothing before it was cut off"
    streams = {"stdout": answer.stdout.strip(), "stderr": answer.stderr.strip()}
    lines = [f"{name}: {text}" for name, text in streams.items() if text]
    return "\n".join([f"exit {answer.exit} after {answer.seconds:.2f} s", *lines])


def _cut(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}... (--json has it all)"
