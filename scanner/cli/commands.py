"""The commands, and which of them a command line means."""

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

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
        "audit": "What deserves a look, worst first",
        "calls": "Search and count the tool calls",
        "denials": "Who denied which call, why, and where",
        "sessions": "Conversations, with their resumes, forks and subagents",
        "timeline": "One session, in order",
        "export": "Calls, denials and firings as Parquet or CSV",
        "unknown": "The words that were counted as <other>",
    },
    "Do my guards hold? Private; `scan-probe` tries them on the real CLI:": {
        "hooks": "Which hook failed, is slow, or let calls through",
        "settings": "The hooks and rules in force, and their mistakes",
    },
}
COMMANDS = {name: purpose for commands in QUESTIONS.values() for name, purpose in commands.items()}
# Release 0.1 took these for paths. A script that publishes `scan sessions --json` must not get a private view.
_LATER = ("audit", "calls", "sessions", "settings")


def application(name: str | None) -> "Typer":
    """Only this command's module is imported. None is `scan` itself."""
    import typer

    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(epilog=None if name else _listing(), context_settings={"help_option_names": ["-h", "--help"]})(
        importlib.import_module(f"scanner.cli.{name or 'scan'}").command
    )
    return app


def split(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The command, and the arguments without it. Options may stand before it."""
    if arguments[:1] == ["help"] and not os.path.lexists("help"):
        arguments = [*arguments[1:], "--help"]
    if arguments and arguments[0] in _LATER and holds_records(arguments[0]) and _fits_a_scan(arguments):
        return None, arguments
    for place, word in enumerate(arguments):
        # After an option, a folder of transcripts that has a command's name is a PATH, as it has always been.
        if word in COMMANDS and (not place or (_first_operand(arguments, word) == place and not holds_records(word))):
            return word, arguments[:place] + arguments[place + 1 :]
    return None, arguments


def suggestion(arguments: list[str]) -> str | None:
    """The command that the first operand resembles, if it names no file."""
    import difflib

    place = _first_operand(arguments, None)
    if place is None or not arguments[place].isalpha() or os.path.lexists(arguments[place]):
        return None
    return next(iter(difflib.get_close_matches(arguments[place].lower(), COMMANDS, 1, 0.65)), None)


def holds_records(folder: str) -> bool:
    return any(Path(folder).rglob("*.jsonl*"))


def _fits_a_scan(arguments: list[str]) -> bool:
    """Whether `scan` itself takes all the options, and no path is `.` or one from the root."""
    from typer.main import get_command

    flags = {flag for option in get_command(application(None)).params for flag in option.opts}
    if any(word.startswith("--") and word.partition("=")[0] not in flags for word in arguments):
        return False
    while (place := _first_operand(arguments, None)) is not None:
        if arguments[place] == "." or os.path.isabs(arguments[place]):
            return False
        arguments = arguments[place + 1 :]
    return "-h" not in arguments


def _first_operand(arguments: list[str], name: str | None) -> int | None:
    """The place of the first argument that is no option of this command or of `scan` itself, nor an option's value."""
    from typer.main import get_command

    options = [option for each in {name, None} for option in get_command(application(each)).params]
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
