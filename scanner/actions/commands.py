"""The action of a command line."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import get_args

from msgspec.structs import replace

from scanner import shell
from scanner.actions.known import Known, Weight, table
from scanner.actions.model import ANY, GRAVE, INERT, ORDINARY, Action, Program
from scanner.actions.operands import READERS, Use
from scanner.actions.paths import resolve

_DEEPEST = 6
_MOST_COMMANDS = 2000
_UNKNOWN = Known()
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_PLAIN_WORD = re.compile(r"[a-z][a-z0-9:_-]*")
_SPELLING = re.compile(r"\.exe$|(?<=^python)[0-9.]+(\.exe)?$|(?<=^pip)[0-9.]+$")


def of_command(command: str | Sequence[str], cwd: str | None) -> Action:
    """The action of a command line, or of a program's argument list."""
    if not isinstance(command, str):
        command = shell.script_of(tuple(command)) or shlex.join(command)
    reader = _Reader()
    reader.line(command, cwd and resolve(cwd, None), 0)
    return Action(command, tuple(reader.steps), reader.clean)


class _Reader:
    def __init__(self) -> None:
        self.steps: list[Program] = []
        self.clean = True

    def line(self, text: str, cwd: str | None, depth: int) -> None:
        if depth > _DEEPEST or len(self.steps) > _MOST_COMMANDS:
            self.clean = False
            return
        parsed = shell.parse(text, scripts=False)
        self.clean &= parsed.clean and len(parsed.commands) <= _MOST_COMMANDS
        variables = _constants(parsed.assignments)
        folders: dict[tuple[int, ...], str | None] = {(): cwd}
        places: dict[shell.Command, int] = {}
        for command in parsed.commands[:_MOST_COMMANDS]:
            scope = command.subshells
            here = next(folders[scope[:size]] for size in range(len(scope), -1, -1) if scope[:size] in folders)
            words = [_expanded(word, variables) for word in command.words]
            if words[:1] in (["cd"], ["pushd"]) and command.parent is None:
                folder = words[-1] if len(words) > 1 else "~"
                folders[scope] = cwd if folder == "-" else resolve(folder, here)
            redirects = [shell.Redirect(each.operator, _expanded(each.target, variables)) for each in command.redirects]
            source = self.steps[places[command.piped_from]] if command.piped_from in places else None
            places[command] = len(self.steps)
            self._command(words, redirects, source, here, depth)
            if command.parent in places:
                outer = self.steps[at := places[command.parent]]
                self.steps[at] = replace(outer, fed_by=(*outer.fed_by[-8:], self.steps[places[command]].name))

    def _command(
        self, words: list[str], redirects: list[shell.Redirect], source: Program | None, cwd: str | None, depth: int
    ) -> None:
        words, wrappers = _unwrapped(words)
        if "xargs" in wrappers:
            words = [word for word in words if word != "{}"] + _listed_by(source, words)
        stdin = "".join(each.target for each in redirects if each.operator.startswith("<<"))
        step = _program(words, redirects, stdin, cwd)
        if any(table().wrappers[wrapper].grave for wrapper in wrappers):
            step = replace(step, weight=GRAVE)
        if source:
            step = replace(step, fed_by=(*source.fed_by[-8:], source.name))
        script = " ".join(words[1:]) if step.name == "eval" else shell.script_of((step.name, *words[1:]))
        if script is None and step.family == "sh" and step.targets == (stdin,):
            script = stdin or (" ".join(source.arguments) if source and source.name == "echo" else None)
        self.steps.append(
            replace(step, weight=INERT, targets=(script,), reads=(), may_change=(), runs=()) if script else step
        )
        if script:
            self.line(script, cwd, depth + 1)
        elif step.name == "find" and depth < _DEEPEST:
            if "-delete" in words:
                self.steps[-1] = replace(step, family="rm", weight=GRAVE, changes=(*step.changes, *step.targets))
            if start := next((at + 1 for at, word in enumerate(words) if word in ("-exec", "-execdir")), 0):
                end = next((at for at in range(start, len(words)) if words[at] in (";", "+")), len(words))
                self._command([*words[start:end], *step.targets], [], None, cwd, depth + 1)


def _constants(assignments: Sequence[str]) -> dict[str, str]:
    """The variables that the line sets just once."""
    pairs = [assignment.partition("=") for assignment in assignments]
    times = Counter(name for name, _, _ in pairs)
    constants: dict[str, str] = {}
    for name, _, value in pairs:
        if times[name] == 1 and len(value := _expanded(value, constants)) <= 500:
            constants[name] = value
    return constants


def _expanded(word: str, variables: dict[str, str]) -> str:
    if not variables or "$" not in word:
        return word
    return _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), word, count=8)


def _name(word: str) -> str:
    return _SPELLING.sub("", word.replace("\\", "/").rpartition("/")[2].lower())


def _unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """The words of the program that is run in the end, and the wrappers before it."""
    known, passed = table().wrappers, list[str]()
    while words and len(passed) < 16:
        name = both if (both := " ".join(words[:2])) in known else _name(words[0])
        if not (wrapper := known.get(name)):
            break
        at = name.count(" ") + 1
        while at < len(words) and re.match(r"-|\w+=", words[at]):
            at += 2 if words[at] in wrapper.values.split() else 1
        if at + wrapper.operands >= len(words) or set(words[:at]) & set(wrapper.unless.split()):
            break
        words = words[at + wrapper.operands :]
        passed.append(name)
    return words, passed


def _listed_by(source: Program | None, words: list[str]) -> list[str]:
    """The operands that xargs adds, as far as the program before it tells."""
    if source and source.name == "find":
        return list(source.targets)
    if source and source.name in ("echo", "ls"):
        return [word for word in source.arguments if not word.startswith("-")]
    return ["$@"] if table().by_name.get(_name(words[0]), _UNKNOWN).family == "kill" else []


def _program(words: list[str], redirects: list[shell.Redirect], stdin: str, cwd: str | None) -> Program:
    name, arguments = _name(words[0]) if words else "", words[1:]
    if name == "python" and arguments[:1] == ["-m"] and arguments[1:]:
        name, arguments = arguments[1], arguments[2:]
    known = table().by_name.get(name, _UNKNOWN)
    use, verbs = Use(known, arguments, cwd, stdin), list[str]()
    while not known.operands and len(verbs) < known.verbs and use.operands and _PLAIN_WORD.fullmatch(use.operands[0]):
        verbs.append(use.operands.pop(0))
    if verbs and (special := table().by_name.get(f"{name} {verbs[0]}")):
        folder = resolve(use.options["-C"], cwd) if "-C" in use.options else cwd
        known, use = special, Use(special, arguments[arguments.index(verbs[0]) + 1 :], folder, stdin)
    READERS[known.operands](use)
    use.changes += use.files([*use.given(known.writes), *(each.target for each in redirects if each.writes)])
    use.reads += use.files(each.target for each in redirects if each.operator == "<")
    weight = max(get_args(Weight).index(known.weight), ORDINARY if use.changes else INERT)
    family = known.family or " ".join([name, *verbs])
    if family == "kill" and {"-0", "-l"} & set(arguments):
        family, weight, use.targets = "kill -0", INERT, [word for word in use.targets if word != ANY]
    if any(fnmatchcase(posixpath.basename(path), glob) for path in use.reads for glob in table().sensitive):
        weight = GRAVE
    return Program(
        name,
        " ".join(verbs),
        tuple(arguments),
        tuple(use.targets),
        family,
        weight,
        tuple(use.reads),
        tuple(use.changes),
        tuple(use.may_change),
        runs=(*use.files(word for word in words[:1] if "/" in word or word.endswith(".py")), *use.runs),
    )
