"""`Read(...)` and `Edit(...)`: gitignore patterns, without regard to case, under one of four anchors."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scanner.policy.lines import line_of
from scanner.policy.match import Match
from scanner.policy.model import Call

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

ANY = "\x01"
"""Stands for a wildcard's text in an example."""
_READERS, _WRITERS = ("cat", "head", "tail"), ("rm", "tee")
_NO_FILES = ("echo", "printf")


def posix(path: str) -> str:
    """`C:\\x` is `/c/x` to a rule."""
    if drive := re.match(r"([A-Za-z]):[\\/]", path):
        return f"/{drive[1].lower()}/" + path[drive.end() :].replace("\\", "/")
    return path


def absolute(path: str, cwd: str) -> str:
    if path == "~" or path.startswith("~/"):
        path = str(Path.home()) + path[1:]
    return posixpath.normpath(posixpath.join(posix(cwd), posix(path)))


@dataclass(frozen=True)
class PathPattern:
    text: str
    anchor: str | None
    """What one leading slash stands for. None is the project."""
    broad: bool
    """`dir/**` then means such a folder at any depth, as it does in a deny or an ask rule."""
    exceptions: tuple[str, ...] = ()
    """The `!` patterns after it in its list."""

    def matches(self, path: str, call: Call) -> Match:
        """The path is absolute. Links are not followed: they may have changed since."""
        if re.search(r"\\|\[[^\]]*$|^[#!]", self.text):
            return Match.UNKNOWN
        bases = self._bases(call)
        found = [self._under(base, path) for base in bases]
        return Match.of(all(found), any(found))

    def examples(self, project: str) -> Iterator[str]:
        if self.exceptions or re.search(r"[\\\[?!]", self.text):
            return
        (base,) = self._bases(Call("", {}, project))
        line = self._line + ANY * self._line.endswith("/")
        line = line if "/" in self._line.rstrip("/") else f"**/{line}"
        line += "/**/*" * (self.text.endswith("/**") or line.endswith("**"))
        for depth in ("", f"{ANY}/{ANY}/{ANY}/"):
            yield posixpath.join(base, line.replace("**/", depth).replace("*", ANY).lstrip("/"))

    def _bases(self, call: Call) -> set[str]:
        project = posix(call.project or call.cwd)
        if self.text.startswith("//"):
            return {"/"}
        if self.text.startswith("~/"):
            return {posix(str(Path.home()))}
        if self.text.startswith("/"):
            return {posix(self.anchor) if self.anchor else project}
        return {project, posix(call.cwd)}  # after a `cd`, either may count

    @cached_property
    def _line(self) -> str:
        line = re.sub(r"^(?:[/~](?=/)|\./)", "", self.text).lower()
        if line.endswith("/**") and (folder := line[:-3]):
            return folder if self.broad or "/" in folder else f"/{folder}"
        return line

    def _under(self, base: str, path: str) -> bool:
        base = base.rstrip("/") + "/"
        if not path.startswith(base):
            return False
        spec = _spec((self._line, *(f"!{text[1:].removeprefix('./').lower()}" for text in self.exceptions)))
        relative = path[len(base) :].lower()
        folders = (relative[: slash.end()] for slash in re.finditer("/", relative))
        return spec.match_file(relative) or any(map(spec.match_file, folders))


@cache
def _spec(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines([])


def in_command(pattern: PathPattern, writing: bool, command: str, call: Call) -> Match:
    """A deny rule also stops redirections, and the programs whose arguments the CLI knows. We know only a few."""
    line = line_of(command)
    folders, answer = [call.cwd], Match.NO
    plain = line.clean and not re.search(r"[$`({]", line.active)
    for each in line.commands:
        program, *arguments = each.words or ("",)
        operands = [word for word in arguments if not word.startswith("-")]
        files = [r.target for r in each.redirects if (r.writes if writing else r.operator == "<")]
        sure = list(files)
        if program in (_WRITERS if writing else _READERS):
            sure += [word for word in operands if not word.isdigit()]
        if program not in (*_NO_FILES, *(_READERS if writing else ())):
            files += [word.rpartition("=")[2] for word in arguments if "=" in word] + operands
        for name in files:
            for folder in folders:
                found = pattern.matches(absolute(name, folder), call)
                certain = plain and name in sure and len(folders) == 1 and not re.search(r"[*?\[]|^/dev/", name)
                answer |= found if certain else found & Match.UNKNOWN
        if program in ("cd", "pushd") and operands:
            folders = [*folders[-4:], absolute(operands[0], folders[-1])]
    return answer
