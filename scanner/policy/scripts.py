"""Whether the script that a command hook starts is there. A script is looked at from outside, and never opened."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from scanner.policy.dialect import Dialect
from scanner.policy.files import repository_of
from scanner.policy.lines import line_of
from scanner.policy.model import Hook, Mistake, Policy

_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|bun|deno|tsx|uv|source|\.")
_BEFORE_SCRIPT = ("run", "python", "python3", "-u", "-B", "-I", "-S", "--script", "--quiet", "--no-project")
_SCRIPT = re.compile(r"[^\s]+\.(sh|bash|zsh|py|js|mjs|cjs|ts|rb|pl|php)|.*/.*")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?-[^{}]*)?\}|\$\((git rev-parse --show-toplevel)\)")
_TESTS = ("test", "[", "command", "which", "type", "hash")


def check(hook: Hook, policy: Policy, dialect: Dialect) -> Iterator[Mistake]:
    if hook.type != "command" or hook.handler.get("shell") == "powershell":
        return
    known = {"HOME": str(Path.home()), "PWD": str(policy.project)} | dialect.variables(hook.source, policy.project)
    if repository := repository_of(policy.project):
        known["git rev-parse --show-toplevel"] = str(repository)
    lead = f"The {hook.event} hook `{hook.action}` cannot start:"
    folder = policy.project
    for words, bare in _commands(hook):
        word, is_program = (words[1], False) if words[0] == "cd" and words[1:] else _script_in(words)
        if word is None:
            continue
        unset = [name for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT") if name not in known | policy.env]
        if name := next((name for name in unset if word.startswith((f"${name}/", f"${{{name}}}/"))), None):
            summary = f"{lead} {dialect.title} does not set {name} for it."
            yield Mistake("missing-script", hook.source, summary, "Give the script's path without that variable.")
            return
        if (expanded := _expand(word, policy.env | known)) is None:
            return
        path = folder / expanded
        shown = str(path) if _expand(word, known) == expanded else word  # a value from `env` is never shown
        if any(" " in known.get(name, "") for name in re.findall(r"\$\{?(\w+)", word) if name in bare):
            summary = f"{lead} the shell splits {shown} at its space."
            yield Mistake("missing-script", hook.source, summary, f'Put quotes around it: "{word}".')
        elif words[0] == "cd":
            folder = path
            if shown == word:
                return
        elif is_program and "/" not in expanded:
            if not shutil.which(expanded, path=policy.env.get("PATH")):
                yield Mistake("missing-script", hook.source, f"{lead} {word} is not on PATH.", "Give its path.")
        elif not os.path.exists(path) and (is_program or not os.path.exists(f"{path}.js")):
            summary = f"{lead} {shown} does not exist."
            yield Mistake("missing-script", hook.source, summary, "Correct the path, or restore the script.")
        elif is_program and not (os.path.isfile(path) and os.access(path, os.X_OK)):
            fix = f"Run: chmod +x {shlex.quote(shown)}" if os.path.isfile(path) else "Name a script, not a folder."
            yield Mistake("not-executable", hook.source, f"{lead} {shown} is not executable.", fix)


def _commands(hook: Hook) -> Iterator[tuple[Sequence[str], str]]:
    """The words of each command that is sure to be reached, and the unquoted part of the line."""
    command = str(hook.handler["command"])
    if "args" in hook.handler:
        yield [command, *hook.handler["args"]], ""
        return
    line = line_of(command)
    if not line.clean or re.search(r"\[|\b(if|for|while|case)\b|\w=", line.glue):
        return
    for each in line.commands:
        if each.words and each.words[0] in _TESTS:
            return
        if each.words and each.parent is None:
            yield each.words, re.sub(r"_[$`]+", "", line.active)


def _script_in(words: Sequence[str]) -> tuple[str | None, bool]:
    """The word that names a script, and whether the script is started by itself."""
    if _INTERPRETER.fullmatch(words[0].rpartition("/")[2]):
        word = next((word for word in words[1:] if word not in _BEFORE_SCRIPT), "-")
        return (word if _SCRIPT.fullmatch(word) and not re.match(r"-|\w+:", word) else None), False
    return (words[0] if _SCRIPT.fullmatch(words[0]) else None), True


def _expand(word: str, values: Mapping[str, str]) -> str | None:
    """None if only a shell could tell."""
    text = _VARIABLE.sub(lambda found: values.get(found[1] or found[2] or found[3], "$"), word)
    text = re.sub(r"^~(?=/)", lambda _: values["HOME"], text)
    return None if re.search(r"[$`*?%\0]|^~|^[A-Za-z]:", text) else text
