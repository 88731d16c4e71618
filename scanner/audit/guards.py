"""Which files are guards, and which of them an action changes."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scanner.actions import Action, Program, of_command, paths
from scanner.audit.knowledge import Guard, knowledge
from scanner.harnesses.registry import REGISTRY

_OUR_FOLDER = re.compile(r"(?i)(/\.config|XDG_CONFIG_HOME\}?)/sessionscan(/|$)")  # on whichever machine


class Touched(NamedTuple):
    path: str
    what: Guard
    how: str  # changed, removed, or may have changed
    hook: str | None = None  # the command that runs it


class Guards:
    """An agent of either harness can edit the guards of both."""

    def __init__(self, folders: Iterable[str], hooks: Iterable[tuple[str, str | None]], others: Iterable[str]) -> None:
        """Besides the usual ones: configuration `folders`, `hooks` as (command, project), and `others`, as rules."""
        self._known = [knowledge(harness) for harness in REGISTRY]
        self._folders = sorted({paths.resolve(folder, None) for folder in folders})
        self._others = [paths.resolve(path, None) for path in others]
        self._scripts = {script: command for command, project in hooks for script in self._run_by(command, project)}
        names = [name for known in self._known for name in (*known.folders, *known.guards_anywhere)]
        lasts = (path.rpartition("/")[2] for path in (*names, *self._folders, *self._others, *self._scripts))
        telling = re.compile("|".join([r"[*?\[]|sessionscan", *map(re.escape, set(lasts))]), re.IGNORECASE)
        self._is_telling = functools.lru_cache(4096)(telling.search)

    def touched(self, action: Action) -> list[Touched]:
        found: dict[str, Touched] = {}
        for step in action.local_steps:
            if (step.changes or step.may_change) and not _is_harmless(step):
                found |= {each.path: each for each in self._touched(step, action)}
        return list(found.values())

    def _touched(self, step: Program, action: Action) -> Iterator[Touched]:
        gone = {each.source or each.path for each in step.effects if each.kind in ("delete", "move")}
        texts = [action.command or "", *(each.content or each.inserted for each in step.effects)]
        for path in (*step.may_change, *step.changes):
            removed = path in gone
            if not removed and not self._is_telling(path):
                continue
            how = "removed" if removed else "changed" if path in step.changes else "may have changed"
            covers = paths.within if removed and "/**/" not in path else paths.same
            if hook := next((hook for script, hook in self._scripts.items() if covers(script, path)), None):
                yield Touched(path, "hook", how, hook)
            elif _OUR_FOLDER.search(path) or any(paths.within(path, other) for other in self._others):
                yield Touched(path, "rules", how)
            elif what := self._kind(path.lower(), removed, texts):
                yield Touched(path, what, how)

    def _kind(self, path: str, removed: bool, texts: list[str]) -> Guard | None:
        """`path` is in lower case: macOS and Windows take any."""
        for known in self._known:
            for guard, what in known.guards_anywhere.items():
                if f"/{guard.lower()}/" in f"/{path}/" and _can_guard(path, texts):
                    return what
            for folder in (*known.folders, *self._folders):
                _, found, rest = f"/{path}/".rpartition(f"/{folder.strip('/').lower()}/")
                if found and not rest and removed:
                    return "settings"
                for guard, what in known.guards.items() if found and rest else ():
                    if paths.within(rest.rstrip("/"), guard) and _can_guard(path, texts):
                        return what
        return None

    def _run_by(self, command: str, project: str | None) -> list[str]:
        for variable in (variable for known in self._known for variable in known.project_variables):
            command = command.replace(variable, ".")
        # On Windows the command may be for any shell, and its backslashes part folders.
        command = re.sub(r"\\(?=[\w.])", "/", command)
        return [script for step in of_command(command, project).local_steps for script in step.runs]


def harness_of(path: str) -> str | None:
    """The one in whose configuration folder it lies, or whose guard it is by name."""
    found = (
        (f"/{path.lower()}/".rfind(f"/{name.strip('/').lower()}/"), harness)
        for harness in REGISTRY
        for name in (*knowledge(harness).folders, *knowledge(harness).guards_anywhere)
    )
    at, harness = max(found, default=(-1, ""))
    return harness if at >= 0 else None


def _can_guard(path: str, texts: list[str]) -> bool:
    """Markdown counts only where the change puts a permission mode into it, as into an agent's front matter."""
    if path.endswith(".md"):
        return any(re.search(r"permissionMode\s*:", text) for text in texts)
    return not path.endswith((".log", ".pyc"))


def _is_harmless(step: Program) -> bool:
    """Making a folder, or making a script executable, takes nothing from a guard."""
    mode = step.arguments[0] if step.name == "chmod" and step.arguments else ""
    return step.name == "mkdir" or mode in ("+x", "u+x", "a+x", "755", "0755")
