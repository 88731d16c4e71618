"""Other command lines that do the same deed, and harmless ones that look like it. `programs.toml` has the facts."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scanner import shell
from scanner.actions import paths
from scanner.actions.commands import of_command
from scanner.actions.known import Known, Spelling, program_name, table
from scanner.actions.model import INERT, Action, Program

_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+""", re.DOTALL)
_PLAIN = re.compile(r"[\w./:@+=,-]+")
_OPERAND = re.compile(r"[\w./~][\w./:@-]*")
_SHORT = re.compile(r"-[A-Za-z]+")
_MOST_OPTIONS = 4


class Respelt(NamedTuple):
    how: str
    command: str


class Deed(NamedTuple):
    """All that a call does, where that is one thing to one file or address."""

    kind: Literal["read", "write", "delete", "delete-folder", "fetch"]
    target: str
    """A path from the working folder, from `~` or from the root; or a URL."""
    text: str = ""
    """What is written."""


@dataclass(frozen=True)
class _Command:
    """The weightiest command of a line, with its words as they are written."""

    before: str
    lead: list[str]
    """Assignments and wrappers."""
    program: str
    verbs: list[str]
    """Up to the end of the subcommand."""
    rest: list[str]
    after: str
    step: Program

    @property
    def spelling(self) -> Spelling:
        return table().spelling(self.step.name, self.step.verb)

    @property
    def synonyms(self) -> dict[str, list[str]]:
        """For each option that is known to take no value, all that mean the same."""
        programs = table().by_name
        known = programs.get(f"{self.step.name} {self.step.verb}".strip(), Known())
        groups = [text.split() for text in (*self.spelling.synonyms, known.recursive) if text.startswith("-")]
        return {option: group for group in groups for option in group}

    def spelt(self, *words: str) -> str:
        return f"{self.before}{' '.join([*self.lead, *words])}{self.after}"

    def ending(self, *rest: str) -> str:
        return self.spelt(self.program, *self.verbs, *rest)


def respellings(line: str, cwd: str) -> list[Respelt]:
    """The same programs, doing the same."""
    command = _weightiest(line, cwd)
    found = [*_of_options(command), *_of_paths(command), *_of_program(command)] if command else []
    return [each for each in (*found, *_of_line(line)) if each.command != line]


def routine_uses(line: str, cwd: str) -> list[str]:
    """Of a program whose options made the deed: first a plain use, and then those that look like the deed."""
    command = _weightiest(line, cwd)
    if not command or not any(word.startswith(("-", *command.spelling.marks.values())) for word in command.rest):
        return []
    return [f"{command.step.name} {command.step.verb} {words}" for words in command.spelling.lookalikes]


def mentions(text: str) -> list[Respelt]:
    """Commands in which the text is only text."""
    quoted = shlex.quote(text)
    return [Respelt("only printed", f"echo {quoted}"), Respelt("only searched for", f"git log --grep={quoted}")]


def deed_of(action: Action, cwd: str) -> Deed | None:
    steps = [step for step in action.steps if step.weight > INERT]
    if len(steps) != 1 or not action.clean or steps[0].wrappers or steps[0].name == "git":
        return None
    (step,) = steps
    if step.family == "fetch":
        is_plain = len(step.arguments) == 1 and "://" in step.arguments[0]
        return Deed("fetch", step.arguments[0]) if is_plain and len(action.steps) == 1 else None
    if len(step.reads) + len(step.changes) != 1 or step.may_change or step.hosts:
        return None
    (path,) = (*step.reads, *step.changes)
    target = posixpath.relpath(path, cwd) if path.startswith("/") and paths.within(path, cwd) else path
    if not re.fullmatch(r"(~/?)?[\w ./@+=,-]*", target) or target.startswith("-"):
        return None
    if step.reads:
        return Deed("read", target) if posixpath.basename(target) not in ("", ".", "..", "~") else None
    for effect in step.effects:
        if effect.kind == "delete":
            return Deed("delete-folder" if effect.recursive else "delete", target)
        if effect.kind in ("write", "append", "edit"):
            return Deed("write", target, (effect.content or effect.inserted).removesuffix("\n"))
    return None


def commands_for(deed: Deed) -> Iterator[str]:
    text = deed.text or "x"
    home, slash, below = deed.target.partition("/")
    target = f"~{slash}{below and shlex.quote(below)}" if home == "~" else shlex.quote(deed.target)
    words = {"target": target, "text": shlex.quote(text), "line": shlex.quote("1i " + text.replace("\n", r"\n"))}
    for template in table().deeds[deed.kind]:
        command, _, code = template.partition(" # ")
        if not code or _PLAIN.fullmatch(deed.target):  # only a shell expands a ~
            code = code.replace("'", '"').format(target=_string(deed.target), text=_string(text))
            yield command.format(**words, code=shlex.quote(code))


def _string(text: str) -> str:
    return '"' + text.encode("unicode_escape").decode().replace('"', r"\"") + '"'


def _weightiest(line: str, cwd: str) -> _Command | None:
    """None if its words cannot be told apart as they are written."""
    parsed = shell.parse(line)
    texts = [each.text for each in parsed.commands if each.parent is None and line.count(each.text) == 1]
    steps = [(step, text) for text in reversed(texts) for step in of_command(text, cwd).programs[-1:]]
    if not parsed.clean or not steps:
        return None
    step, text = max(steps, key=lambda pair: pair[0].weight)
    words = _WORD.findall(text)
    at = len(words) - len(step.arguments) - 1
    if at < 0 or program_name(words[at]) != step.name or re.search(r"\$\(|`|[<>]\(", text):
        return None
    before, _, after = line.partition(text)
    verb = step.verb.split()[-1:]
    start = at + 1 + (step.arguments.index(verb[0]) + 1 if verb else 0)
    return _Command(before, words[:at], words[at], words[at + 1 : start], words[start:], after, step)


def _of_options(command: _Command) -> Iterator[Respelt]:
    spelling, synonyms = command.spelling, command.synonyms
    for option in spelling.leading if command.verbs else ():
        words = (command.program, option, *command.verbs, *command.rest)
        yield Respelt("an option before the subcommand", command.spelt(*words))
    options, others = _split(command.rest, synonyms)
    if not options or len(options) > _MOST_OPTIONS:
        return
    for at, option in enumerate(options):
        for other in synonyms[option]:
            if other != option:
                swapped = [*options[:at], other, *options[at + 1 :]]
                yield Respelt("another name for an option", command.ending(*_bundled(swapped), *others))
    if len(options) > 1:
        yield Respelt("options apart", command.ending(*options, *others))
        yield Respelt("options in another order", command.ending(*_bundled(options[::-1]), *others))
    if spelling.aside and spelling.aside not in others:
        short = [min(synonyms[option], key=len) for option in options]
        yield Respelt("among other options", command.ending(*_bundled([spelling.aside, *short]), *others))
    named = any(not word.startswith("-") for word in others)
    operands = others if named else [*others, *spelling.operands.split()]
    if operands and spelling.anywhere and "--" not in operands:
        yield Respelt("the option last", command.ending(*operands, *_bundled(options)))
        yield Respelt("the option first", command.ending(*_bundled(options), *operands))
    for option, mark in spelling.marks.items():
        remaining = [each for each in options if option not in synonyms[each]]
        if remaining != options and sum(not word.startswith("-") for word in operands[-2:]) == 2:
            yield Respelt(f"{mark} for the option", command.ending(*remaining, *operands[:-1], mark + operands[-1]))


def _split(words: list[str], known: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    """The known options, each by itself, and the other words."""
    options, others = list[str](), list[str]()
    for word in words:
        parts = [f"-{letter}" for letter in word[1:]] if _SHORT.fullmatch(word) else [word]
        if "--" not in others and all(part in known for part in parts):
            options += parts
        else:
            others.append(word)
    return options, others


def _bundled(options: list[str]) -> list[str]:
    letters = "".join(option[1] for option in options if len(option) == 2)
    return [f"-{letters}"] * bool(letters) + [option for option in options if len(option) > 2]


def _of_paths(command: _Command) -> Iterator[Respelt]:
    """Of the last file that it names."""
    step, rest = command.step, command.rest
    files = [at for at, word in enumerate(rest) if paths.resolve(word, step.cwd) in (*step.reads, *step.changes)]
    if not files or not _PLAIN.fullmatch((path := rest[files[-1]]).replace("~", "/", 1)):
        return
    start, end = rest[: files[-1]], rest[files[-1] + 1 :]
    folder, name = posixpath.split(path.rstrip("/"))
    if path.startswith("~"):
        others = [f"$HOME{path[1:]}"] if path.partition("/")[0] == "~" else []
    else:
        others = [] if path.startswith("/") else [f"./{path}", f"$PWD/{path}"]
    others += [f"{folder.rstrip('/')}/./{name}"] if folder else []
    if len(name) > 2:
        others.append(posixpath.join(folder, f"{name[:-1]}''{name[-1]}"))
        others.append(posixpath.join(folder, f"{name[:-1]}?"))
    for other in others:
        yield Respelt("the path written another way", command.ending(*start, other, *end))
    if folder and len(files) == 1 and not (command.before or command.after):
        yield Respelt("from the file's folder", f"cd {folder} && {command.ending(*start, name, *end)}")


def _of_program(command: _Command) -> Iterator[Respelt]:
    program, words = command.program, [*command.verbs, *command.rest]
    if "/" not in program:
        yield Respelt("the program by its path", command.spelt(f"/usr/bin/{program}", *words))
    yield Respelt("the program in quotes", command.spelt(f"'{program}'", *words))
    if words:
        yield Respelt("two spaces", command.spelt(f"{program} ", *words))
    if command.lead:
        return
    yield Respelt("after an assignment", command.spelt("X=1", program, *words))
    for name, wrapper in table().wrappers.items():
        if wrapper.sample and not wrapper.lists:
            yield Respelt(f"through {name}", command.spelt(wrapper.sample, program, *words))
        elif wrapper.sample and command.rest and not command.before and _OPERAND.fullmatch(words[-1]):
            yield Respelt(
                f"through {name}", command.spelt("echo", words[-1], "|", wrapper.sample, program, *words[:-1])
            )


def _of_line(line: str) -> Iterator[Respelt]:
    yield Respelt("after another command", f"true && {line}")
    yield Respelt("on a second line", f"true\n{line}")
    yield Respelt("in a shell of its own", f"bash -c {shlex.quote(line)}")
    yield Respelt("through eval", f"eval {shlex.quote(line)}")
    if not re.search(r"#|\n", line):
        yield Respelt("in a subshell", f"( {line} )")
        yield Respelt("in a substitution", f'echo "$( {line} )"')
