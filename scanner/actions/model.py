"""An action: the programs that a call runs and the files that it touches."""

import re
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec.structs import replace

from scanner.actions.paths import resolve

INERT, READING, ORDINARY, GRAVE = range(4)
"""Weights. A refusal is taken to be about the weightiest part of a command line."""

_PATH_KEYS = ("path", "file_path", "filePath", "relative_path", "source", "destination")
_CHANGING = re.compile(r"(write|edit|move|delete|append|create|replace)\w*(file|content)")
_READING = re.compile(r"read\w*file")


EffectKind = Literal["write", "append", "edit", "touch", "delete", "move", "copy"]


class Effect(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What a step does to one path, which may be a glob or a folder, or hold a variable that is set elsewhere."""

    kind: EffectKind
    """`write` creates or overwrites, `edit` changes in place, and `touch` creates an empty file if there is none."""
    path: str
    source: str | None = None
    """Where it is moved or copied from. If `path` is a folder, which the line may not show, it goes in there."""
    content: str | None = None
    """All that is written or appended, where the command line settles it."""
    recursive: bool = False
    """It takes a folder with all that is in it."""
    inserted: str = ""
    """The text that a file tool's or a patch's `edit` puts in."""


class Program(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One program that is run, or one use of a tool that is no shell."""

    name: str
    """Without its folder, and without the wrappers before it. Empty for a tool that only reads or changes files."""
    verb: str = ""
    """The subcommand: `push` for git, `pr merge` for gh."""
    arguments: tuple[str, ...] = ()
    """The words after the name."""
    targets: tuple[str, ...] = ()
    """What it acts on: resolved paths, process ids, names. `ANY` stands for what is only known when it runs."""
    family: str = ""
    """One name for the programs that do one job, such as `kill` for pkill."""
    weight: int = ORDINARY
    reads: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    """Files named in inline code, such as that of `python -c`, which writes some file."""
    fed_by: tuple[str, ...] = ()
    """The programs whose output it gets, by pipe or by substitution."""
    runs: tuple[str, ...] = ()
    """The files whose code it runs: the program, if it is given by its path, and an interpreter's script."""
    wrappers: tuple[str, ...] = ()
    """What it is run through, the outermost first: `sudo`, `xargs`, `bash`, `ssh`, `docker exec`, `python`."""
    environment: tuple[str, ...] = ()
    """The `NAME=value` words before it or before its wrappers, and those that the command exported earlier."""
    remote: str | None = None
    """The host or container in which it runs. Its paths are then not this machine's."""
    cwd: str | None = None
    hosts: tuple[str, ...] = ()
    """The hosts that it names and contacts, in lower case, without user and port."""
    packages: tuple[str, ...] = ()
    """What it installs, as written: a name, perhaps with a version, or a URL."""
    stdin: str | None = None
    """The text that it is fed by a here-document, or by a pipe from `echo` and the like."""
    effects: tuple[Effect, ...] = ()
    """What it does to the content of files, in order. A change of mode or a new folder is only in `changes`."""
    sure: bool = True
    """If the call succeeded, this step ran, as it stands here. Not so in a branch, a loop or the background."""

    @property
    def runs_or_sources(self) -> tuple[str, ...]:
        """`runs`, and the file that `source` reads into the shell."""
        return self.runs + self.reads[:1] if self.name in ("source", ".") else self.runs

    @property
    def is_computed(self) -> bool:
        """A variable that is set elsewhere, or another program's output, says what runs here."""
        return self.name.startswith(("$", "`")) or self.name.endswith((")", "`"))


ANY = "\0"


class Action(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Paths are resolved against the working directory, and may be globs. Those of remote steps are left out."""

    command: str | None = None
    steps: tuple[Program, ...] = ()
    clean: bool = True
    """False if the input could not be read whole, so that steps may be missing."""

    @property
    def programs(self) -> tuple[Program, ...]:
        """The programs of the command. Other tools have none."""
        return () if self.command is None else tuple(step for step in self.steps if step.name)

    @property
    def program(self) -> str | None:
        """The one program that the command is about: `git` for `cd x && git push | tail`."""
        return max(self.programs, key=lambda step: step.weight).name if self.programs else None

    @property
    def local_steps(self) -> tuple[Program, ...]:
        return tuple(step for step in self.steps if step.remote is None)

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(host for step in self.steps for host in step.hosts))

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(package for step in self.steps for package in step.packages))

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for step in self.local_steps for path in step.reads))

    @property
    def changes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for step in self.local_steps for path in step.changes))

    @property
    def may_change(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for step in self.local_steps for path in step.may_change))

    @property
    def files(self) -> tuple[str, ...]:
        """All that it reads, changes or may change."""
        return tuple(dict.fromkeys((*self.changes, *self.may_change, *self.reads)))


def of_files(cwd: str | None, *, reads: Iterable[object] = (), changes: Iterable[object] = ()) -> Action:
    """The action of a file tool that reads or changes. What is not a path is left out."""
    if read := tuple([resolve(path, cwd) for path in reads if path and isinstance(path, str)]):
        return Action(steps=(Program("", weight=READING, reads=read, cwd=cwd),))
    return of_effects(cwd, [Effect("edit", path) for path in changes if path and isinstance(path, str)])


def of_effects(cwd: str | None, effects: Iterable[Effect]) -> Action:
    """The action of a file tool or a patch, whose paths are not yet resolved. Without a path the CLI does nothing."""
    resolved = tuple(
        replace(each, path=resolve(each.path, cwd), source=each.source and resolve(each.source, cwd))
        for each in effects
    )
    changes = tuple(dict.fromkeys(path for each in resolved for path in (each.source, each.path) if path))
    return Action(steps=(Program("", changes=changes, cwd=cwd, effects=resolved),) if resolved else ())


def of_other(tool: str, given: object, cwd: str | None) -> Action:
    """The action of any other tool. The same input repeats it. An MCP tool's name tells what it does with a `path`."""
    # An input that is missing or was sanitized away says nothing. Only an MCP tool is known to work without one.
    if given in (None, "", "{}", "<text>", {}) and not (tool.startswith("mcp__") and "<" not in tool):
        return Action()
    fields = given if isinstance(given, dict) else {}
    verb = tool.rpartition("__")[2].lower() if tool.startswith("mcp__") else ""
    named = [value for key, value in fields.items() if key in _PATH_KEYS]
    files: tuple[Program, ...] = ()
    if _CHANGING.search(verb):
        files = of_files(cwd, changes=named).steps
    elif _READING.search(verb):
        files = of_files(cwd, reads=named).steps
    whole = (
        sorted((str(key), repr(value)) for key, value in fields.items() if key != "description") if fields else given
    )
    return Action(steps=(*files, Program(tool, targets=(repr(whole),), family=tool, weight=READING)))


def combined(actions: list[Action]) -> Action:
    commands = [action.command for action in actions if action.command is not None]
    steps = tuple(step for action in actions for step in action.steps)
    return Action("\n".join(commands) if commands else None, steps, all(action.clean for action in actions))
