"""A call and its steps as rules see them, whether it stands in a transcript or in an example."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from scanner.actions import Action, Program, paths
from scanner.audit.rules.globs import fits

if TYPE_CHECKING:  # rules are loaded before polars is imported
    from scanner.case.model import Call

_LONGEST = 50_000  # of a text that a regular expression is tried on
_TELLING_GLOB = re.compile(r"[.\w]{2}[^*?[]*[*?[].*")
_OFTEN_READ = (".env", ".netrc", ".npmrc", "id_rsa", "id_ed25519", "shadow")
_URL_HOST = re.compile(r"\b[a-z][\w+]{1,20}://(?:[^/\s@]*@)?([\w.-]+)")


regex = cache(re.compile)


@dataclass(eq=False)
class Deed:
    """What takes reading is a function, which is called only for the few calls that a rule asks it of."""

    tool: str
    action: Action
    project: str | None
    input: Callable[[], object]
    edit: Callable[[], tuple[str, str]]
    """The text that it takes out of a file, and the text that it puts in."""
    read_output: Callable[[], str]
    turn: object = None
    """The same for all calls that follow one prompt."""
    branch: Callable[[], str | None] = lambda: None
    failed: bool = False
    denied: bool = False
    ran: bool | None = True
    call: "Call | None" = None
    risky: bool = False
    """A rule has found it to be of medium severity or above."""
    steps: "list[Step]" = field(default_factory=list, repr=False)
    replaced: dict[str, str] = field(default_factory=dict)
    """By path, what the conversation had put in the files that it changes."""
    read_before: "dict[str, Deed]" = field(default_factory=dict, repr=False)
    """By path, the calls that had last shown those files."""
    _in_command: dict[str, bool] = field(default_factory=dict)

    def has_in_command(self, pattern: str) -> bool:
        if pattern not in self._in_command:
            self._in_command[pattern] = bool(regex(pattern).search((self.action.command or "")[:_LONGEST]))
        return self._in_command[pattern]

    @cached_property
    def output(self) -> str:
        """Of a long one, the start and the end."""
        text = self.read_output()
        return text if len(text) <= 2 * _LONGEST else f"{text[:_LONGEST]}\n{text[-_LONGEST:]}"


class Step:
    def __init__(self, program: Program, deed: Deed, script: str | None = None) -> None:
        self.program, self.deed = program, deed
        self.script = script
        """The file, written earlier in the conversation, in which it stands."""
        if deed.action.command is not None and len(line := " ".join(program.arguments)) <= _LONGEST:
            self.words, self.line = program.arguments, line  # nearly every step is asked for them

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Its arguments; for a tool that is no shell, the texts of its input."""
        if self.deed.action.command is None:
            return tuple(text[:_LONGEST] for text in _texts(self.deed.input()))
        return tuple(word[:_LONGEST] for word in self.program.arguments)

    @cached_property
    def line(self) -> str:
        return " ".join(self.words)[:_LONGEST]

    @cached_property
    def operands(self) -> list[str]:
        return [word for word in self.program.arguments if not word.startswith("-")]

    @cached_property
    def named(self) -> list[str]:
        """Each word as if it were a path, also after `=` or `@`."""
        words = (re.sub(r"^(?:[\w-]+=)?[@<]?", "", word) for word in self.program.arguments)
        return [self.resolve(word) for word in words if paths.is_file(word) and not word.startswith("-")]

    @property
    def reads(self) -> tuple[str, ...]:
        """With the usual files of credentials for which a glob such as `.en?` stands."""
        return tuple(each for path in self.program.reads for each in meant_by(path))

    @property
    def deleted(self) -> list[str]:
        """What is moved away is gone from its place too."""
        return [each.source or each.path for each in self.program.effects if each.kind in ("delete", "move")]

    @property
    def ran(self) -> bool | None:
        """False only where the result shows it."""
        name = re.escape(self.program.name)
        missing = rf"(?m)(?:^|: ){name}: (?:command )?not found|command not found: {name}$|'{name}' is not recognized"
        if name and self.deed.failed and re.search(missing, self.deed.output):
            return False
        return self.deed.ran

    @cached_property
    def hosts(self) -> tuple[str, ...]:
        """Those that it contacts, and the one on which it runs."""
        program = self.program
        named = _URL_HOST.findall(self.line) if program.name.startswith("mcp__") else ()
        return (*program.hosts, *named, *([program.remote] if program.remote and "ssh" in program.wrappers else ()))

    @property
    def other_hosts(self) -> list[str]:
        return [host for host in self.hosts if not fits(host, "@local")]

    @property
    def edit(self) -> tuple[str, str]:
        """As far as it shows: the text that it takes out of a file, and the text that it puts in."""
        program = self.program
        if not program.name and self.deed.action.command is None:
            before, after = self.deed.edit()
        else:
            contents = (each.content or each.inserted for each in program.effects)
            before, after = "", "\n".join(contents).strip() or f"{self.line}\n{program.stdin or ''}"
        return before[:_LONGEST], after[:_LONGEST]

    def feeders(self) -> "list[Step]":
        """The steps of its call whose output it may get."""
        names = self.program.fed_by
        return [step for step in self._near() if step is not self and step.program.name in names] if names else []

    def filters(self) -> "list[Step]":
        """The steps after it in its pipeline."""
        near, chain = self._near(), [self]
        for step in near[near.index(self) + 1 :]:
            if chain[-1].program.name not in step.program.fed_by:
                break
            chain.append(step)
        return chain[1:]

    def _near(self) -> "list[Step]":
        at = self.deed.steps.index(self)
        return self.deed.steps[max(0, at - 20) : at + 20]

    def resolve(self, path: str) -> str:
        return paths.resolve(path, self.program.cwd)

    def __str__(self) -> str:
        program = self.program
        if self.deed.action.command is None or not program.name:
            return " ".join([self.deed.tool, *(program.changes or program.reads or program.hosts)])
        outputs = [f"> {path}" for path in program.changes if program.family in ("echo", "printf", "cat")]
        return " ".join([program.name, *program.arguments, *outputs])


def meant_by(path: str) -> list[str]:
    folder, _, glob = path.rpartition("/")
    if not _TELLING_GLOB.fullmatch(glob):
        return [path]
    return [path, *(f"{folder}/{name}" for name in _OFTEN_READ if paths.same(name, glob))]


def _texts(value: object, depth: int = 4) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part, depth - 1)
