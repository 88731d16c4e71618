"""What rules need to know of a command line, beyond its commands."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scanner import shell

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)


@dataclass(frozen=True)
class Line:
    text: str
    commands: tuple[shell.Command, ...]
    clean: bool
    glue: str
    """What stands between the outermost commands: operators, keywords, redirections and comments."""
    active: str
    """The line without what quotes and backslashes make literal. Of a "string", only `$` and backticks are left."""

    @property
    def is_chain(self) -> bool:
        """Only commands, joined by `&&`, `||`, `;`, `|` or newlines."""
        return self.clean and not re.sub(r"&&|[|;\s]", "", self.glue)


@lru_cache(maxsize=64)
def line_of(text: str) -> Line:
    parsed = shell.parse(text, scripts=False)
    glue, position = [], 0
    for command in parsed.commands:
        if command.parent is None and (start := text.find(command.text, position)) >= 0:
            glue.append(text[position:start])
            position = start + len(command.text)
    glue.append(text[position:])
    return Line(text, parsed.commands, parsed.clean, " ".join(glue), _QUOTED.sub(_active_part, text))


def _active_part(quoted: re.Match[str]) -> str:
    return "_" + "".join(re.findall(r"\\.|([$`])", quoted[0])) if quoted[0][0] == '"' else "_"
