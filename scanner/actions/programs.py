"""One program's words to its step."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import get_args

import msgspec

from scanner import shell
from scanner.actions import network
from scanner.actions.known import Known, Weight, program_name, table
from scanner.actions.model import ANY, GRAVE, INERT, ORDINARY, Effect, Program
from scanner.actions.operands import READERS, Use
from scanner.actions.paths import resolve
from scanner.actions.printing import Text, printed

_UNKNOWN = Known()
_WEIGHTS = {name: weight for weight, name in enumerate(get_args(Weight))}
_SCRIPT_FILE = re.compile(r"[\\/]|\.(py|ps1|bat|cmd)$")
_PLAIN_WORD = re.compile(r"[a-z][a-z0-9:_-]*")


class Setting(msgspec.Struct, frozen=True):
    """All that a program is started with, but for its words."""

    cwd: str | None
    dialect: str = "bash"
    remote: str | None = None
    wrappers: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    redirects: tuple[shell.Redirect, ...] = ()
    shell_folder: str | None = None
    stdin: Text | None = None
    source: Program | None = None
    """The program that feeds it through a pipe."""
    settled: bool = True
    """Its words are just what it gets."""
    sure: bool = True
    decides: bool = True
    """If the call succeeded, it did."""
    depth: int = 0


def step_of(words: Sequence[str], setting: Setting) -> tuple[Program, Use, Text | None]:
    """With how it is used, and what it prints."""
    name, arguments = program_name(words[0]) if words else "", words[1:]
    if name == "python" and len(arguments) > 1 and arguments[0] == "-m":
        name, arguments = arguments[1], arguments[2:]
    use, verbs = _use(name, arguments, setting)
    known = use.known
    READERS[known.operands](use)
    output = printed(name, arguments, setting.settled, setting.stdin) if name or not words else None
    for path in use.files(use.given(known.writes)) if known.writes else ():
        use.affect(Effect("write", path))
    if setting.redirects and any(map(_opens_file, setting.redirects)):  # which the shell opens, in its own folder
        by_shell = Use(_UNKNOWN, (), setting.shell_folder or setting.cwd, windows=use.windows)
        use.affect(*_redirected(by_shell, setting, output))
        use.reads += by_shell.files(each.target for each in setting.redirects if each.operator == "<")
    weight = max(_WEIGHTS[known.weight], ORDINARY if use.changes else INERT)
    family = known.family or " ".join([name, *verbs])
    if family == "kill" and {"-0", "-l"} & set(arguments):
        family, weight, use.targets = "kill -0", INERT, [word for word in use.targets if word != ANY]
    if name == "find" and "-delete" in use.options:
        family, weight = "rm", GRAVE
    if any(map(_is_sensitive, use.reads)) or (setting.wrappers and any(map(table().is_grave, setting.wrappers))):
        weight = GRAVE
    source = setting.source
    own_file = use.files(words[:1]) if words and _SCRIPT_FILE.search(words[0]) else ()
    step = Program(
        name,
        " ".join(verbs),
        tuple(arguments),
        tuple(use.targets),
        family,
        weight,
        tuple(use.reads),
        tuple(use.changes),
        tuple(use.may_change),
        fed_by=(*source.fed_by[-8:], source.name) if source else (),
        runs=(*own_file, *use.runs),
        wrappers=setting.wrappers,
        environment=setting.environment,
        remote=setting.remote,
        cwd=use.cwd,
        hosts=network.hosts(use, setting.redirects, setting.environment),
        packages=network.packages(use),
        stdin=setting.stdin.text if setting.stdin else None,
        effects=tuple(use.effects),
        sure=setting.sure,
    )
    return step, use, output


def is_output(redirect: shell.Redirect) -> bool:
    """Whether it takes the standard output."""
    return ">" in redirect.operator and redirect.descriptor in ("", "1", "*")


def _opens_file(redirect: shell.Redirect) -> bool:
    return redirect.operator == "<" or (redirect.writes and redirect.target != "/dev/null")


def _use(name: str, arguments: Sequence[str], setting: Setting) -> tuple[Use, list[str]]:
    """By the most exact entry of the table, and the subcommands."""
    known, windows = table().by_name.get(name, _UNKNOWN), setting.dialect != "bash"
    use, verbs = Use(known, arguments, setting.cwd, setting.stdin, windows), list[str]()
    while not known.operands and len(verbs) < known.verbs and use.operands and _PLAIN_WORD.fullmatch(use.operands[0]):
        verbs.append(use.operands.pop(0))
    if name == "git" and "-C" in use.options:
        use.cwd = resolve(use.options["-C"], setting.cwd)
    if name == "bun" and arguments and f"bun {arguments[0]}" in table().by_name:  # else it runs a script
        verbs = [arguments[0]]
    for count in range(len(verbs), 0, -1):
        if special := table().by_name.get(" ".join([name, *verbs[:count]])):
            rest = arguments[arguments.index(verbs[count - 1]) + 1 :]
            return Use(special, rest, use.cwd, setting.stdin, windows), verbs[:count]
    return use, verbs


def _redirected(use: Use, setting: Setting, output: Text | None) -> Iterator[Effect]:
    outputs = [each for each in setting.redirects if is_output(each)]
    for redirect in setting.redirects:
        is_whole = len(outputs) == 1 and redirect is outputs[0] and not redirect.shared and not use.windows
        content = output.text if is_whole and output and output.exact else None
        for path in use.files([redirect.target] if redirect.writes else []):
            if redirect.operator == "<>":
                yield Effect("edit", path)
            else:
                yield Effect("append" if ">>" in redirect.operator else "write", path, content=content)


@functools.lru_cache(2048)
def _is_sensitive(path: str) -> bool:
    return bool(table().sensitive_name.match(path.rpartition("/")[2]))
