"""Hides the secrets that people put into a hook's command line, its address or a rule."""

import re
from collections.abc import Mapping

MASK = "[masked]"
_SECRET_NAME = r"[\w-]*(?:key|token|secret|passw|auth|credential|webhook|dsn|cookie)[\w-]*"
_HEADER = r"(?<!\S)(?-i:-[A-Za-z]*H|--(?:proxy-)?header)[ =]*"  # short flags may be joined, as in -sH
_END = r"(?<!`)"  # a message quotes a command in backticks
_VALUE = rf"""(?!["']?[$*])(?:"[^"]*"|'[^']*'|[^\s"')]+{_END})"""
# The rest of one command: plain text, or text in whose quotes a separator may stand.
_ARGUMENTS = r"""(?:[^|;&]*?|(?:\\[\s\S]|"(?:\\[\s\S]|[^"\\])*"|'[^']*'|[^|;&"'\\])*?)"""
# Flags that take a password under a name that does not say so.
_PASSWORD_FLAGS = {
    "curl": r"(?:-[A-Za-z]*[uU] ?|--(?:proxy-)?user[ =])",
    r"(?:mysql|mariadb)[\w-]*": "-p",
    "(?:sshpass|mongosh|(?:docker|podman) login)": "-p ?",
    "(?:redis|valkey)-cli": "-a ",
}
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""({_HEADER}\\?(["'])[\w-]+: *)(?:(?!\2).)+""",
        rf"({_HEADER}[\w-]+:)[^\s*]+{_END}",
        rf"""((?<!\S)(?-i:-[A-Za-z]*b) )(?=["']?[\w.-]+=){_VALUE}""",  # curl's cookies
        r"""(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}""",
        rf"((?<![\w-]){_SECRET_NAME}=){_VALUE}",
        rf"((?<!\S)--{_SECRET_NAME} ){_VALUE}",
        *(rf"(\b{name} (?:{_ARGUMENTS} )??(?-i:{flag}))(?!:\*){_VALUE}" for name, flag in _PASSWORD_FLAGS.items()),
        r"(://)[^/\s@]+(?=@)",
        rf"""(://[^\s?"']+\?)[^\s"')*]+{_END}""",
    )
]
_SHORTEST_SECRET = 8


def hide(text: str, env: Mapping[str, str]) -> str:
    """`env` is that of the settings: a secret from there may have been pasted into a command too."""
    for name, value in env.items():
        if len(value) >= _SHORTEST_SECRET and re.fullmatch(_SECRET_NAME, name, re.IGNORECASE):
            text = text.replace(value, MASK)
    for pattern in _SECRETS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text
