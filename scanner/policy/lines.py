"""What rules need to know of a command line, beyond its commands."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from scanner import shell
from scanner.shell import powershell

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=?][^{}]*)?\})")
_MOST_STEPS = 200
_MOST_CHARACTERS = 10_000


@dataclass(frozen=True)
class Line:
    text: str
    commands: tuple[shell.Command, ...]
    assignments: tuple[str, ...]
    clean: bool
    glue: str
    """What stands between the outermost commands: operators, keywords, redirections and comments."""
    active: str
    """The line without what quotes and backslashes make literal. Of a "string", only `$` and backticks are left."""

    @property
    def is_chain(self) -> bool:
        """Only commands, joined by `&&`, `||`, `;`, `|` or newlines."""
        return self.clean and not re.sub(r"&&|[|;\s]", "", self.glue)

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """What the line sets each of its variables to, by an assignment or a loop."""
        found: dict[str, list[str]] = {}
        for assignment in (*self.assignments, *(each for command in self.commands for each in command.assignments)):
            name, _, value = assignment.partition("=")
            earlier = found.setdefault(name.removesuffix("+"), [])
            earlier.append("".join(earlier[-1:]) + value if name.endswith("+") else value)
        for name, words in re.findall(r"\bfor (\w+) in ([^;\n]*)", self.text):
            found.setdefault(name, []).extend(word.strip("'\"") for word in words.split())
        return found

    def filled(self, text: str) -> list[str] | None:
        """Each way to put `values` into the text. None if there are too many, or a value holds its own variable."""
        spellings, pending = [], [text]
        for _ in range(_MOST_STEPS):
            each = pending.pop()
            found = next((found for found in _VARIABLE.finditer(each) if (found[1] or found[2]) in self.values), None)
            if found is None:
                spellings.append(each.replace("\0", ""))
            elif len(each) > _MOST_CHARACTERS:
                return None
            else:  # the marks keep a value from joining the name of a variable beside it
                before, after = each[: found.start()], each[found.end() :]
                pending += (f"{before}\0{value}\0{after}" for value in self.values[found[1] or found[2]])
            if not pending:
                return spellings
        return None


@lru_cache(maxsize=64)
def line_of(text: str) -> Line:
    parsed = shell.parse(text)
    glue, position = [], 0
    for command in parsed.commands:
        if command.parent is None and (start := text.find(command.text, position)) >= 0:
            glue.append(text[position:start])
            position = start + len(command.text)
    glue.append(text[position:])
    return Line(
        text, parsed.commands, parsed.assignments, parsed.clean, " ".join(glue), _QUOTED.sub(_active_part, text)
    )


@lru_cache(maxsize=64)
def powershell_of(text: str) -> shell.Parsed:
    return powershell.parse(text)


def _active_part(quoted: re.Match[str]) -> str:
    return "_" + "".join(re.findall(r"\\.|([$`])", quoted[0])) if quoted[0][0] == '"' else "_"
