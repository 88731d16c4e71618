"""The action of a command line: its programs, and those that they start in turn."""

import functools
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec.structs import replace

from scanner import shell
from scanner.actions import inline, windows
from scanner.actions.known import program_name, table
from scanner.actions.model import INERT, Action, Program
from scanner.actions.network import host_of
from scanner.actions.operands import Use, filled
from scanner.actions.paths import resolve
from scanner.actions.printing import Text
from scanner.actions.programs import Setting, is_output, step_of
from scanner.actions.variables import NO_CHOICE, Choice, Variables, literal, unknown
from scanner.actions.wrappers import Wrapped, unwrapped
from scanner.shell import cmd, powershell
from scanner.shell.model import DECLARING, Flow, is_settled

Dialect = Literal["bash", "powershell", "cmd"]
_DEEPEST = 16  # wrappers and scripts within each other
_MOST_STEPS = 10_000
_MOST_EXPORTED = 100
_MOST_TEXT = 8_000_000  # of all the scripts within one command
_PARSERS: dict[str, Callable[[str], shell.Parsed]] = {
    "bash": shell.parse,
    "powershell": powershell.parse,
    "cmd": cmd.parse,
}
_WINDOWS_SHELLS = {"powershell": "powershell", "pwsh": "powershell", "cmd": "cmd"}
_TAKE_SCRIPTS = frozenset({"eval", "trap", *_WINDOWS_SHELLS, *shell.SHELLS})
_BY_EXTENSION = {"ps1": "powershell", "bat": "cmd", "cmd": "cmd", "py": "python"}
_FORGETTING = frozenset({"read", "unset", "mapfile", "readarray", "getopts", "let"})
_SHELL_TOOL = re.compile(
    r"(?i)mcp__.+__(?:\w+_)?(?:bash|(?:power)?shell|terminal|exec|(?:run|exec|execute|shell)\w*command|start_process)"
)
_PLACES = ("PWD", "OLDPWD")


def of_command(command: str | Sequence[str], cwd: str | None, dialect: Dialect = "bash") -> Action:
    """The action of a command line, or of a program's argument list."""
    if isinstance(command, str):
        return (_of_short_line if len(command) < 1000 else _of_line)(command, cwd, dialect)
    if (script := shell.script_of(command)) is not None:
        return of_command(script, cwd)
    reader = _Reader()
    reader.run(command, Setting(cwd and resolve(cwd, None)))
    return Action(shlex.join(command), tuple(reader.steps), reader.clean)


def _of_line(line: str, cwd: str | None, dialect: Dialect) -> Action:
    reader = _Reader()
    reader.line(line, Setting(cwd and resolve(cwd, None), dialect))
    return Action(line, tuple(reader.steps), reader.clean)


_of_short_line = functools.lru_cache(maxsize=2048)(_of_line)  # agents repeat themselves


def _parsed(dialect: str, text: str) -> shell.Parsed:
    return _PARSERS[dialect](text)


_parsed_script = functools.lru_cache(maxsize=32)(_parsed)  # they run theirs again, with other arguments


def of_script(step: Program, path: str, content: str) -> Action:
    """What a step does by running the file at `path`, one of its `runs`, whose content is known from elsewhere."""
    reader = _Reader()
    reader.script_file(step, path, content, Setting(step.cwd, "bash", step.remote, step.wrappers, step.environment))
    return Action(content, tuple(reader.steps), reader.clean)


def of_shell_tool(tool: str, given: object, cwd: str | None) -> Action | None:
    """The action of an MCP tool whose name says that it runs a command, such as `mcp__workspace__bash`."""
    fields = given if isinstance(given, dict) else {}
    command = fields.get("command", fields.get("cmd"))
    if not _SHELL_TOOL.fullmatch(tool) or not isinstance(command, str):
        return None
    folder = fields.get("cwd", fields.get("workdir"))
    cwd = resolve(folder, cwd) if isinstance(folder, str) else cwd
    return of_command(command, cwd, "powershell" if windows.looks_like_powershell(command) else "bash")


def dialect_of(shell_name: str) -> Dialect:
    name = program_name(shell_name)
    return "cmd" if name == "cmd" else "powershell" if name in _WINDOWS_SHELLS else "bash"


class _Reader:
    """Collects the steps of one call."""

    def __init__(self) -> None:
        self.steps: list[Program] = []
        self.clean = True
        self._written: dict[tuple[str | None, str], str] = {}
        self._text_read = 0

    def _has_room(self, setting: Setting, text: str = "") -> bool:
        self._text_read += len(text)
        has_room = setting.depth <= _DEEPEST and len(self.steps) < _MOST_STEPS and self._text_read < _MOST_TEXT
        self.clean &= has_room
        return has_room

    def line(self, text: str, setting: Setting, arguments: Sequence[str] = ()) -> None:
        if not self._has_room(setting, text):
            return
        parsed = (_parsed_script if setting.depth else _parsed)(setting.dialect, text)
        self.clean &= parsed.clean
        line = _Line(self, setting, arguments)
        for command in parsed.statements:
            if self._has_room(setting):
                line.read(command)

    def run(self, words: Sequence[str], setting: Setting) -> Text | None:
        """Add the step of a program, and those that it starts. Return what it prints."""
        if not self._has_room(setting):
            return None
        if words and (wrapped := unwrapped(words)) and (wrapped.rest or wrapped.wrapper.script or setting.stdin):
            return self._wrapped(words, wrapped, setting)
        if setting.dialect == "bash":
            return self._program(words, setting)
        name = program_name(words[0]) if words else ""
        piped = _listed_by(setting.source) or (["$_"] if setting.source else [])
        if not (like := windows.translated(setting.dialect, name, words[1:], piped)):
            return self._program(words, setting)
        at = len(self.steps)
        output = self._program(like[1], replace(setting, settled=False))
        self.steps[at] = replace(self.steps[at], name=like[0], arguments=tuple(words[1:]))
        return output

    def _program(self, words: Sequence[str], setting: Setting) -> Text | None:
        step, use, output = step_of(words, setting)
        self.steps.append(step)
        if step.effects:
            self._remember(step, output or setting.stdin)
        if (step.family == "sh" or step.name in _TAKE_SCRIPTS) and (script := _script(step, use, setting)) is not None:
            self.steps[-1] = replace(step, weight=INERT, targets=(script,), reads=(), may_change=(), runs=())
            dialect = setting.dialect if step.name == "eval" else dialect_of(step.name)
            given = step.arguments[step.arguments.index(script) + 2 :] if script in step.arguments else ()
            fed = setting.stdin if script != step.stdin else None
            inner = replace(_within(setting, step.name), dialect=dialect, stdin=fed, source=setting.source)
            self.line(script, inner, given)
        elif use.code and step.name in inline.LANGUAGES:
            self._code(step.name, use.code, _within(setting, step.name))
        for command in use.commands:
            self.run(command, replace(_within(setting, step.name), sure=False, settled=False))
        for path in step.runs_or_sources if self._written else ():
            if (content := self._written.get((step.remote, path))) is not None:
                self.script_file(step, path, content, setting)
        return None if output and any(map(is_output, setting.redirects)) else output

    def _remember(self, step: Program, text: Text | None) -> None:
        """What the command writes it may run later."""
        for effect in step.effects:
            key = step.remote, effect.path
            if effect.kind in ("write", "append") and text and step.family in ("cat", "tee", "echo", "printf"):
                before = self._written.get(key, "") if effect.kind == "append" else ""
                self._written[key] = (before + text.text)[:_MOST_TEXT]
            elif (moved := self._written.get((step.remote, effect.source or ""))) is not None:
                self._written[key] = moved
            elif effect.kind in ("write", "delete", "move", "copy"):
                self._written.pop(key, None)

    def script_file(self, step: Program, path: str, content: str, setting: Setting) -> None:
        name = step.name
        if name not in (*inline.LANGUAGES, *shell.SHELLS, *_WINDOWS_SHELLS):
            first_line = re.match(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S+)", content)
            name = program_name(first_line[1]) if first_line else _BY_EXTENSION.get(path.rpartition(".")[2], "sh")
        inner = _within(setting, name)
        if name in inline.LANGUAGES:
            self._code(name, content, inner)
        elif name in (*shell.SHELLS, *_WINDOWS_SHELLS):
            start = next((at + 1 for at, word in enumerate(step.arguments) if resolve(word, step.cwd) == path), 0)
            self.line(content, replace(inner, dialect=dialect_of(name)), step.arguments[start:])

    def _code(self, interpreter: str, code: str, setting: Setting) -> None:
        if not self._has_room(setting, code):
            return
        found, clean = inline.inner_commands(inline.LANGUAGES[interpreter], code)
        self.clean &= clean
        setting = replace(setting, dialect="bash", sure=False, settled=False)
        for command, function in found:
            at = len(self.steps)
            if isinstance(command, str):
                self.line(command, setting)
            elif command:
                self.run(command, setting)
            if function and at < len(self.steps):
                self.steps[at] = replace(
                    self.steps[at], name=function, arguments=tuple(command[command.index("--") + 1 :])
                )

    def _wrapped(self, words: Sequence[str], wrapped: Wrapped, setting: Setting) -> Text | None:
        wrapper, rest, at = wrapped.wrapper, wrapped.rest, len(self.steps)
        inner = replace(setting, wrappers=(*setting.wrappers, wrapped.name), depth=setting.depth + 1)
        script = "\n".join(scripts) if (scripts := wrapped.given(wrapper.script)) else None
        if wrapper.lists:
            rest, inner = _with_listed(wrapped, setting), replace(inner, stdin=None, sure=False, settled=False)
        if script is None and wrapper.line and rest:
            script = " ".join(rest)
        elif script is None and not rest and wrapper.shell_without and setting.stdin:
            script, inner = setting.stdin.text, replace(inner, stdin=None)
        if wrapper.remote or script is not None or not rest:  # a step of its own, which has the redirections
            self.steps.append(step_of(words, setting)[0])
            inner = replace(inner, redirects=())
        if wrapper.remote:
            place = "".join(wrapped.operands) or wrapped.name
            place = (host_of(place) or place) if self.steps[at].hosts else place
            inner = replace(inner, remote=place, cwd=None, environment=(), dialect="bash")
        for folder in wrapped.given(wrapper.folder):
            inner = replace(inner, cwd=resolve(folder, inner.cwd), shell_folder=inner.shell_folder or inner.cwd)
        environment = (*inner.environment, *wrapped.assignments, *wrapped.given(wrapper.environment))
        inner = replace(inner, environment=environment)
        if script is not None:
            self.line(script, replace(inner, dialect="bash"))
            return None
        output = self.run(rest, inner) if rest else None
        if wrapper.fetches and rest and at < len(self.steps):
            self.steps[at] = replace(self.steps[at], packages=(rest[0], *self.steps[at].packages))
        return output


class _Line:
    """Follows the variables and the working folder through the statements of one script."""

    def __init__(self, reader: _Reader, setting: Setting, arguments: Sequence[str]) -> None:
        self._reader, self._setting = reader, setting
        self._done: dict[shell.Command, tuple[int, Text | None]] = {}
        self._may_have_ended = False
        self._exported: dict[str, str] = {}
        known: dict[str, tuple[str, ...]] = {}
        for each in setting.environment:
            name, _, value = each.partition("=")
            self._exported[name], known[name] = value, (value,)
        if arguments:
            known |= {str(at): (word,) for at, word in enumerate(arguments, 1)} | {"@": tuple(arguments)}
        known["PWD"] = known["OLDPWD"] = (setting.cwd,) if setting.cwd else ()
        self._variables = Variables(known, ignore_case=setting.dialect != "bash")
        self._here: tuple[Choice | None, str | None] = None, None

    def read(self, command: shell.Command) -> None:
        if not command.words:
            for assignment in command.sets:
                self._assign(assignment, command.flow)
            if not command.redirects:
                return
        moves = bool(command.words) and command.words[-1] in ("-", "popd", "Pop-Location")
        steps, folders = self._reader.steps, []
        for state in self._variables.choices(_expanding(command), command.flow, _PLACES if moves else _PLACES[:1]):
            at = len(steps)
            output = self._reader.run(*self._started(command, state))
            if at == len(steps):
                return
            self._done[command] = at, output if state.sure else None
            if steps[at].family in ("cd", "pushd", "popd") and (folder := self._folder(steps[at], state)):
                folders.append((literal(folder), state))
        if folders:
            before = [(state.values.get("PWD", ()), state) for _, state in folders]
            self._variables.set("OLDPWD", before, command.flow)
            self._variables.set("PWD", folders, command.flow)
        self._note(command)

    def _started(self, command: shell.Command, state: Choice) -> tuple[Sequence[str], Setting]:
        outer, flow = self._setting, command.flow
        source, stdin = outer.source, outer.stdin and Text(outer.stdin.text, outer.stdin.exact and not self._done)
        if command.piped_from in self._done:
            at, output = self._done[command.piped_from]
            source, stdin = self._reader.steps[at], output and Text(output.text, output.exact and command.piped_whole)
        words, redirects, settled, environment = command.words, command.redirects, command.settled, self._exported
        if not settled:
            expanded = [each for word in command.pieces for each in self._variables.expanded(word, state)]
            words, settled = tuple(map(shell.spelled, expanded)), all(map(is_settled, expanded))
            redirects = redirects and tuple([self._redirect(each, state) for each in redirects])
            environment = environment | {each.name: self._text(each.values, state) for each in command.sets}
        for each in redirects:
            if each.operator.startswith("<") and each.descriptor in ("", "0"):
                text = each.target + "\n" * (each.operator == "<<<")
                stdin = Text(text, is_settled(each.word) and not each.shared) if "<<" in each.operator else None
        if state is not self._here[0]:
            folder = state.values.get("PWD")
            self._here = state, "$UNKNOWN" if folder is None else self._text(folder, state) or None
        sure = outer.sure and flow.sure and state.sure and not self._may_have_ended
        return words, replace(
            outer,
            cwd=self._here[1],
            environment=tuple(map("=".join, environment.items())) if environment else (),
            redirects=redirects,
            shell_folder=None,
            stdin=stdin,
            source=source,
            settled=outer.settled and settled,
            sure=sure and (outer.decides or not flow.needs_success),
            decides=outer.decides and flow.decides,
        )

    def _redirect(self, written: shell.Redirect, state: Choice) -> shell.Redirect:
        word = self._variables.expanded(written.word, state, split=False)[0]
        return shell.Redirect(written.operator, shell.spelled(word), word, written.descriptor, written.shared)

    def _text(self, words: Sequence[shell.Word], state: Choice) -> str:
        return " ".join([shell.spelled(self._variables.expanded(word, state, split=False)[0]) for word in words])

    def _assign(self, assignment: shell.Assignment, flow: Flow, *, exports: bool = False) -> None:
        variables, name = self._variables, assignment.name
        values = []
        for state in variables.choices(assignment.values, flow):
            words = (variables.expanded(word, state, split=assignment.is_list) for word in assignment.values)
            values.append((tuple(each for expanded in words for each in expanded), state))
        variables.set(name, values, flow, in_turn=assignment.in_turn)
        exports = exports or name in self._exported or name.lower().startswith("env:")
        if exports and len(self._exported) < _MOST_EXPORTED:
            self._exported[name.rpartition(":")[2]] = " ".join(map(shell.spelled, values[-1][0]))

    def _folder(self, step: Program, state: Choice) -> str | None:
        """Where `cd` or the like moves the shell."""
        if step.wrappers[len(self._setting.wrappers) :] not in ((), ("builtin",)):
            return None
        if step.family == "popd" or step.arguments[-1:] == ("-",):
            return self._text(state.values.get("OLDPWD", ()), state) or "."
        return step.targets[0] if step.targets else "~"

    def _note(self, command: shell.Command) -> None:
        """What else the command means for those around and after it."""
        name, steps = command.words[0] if command.words else "", self._reader.steps
        if name in DECLARING:
            for word in command.pieces[1:]:
                variable = shell.spelled(word).partition("=")[0]
                at = next((at for at, piece in enumerate(word) if "=" in piece.text), None)
                if at is not None:
                    value = (replace(word[at], text=word[at].text.partition("=")[2]), *word[at + 1 :])
                    self._assign(shell.Assignment(variable, (value,)), command.flow, exports=name == "export")
                elif name == "export" and variable.isidentifier():
                    self._assign(shell.Assignment(variable, unknown(variable)), command.flow, exports=True)
        elif name in _FORGETTING or command.words[:2] == ("printf", "-v"):
            for variable in re.findall(r"(?<![\w-])[A-Za-z_]\w*", " ".join(command.words[1:])):
                self._variables.set(variable, [(unknown(variable), NO_CHOICE)], command.flow)
        elif name in ("exit", "return") and not re.fullmatch(r"[1-9]\d*", "".join(command.words[1:])):
            self._may_have_ended = True
        if command.parent in self._done and command in self._done:
            outer = steps[at := self._done[command.parent][0]]
            steps[at] = replace(outer, fed_by=(*outer.fed_by[-8:], steps[self._done[command][0]].name))


def _expanding(command: shell.Command) -> Sequence[shell.Word]:
    if command.settled:
        return ()
    values = (word for each in command.sets for word in each.values)
    return *command.pieces, *(each.word for each in command.redirects), *values


def _within(setting: Setting, name: str) -> Setting:
    """For what a program starts."""
    wrappers = (*setting.wrappers, name)
    return replace(setting, wrappers=wrappers, redirects=(), stdin=None, source=None, depth=setting.depth + 1)


def _script(step: Program, use: Use, setting: Setting) -> str | None:
    """The commands that a shell is given in its words or on its standard input."""
    if step.name == "eval":
        script: str | None = " ".join(step.arguments) or (step.stdin if setting.dialect != "bash" else None)
    elif step.name == "trap":
        script = step.arguments[0] if len(step.arguments) > 1 and not step.arguments[0].startswith("-") else None
    elif step.name in _WINDOWS_SHELLS:
        script = windows.script_of(step.name, step.arguments) or (None if step.runs else step.stdin)
    else:
        script = shell.script_of((step.name, *step.arguments)) or (use.code if step.family == "sh" else None)
    return script or None


def _listed_by(source: Program | None) -> list[str]:
    """The paths that a program prints, as far as its words tell."""
    if source and source.family == "find":
        return list(source.targets)
    if source and source.family in ("echo", "ls"):
        return [word for word in source.arguments if not word.startswith("-")]
    return []


def _with_listed(wrapped: Wrapped, setting: Setting) -> list[str]:
    """The words that xargs or parallel runs."""
    words = wrapped.rest
    end = next((at for at, word in enumerate(words) if word.startswith(":::")), len(words))
    words, listed = words[:end], [word for word in words[end:] if not word.startswith(":::")]
    listed = listed or (setting.stdin.text.split() if setting.stdin else _listed_by(setting.source))
    if not words and not wrapped.wrapper.line:
        return []
    if not words:  # each is a command
        return [";".join(listed if end < len(wrapped.rest) or not setting.stdin else [setting.stdin.text])]
    known = table().by_name.get(program_name(words[0]))
    listed = listed or (["$@"] if wrapped.wrapper.line or (known and known.family in ("kill", "rm")) else [])
    hole = next(iter(wrapped.given("-I -J")), "") or "{}"
    if not any(hole in word for word in words):
        return [*words, *listed]
    return filled(words, hole, listed or ["$@"])
