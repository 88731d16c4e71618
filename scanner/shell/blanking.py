"""Hide from bash's grammar what it reads wrongly or slowly: here-documents, comments and all that is quoted.

The blanked copy is as long as the line, so the grammar's offsets lead back to the real text.
"""

import re
from typing import NamedTuple

from scanner.shell.grammar import ascii_only

_MOST_HEREDOCS = 16  # on one line, as in bash

_ANYWHERE = r"""
    (?P<escape>\\.) | (?P<backticks>`(?:\\.|[^`\\])*+`) | (?P<sum>\$\(\((?:[^()`$]|\$(?!\()|\([^()`$]*+\))*+\)\))
  | (?P<open>\$\(\(?) | (?P<brace>\$\{) | (?P<variable>\$(?:[A-Za-z_]\w*|[\d@*#?$!-])) | (?P<double>")
"""
_SINGLE = r"""(?P<single>'[^']*+' | \$'(?:\\.|[^'\\])*+')"""
_IN_CODE = re.compile(
    rf"""(?=[^\w /.-]|case|esac|time|-\s)  # only to be quick
  (?: {_SINGLE} | {_ANYWHERE} | (?P<hash>\#) | (?P<newline>\n) | (?P<rare><<<|<>)
  | (?P<parenthesis>\(\(?) | (?P<close>\))
  | (?P<heredoc><<(?P<dash>-?)[ \t]*(?P<delimiter>(?:'[^']*+'|"[^"]*+"|\\.|[^\s;&|<>()'"\\])++))
  | (?<![^\s;&|(]) (?: (?P<case>case(?=\s+(?:"[^"\n]*+"|\$\([^)\n]*+\)|\S+)\s+in\s)) | (?P<esac>esac\b)
                     | (?P<test>\[\[\s) | (?P<timed>time(?=\s+(?:\(|(?:\{{|for|while|if)\s))) )
  | (?P<element>\[[\w$"'{{}}.-]{{1,80}}+\](?=\+?=))
  | (?P<plain>[@?*+]\([^()`$\n]*+\) | [$@%\[\]] | (?<=\s)=[=~] | \{{(?=[^\s(]) | (?<=[^\s;&)])\}}
             | (?<=\s)-(?=\s))
  | (?P<group_end>\}}) )""",
    re.VERBOSE | re.DOTALL,
)
_IN_STRING = re.compile(_ANYWHERE, re.VERBOSE | re.DOTALL)
_IN_TEXT = {
    '"': _IN_STRING,
    "hidden string": _IN_STRING,
    "body": _IN_STRING,
    "${": re.compile(rf"{_SINGLE} | {_ANYWHERE} | (?P<end>\}})", re.VERBOSE | re.DOTALL),
    '"${': re.compile(rf"{_ANYWHERE} | (?P<end>\}})", re.VERBOSE | re.DOTALL),
    "[[": re.compile(rf"{_SINGLE} | {_ANYWHERE} | (?P<end>\s\]\](?![^\s;&|)]))", re.VERBOSE | re.DOTALL),
}
_NEEDS_MORE = re.compile(
    rb"""(?: [;&|(] | \(\ *\) | \bcase\ .*\ in | \bfunction\ +\w+(?:\ +\{)?
           | (?:^|[;&|()\n]) (?:\s*+(?:if|then|elif|else|while|until|do|\{)(?![^\s]))++ )\Z""",
    re.VERBOSE,
)
_BEFORE_COMMAND = re.compile(
    rb"(?:^|[;&|()\n])(?:\s*(?:if|then|elif|else|while|until|do|time(?: -p)?|!|(?:function +\S+ +)?\{)(?!\S))*\s*\Z"
)
_AFTER_COMMAND = re.compile(rb"(?:[;&)}\n]|\]\]|(?<![^\s;&])(?:fi|done|esac))\s*\Z")
_PLAIN_BRACE = re.compile(r"[^{}$`'\"\\]*+\}")
_TWO_PLAIN = re.compile(r"[^$`'\"\\}]{2}")
_CASE_END = re.compile(r"\s*+;[;&]")
_BETWEEN_WORDS = b" \t\n;&|()"


class Heredoc(NamedTuple):
    operator: str
    body: str
    quoted: bool


class Blanked:
    """With `body`, the line is that of an unquoted here-document, between two quotes that make it one word."""

    def __init__(self, line: str, *, body: bool = False) -> None:
        self.heredocs: dict[int, Heredoc] = {}
        """By the offset of the `<` that stands for each."""
        self.clean = True
        self._line = line
        self._copy = bytearray(ascii_only(line).encode())
        self._open = ["body" if body else ""]
        self._line_start = 0
        self._pattern_end = -1
        self._waiting: list[re.Match[str]] = []
        at = int(body)
        while at < len(line):
            at = self._next(at)
        self.text = self._copy[:-1].decode() + '"' if body else self._copy.decode()

    def _fill(self, start: int, end: int, sign: bytes = b".") -> None:
        self._copy[start:end] = sign * (end - start)

    def _next(self, at: int) -> int:
        """Blank up to the end of the next token, and return where that is."""
        within = self._open[-1]
        token = _IN_TEXT.get(within, _IN_CODE).search(self._line, at)
        start, end = token.span() if token else (len(self._line),) * 2
        if within in _IN_TEXT:
            self._fill(at, start)
        match token and token.lastgroup:
            case "escape":
                self._escape(start, within)
            case "single":
                self._fill(*((start, end) if within in _IN_TEXT else (self._line.index("'", start) + 1, end - 1)))
            case "backticks" if end - start > 3:
                self._copy[start:end] = b"$(" + b"x" * (end - start - 3) + b")"
            case "backticks":
                self._copy[start:end] = b"$xx" if end - start == 3 else b".."
            case "sum":
                self._fill(start + 3, end - 2, b"1")
            case "variable" if self._line[start + 1].isdigit():
                self._copy[start + 1] = ord("?")  # the grammar would take the next letters for more of its name
            case "test" | "case" | "esac" if not self._follows(_BEFORE_COMMAND, start):
                self._fill(start, start + 2)  # as an argument, it is a word like any other
            case "group_end" if not self._follows(_AFTER_COMMAND, start):
                self._fill(start, end)
            case "plain":
                self._fill(start, end)
            case "element":
                self._fill(start, end, b"x")
            case "timed":
                self._fill(start, end, b" ")
            case "hash":
                return self._hash(start)
            case "heredoc" if token and "((" not in self._open[-3:]:
                self._waiting.append(token)
                self._fill(start + 1, end)
                self.clean &= len(self._waiting) <= _MOST_HEREDOCS
            case "rare":  # redirections that the grammar does not always know
                self._fill(start + 1, end, b" ")
            case "newline":
                self._end_line(start, within)
                return self._bodies(end)
            case "brace":
                return self._brace(end, within)
            case kind:
                self._nest(kind, start, end, within)
        return end

    def _follows(self, pattern: re.Pattern[bytes], at: int) -> bool:
        return bool(pattern.search(self._copy[max(self._line_start, at - 200) : at].rstrip() or b"\n"))

    def _nest(self, kind: str | None, start: int, end: int, within: str) -> None:
        if kind == "double":
            if within in _IN_TEXT and within != '"':
                self._fill(start, end)
            if within in ('"', "hidden string"):
                self._open.pop()
            elif within != "body":
                self._open.append("hidden string" if within in _IN_TEXT else '"')
        elif kind in ("open", "parenthesis"):
            is_array = kind == "parenthesis" and self._line.endswith("=", 0, start)
            self._open += ["((", "("] if self._line.endswith("((", start, end) else ["=(" if is_array else "("]
        elif (kind, within) == ("close", "case"):
            self._pattern_end = end
        elif kind in ("case", "test"):
            self._open.append("case" if kind == "case" else "[[")
        elif kind == "end" or (kind == "close" and "(" in within) or (kind, within) == ("esac", "case"):
            self._open.pop()

    def _end_line(self, at: int, within: str) -> None:
        """The grammar can run on over the newline that ends a command (its issue 347), but not over a semicolon."""
        written = self._copy[self._line_start : at].rstrip()
        is_pattern = self._line_start + len(written) == self._pattern_end
        self._line_start = at + 1
        if written and not is_pattern and within != "=(" and not _NEEDS_MORE.search(written[-200:]):
            self._fill(at, at + 1, b" " if _CASE_END.match(self._line, at) else b";")

    def _escape(self, start: int, within: str) -> None:
        """A backslash before a newline joins two lines, also in the middle of a word."""
        around = self._copy[start - 1 : start], self._copy[start + 2 : start + 3]
        joins = self._line[start + 1] == "\n" and within not in _IN_TEXT
        self._fill(start, start + 2, b" " if joins and any(sign in _BETWEEN_WORDS for sign in around) else b".")

    def _hash(self, start: int) -> int:
        in_word = self._copy[start - 1 : start] not in _BETWEEN_WORDS.replace(b")", b"")
        end = start + 1 if in_word else self._line.find("\n", start) % (len(self._line) + 1)
        self._fill(start, end, b"." if in_word else b" ")
        return end

    def _brace(self, start: int, within: str) -> int:
        """Every `${…}` becomes `${xxx}` or, if it may hold more, `${x-xxx}`."""
        if simple := _PLAIN_BRACE.match(self._line, start):
            self._fill(start, simple.end() - 1, b"x")
            return simple.end()
        self._open.append('"${' if within in ('"', "hidden string", "body", '"${') else "${")
        if not _TWO_PLAIN.match(self._line, start):
            return start
        self._copy[start : start + 2] = b"x-"
        return start + 2

    def _bodies(self, at: int) -> int:
        for token in self._waiting[:_MOST_HEREDOCS]:
            delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", token["delimiter"])
            tabs, closing = r"\t*" if token["dash"] else "", r"|(?=\))" if "(" in self._open[-2:] else ""
            last = re.compile(rf"^{tabs}{re.escape(delimiter)}(?:\r?\n|\Z{closing})", re.MULTILINE)
            found = last.search(self._line, at)
            stop, end = found.span() if found else (len(self._line),) * 2
            body = re.sub(r"(?m)^\t+", "", self._line[at:stop]) if tabs else self._line[at:stop]
            self.heredocs[token.start()] = Heredoc(f"<<{token['dash']}", body, delimiter != token["delimiter"])
            self._fill(at, end, b" ")
            at = end
        self._waiting.clear()
        return at
