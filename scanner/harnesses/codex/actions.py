"""What a call of each of Codex's tools does."""

import re

from msgspec.structs import replace

from scanner.actions import Action, combined, of_command, of_files, of_other
from scanner.actions.known import table
from scanner.actions.paths import resolve

SHELLS = frozenset({"exec_command", "shell", "shell_command", "local_shell", "container.exec", "write_stdin"})
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", re.MULTILINE)
# A JavaScript string, after the property that it is the value of. One that is never closed runs to the end.
_STRING = re.compile(
    r"""(?://[^\n]*)|(?:["']?\b(?P<key>cmd|command|workdir)["']?\s{0,8}[:=]\s{0,8})?
    (?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote)).)*+)(?P=quote)?""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)


def action_of(tool: str, input: object, cwd: str | None) -> Action:
    """`input` is the decoded input of the call, of any shape. That of a patch or of a script is a string."""
    fields = input if isinstance(input, dict) else {}
    if tool == "write_stdin":
        return _typed(fields.get("chars"), cwd) or of_other(tool, input, cwd)
    if tool in SHELLS:
        folder = fields.get("workdir") or fields.get("working_directory") or fields.get("cwd")
        cwd = resolve(folder.removeprefix("file://"), cwd) if isinstance(folder, str) else cwd
        return _command(fields.get("cmd", fields.get("command")), cwd)
    if tool == "apply_patch":
        if isinstance(changes := fields.get("changes"), dict):
            moves = [change.get("move_path") for change in changes.values() if isinstance(change, dict)]
            return of_files(cwd, changes=[*changes, *moves])
        return _patch(fields.get("input", fields.get("patch", input)), cwd)
    if tool == "exec" and isinstance(input, str):
        return _script(input, cwd)
    if tool == "view_image":
        return of_files(cwd, reads=[fields.get("path")])
    return of_other(tool, input, cwd)


def edit_of(input: object) -> tuple[str, str]:
    """The text that a call takes out of a file and the text that it puts in, as far as its input shows them."""
    text = "\n".join(_strings(input))
    if isinstance(input, str) and not input.lstrip().startswith("***"):
        text = _ESCAPE.sub(_unescaped, text)
    if not _PATCHED.search(text) and not (isinstance(input, dict) and "changes" in input):
        return "", text
    before, after = ("\n".join(line.lstrip("+-") for line in text.split("\n") if line[:1] != sign) for sign in "+-")
    return (before if "\n+" in text or "\n-" in text else ""), after


def _strings(value: object, depth: int = 3) -> list[str]:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return (
        [value] if isinstance(value, str) else [text for part in parts if depth for text in _strings(part, depth - 1)]
    )


def _typed(text: object, cwd: str | None) -> Action | None:
    """The process may be a shell, or anything else: only a line that starts a known program is taken for a command."""
    action = of_command(text, cwd) if isinstance(text, str) and text.endswith("\n") else Action()
    return action if action.clean and action.programs and action.programs[0].name in table().by_name else None


def _command(command: object, cwd: str | None) -> Action:
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        if command[:1] == ["apply_patch"]:
            return _patch(command[-1], cwd)
    elif not isinstance(command, str):
        return Action(clean=False)
    action = of_command(command, cwd)
    if any(program.name == "apply_patch" for program in action.programs):
        first = action.programs[0]
        folder = resolve(first.arguments[-1], cwd) if first.name == "cd" and first.arguments else cwd
        others = tuple(step for step in action.steps if step.name != "apply_patch")
        return replace(action, steps=others + _patch(action.command, folder).steps)
    return action


def _patch(text: object, cwd: str | None) -> Action:
    return of_files(cwd, changes=[path.strip() for path in _PATCHED.findall(text)] if isinstance(text, str) else [])


def literal_calls(code: str) -> list[tuple[str, object]]:
    """(tool, input) of the commands and patches that stand in a script as literal strings, in order."""
    calls: list[tuple[str, object]] = []
    command: dict[str, str] = {}
    for found in _STRING.finditer(code):
        text = _ESCAPE.sub(_unescaped, found["text"] or "")
        if found["key"] == "workdir":
            command["workdir"] = text
        elif found["key"]:
            command = {"cmd": text}
            calls.append(("exec_command", command))
        elif _PATCHED.search(text):
            calls.append(("apply_patch", text))
    return calls


def _script(code: str, cwd: str | None) -> Action:
    actions = [action_of(tool, given, cwd) for tool, given in literal_calls(code)]
    if not actions:
        return replace(of_other("exec", code, cwd), clean=not re.search(r"exec_command|apply_patch", code))
    return combined(actions)


def _unescaped(found: re.Match[str]) -> str:
    escape = found[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else {"n": "\n", "t": "\t", "r": "\r"}.get(escape, escape)
