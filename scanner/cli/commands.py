"""The commands, and which of them a command line means."""

import functools
import importlib
import os
from typing import Any

import typer
from typer.main import get_command

from scanner.cli.options import with_no_store
from scanner.cli.usage import MaskingGroup

# Each is the function `command` of the module with its name.
QUESTIONS = {
    "What is in these files? Safe to publish, as `scan` itself is:": {
        "report": "Turn a scan, or several side by side, into Markdown or HTML",
        "diff": "Show how the format drifted between two scans",
        "merge": "Add up the scans of several machines or people",
        "verify": "Check that a scan is safe to publish",
        "sanitize": "Copy transcripts without anything private",
    },
    "What did the agent do, and who let it? Private:": {
        "open": "All of this in your browser",
        "audit": "What deserves a look, worst first",
        "search": "Find a text in prompts, replies, calls and output",
        "rules": "The audit's rules, each tried on its own examples",
        "calls": "Search and count the tool calls",
        "denials": "Who denied which call, why, and where",
        "sessions": "Conversations, with their resumes, forks and subagents",
        "timeline": "One session, in order",
        "files": "The files that were read or changed, and how",
        "restore": "Bring back a file as it was, also a deleted one",
        "blame": "Which prompt wrote each line of a file",
        "keep": "Keep the transcripts, so that they outlive their deletion",
        "bundle": "Pack conversations for a colleague, with checksums",
        "export": "Calls, denials and firings as Parquet, CSV or JSON lines",
        "unknown": "The words that were counted as <other>",
    },
    "Do my guards hold? Private; `scan-probe` tries them on the real CLI:": {
        "hooks": "Which hook failed, is slow, or let calls through",
        "settings": "The hooks and rules in force, and their mistakes",
    },
}
COMMANDS = {name: purpose for commands in QUESTIONS.values() for name, purpose in commands.items()}
PLAIN_SCAN = "scan"  # what a line without a command runs


class Commands(MaskingGroup):
    """A line need not name a command, and options may stand before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        name, rest = split(args)
        if name == PLAIN_SCAN:
            ctx.info_name = ""  # or its usage would read `scan scan`
        return super().parse_args(ctx, [name, *rest])

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return load(cmd_name)


@functools.cache
def load(name: str) -> Any:
    """Only this command's module is imported."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    settings = {"help_option_names": ["-h", "--help"]}
    register = app.command(name, epilog=_listing() if name == PLAIN_SCAN else None, context_settings=settings)
    register(with_no_store(importlib.import_module(f"scanner.cli.{name}").command))
    return get_command(app)


def split(arguments: list[str]) -> tuple[str, list[str]]:
    """The command, and the arguments without it."""
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    for place, word in enumerate(arguments):
        if word in COMMANDS and (not place or _first_operand(arguments, word) == place):
            return word, arguments[:place] + arguments[place + 1 :]
    return PLAIN_SCAN, arguments


def suggestion(arguments: list[str]) -> str | None:
    """The command that the first operand resembles, if it names no file."""
    import difflib

    place = _first_operand(arguments, PLAIN_SCAN)
    if place is None or split(arguments)[0] != PLAIN_SCAN:
        return None
    if not arguments[place].isalpha() or os.path.lexists(arguments[place]):
        return None
    return next(iter(difflib.get_close_matches(arguments[place].lower(), COMMANDS, 1, 0.65)), None)


def _first_operand(arguments: list[str], name: str) -> int | None:
    """The place of the first argument that is no option of this command or of `scan` itself, nor an option's value."""
    options = [option for each in {name, PLAIN_SCAN} for option in load(each).params]
    with_value = {flag for option in options if not getattr(option, "is_flag", True) for flag in option.opts}
    place = 0
    while place < len(arguments) and arguments[place] != "--":
        if arguments[place] == "-" or not arguments[place].startswith("-"):
            return place
        place += 2 if arguments[place] in with_value else 1
    return None


def _listing() -> str:
    groups = (
        "\n".join(["\b", question, *(f"  scan {name:<10}{purpose}" for name, purpose in commands.items())])
        for question, commands in QUESTIONS.items()
    )
    return "\n\n".join([*groups, "Each command has its own --help."])
