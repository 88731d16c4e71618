"""The scan's own words, as a reader would say them. Each list is in the order in which tables show it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, get_args

from scanner.grammars import ABSENT, MCP, NULL, OTHER
from scanner.public import model


class Term(NamedTuple):
    name: str  # empty if readers know the word itself, from their settings
    meaning: str = ""
    colour: str = "slate"


Terms = Mapping[str, Term]

FAIL_CLOSED = 'To have such calls refused instead, set `onFailure: "block"` on the hook (Claude Code 2.1.295 or later).'

MARKERS = {
    OTHER: "a word that sessionscan does not know, and so does not publish",
    MCP: "any MCP tool",
    ABSENT: "the log does not say",
    NULL: "the log says null",
    model.RARE: "all that was seen fewer than 10 times",
}

OUTCOMES = {
    "halted": Term("stopped the agent", "the hook answered `continue: false`", "violet"),
    "blocked": Term("blocked", "it refused a call, a prompt or the end of a turn", "blue"),
    "failed": Term("failed", "it ended in an error", "red"),
    "timed-out": Term("timed out", "", "orange"),
    "cancelled": Term("cut off", "it was cancelled, or timed out without the log saying so", "yellow"),
    "context": Term("added context", "it gave the model something to read", "teal"),
    "output": Term("printed text", "", "green"),
    "silent": Term("silent", "it ran and said nothing"),
    "unknown": Term("end unknown", "only its start is in the log", "pale"),
}

FORMS = {
    "summary": Term("summary", "the record that Claude Code writes after its Stop hooks"),
    "attachment": Term("attachment", "a record of one hook's result"),
    "progress": Term("progress", "a record of a hook's start"),
    "line": Term("status line", "a line of text that names the hook"),
    "denial": Term("denied call", "the result of a call that the hook refused"),
    "echo": Term("feedback", "the hook's reason, passed to the model"),
    "notice": Term("notice", "a warning shown to the user"),
    "message": Term("message", "text in the conversation"),
}

ID_MATCHES = {
    "tool-call": Term("a tool call"),
    "record": Term("a record's own id"),
    "response": Term("a model response"),
    "hook-record": Term("another record of a hook"),
    "nothing": Term("nothing else"),
    "no-id": Term("the summary has no id"),
}

HOOK_TEXT = {"filled": Term("either is filled"), "empty": Term("both are empty")}

CAUSES = {
    "hook": Term("a hook", "", "blue"),
    "rule": Term("a rule", "a deny rule in the settings", "orange"),
    "user": Term("the user", "a person, or the program that runs the agent", "teal"),
    "auto-mode": Term("automatic review", "a model that judges calls said no, or failed to give a verdict", "violet"),
    "unattended": Term("nobody to ask", "the call needed approval, and no one was there to give it", "yellow"),
    "sandbox": Term("the sandbox", "", "red"),
    "undetermined": Term("not known", "the log shows a refusal, but not whose"),
}

EVIDENCE = {
    "field": Term("a field that says who refused"),
    "wording": Term("the fixed words that begin the refusal"),
    "kind": Term("`toolDenialKind` alone"),
}

NEXT = {
    "same-tool": Term("used the same tool"),
    "other-tool": Term("used another tool"),
    "turn-ended": Term("ended its turn"),
    "not-recorded": Term("the log ends"),
}

MODES = {
    "plan": Term("", "plans, and changes nothing", "teal"),
    "default": Term("", "asks before edits and commands", "blue"),
    "dontAsk": Term("", "refuses whatever would need approval", "green"),
    "acceptEdits": Term("", "edits files without asking", "yellow"),
    "auto": Term("", "a model approves in the user's place", "violet"),
    "bypassPermissions": Term("", "skips the permission prompts", "red"),
    "untrusted": Term("", "asks before all but known safe commands", "teal"),
    "on-request": Term("", "asks when the model wants to leave the sandbox", "blue"),
    "on-failure": Term("", "asks when a command fails in the sandbox", "green"),
    "granular": Term("", "asks or refuses by kind of request", "violet"),
    "never": Term("", "never asks", "orange"),
    ABSENT: Term("not in the log", "", "pale"),
}

SANDBOXES = {
    "read-only": Term("", "commands cannot write", "teal"),
    "workspace-write": Term("", "commands can write in the project", "blue"),
    "danger-full-access": Term("", "no sandbox", "red"),
    ABSENT: Term("not in the log", "", "pale"),
}

RELATIONS = {
    "root": Term("from scratch"),
    "resume": Term("by resuming another"),
    "fork": Term("as a fork of another"),
    "subagent": Term("as a subagent"),
}

SIDE_FILES = {
    "subagent-manifest": Term("subagent descriptions"),
    "tool-result": Term("long tool results"),
    "model-calls": Term("logs of model calls"),
    "classifier-error": Term("errors of automatic review"),
}


def name_of(word: str, terms: Terms) -> str:
    """A word without a plain name is shown as it is."""
    return terms.get(word, Term("")).name or f"`{word}`"


def lowest(bucket: str) -> int:
    return int(re.split(r"[-+]", bucket)[0])


def ranges(buckets: Iterable[str]) -> Terms:
    """The buckets of a histogram, from the lowest."""
    return {
        bucket: Term(
            re.sub(r"[0-9]+", lambda n: f"{int(n[0]):,}", bucket).replace("-", " to ").replace("+", " or more")
        )
        for bucket in sorted(buckets, key=lowest)
    }


def _duration(bucket: str) -> str:
    low, _, high = bucket.rstrip("+").partition("-")
    if not high:
        return f"{int(low) / 1000:g} s or more"
    end = f"{(int(high) + 1) / 1000:g} s"
    return f"{int(low) / 1000:g} to {end}" if int(low) else f"under {end}"


DURATIONS = {bucket: Term(_duration(bucket)) for bucket in get_args(model.Milliseconds)}
