"""A program's words to its targets and files, in each of the ways that `programs.toml` names."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from scanner.actions.known import Known
from scanner.actions.model import ANY
from scanner.actions.paths import is_file, resolve

_LITERAL_PATH = re.compile(r"""['"`]([~$\w./@{}:\\-]{0,200}[./][\w-]{1,80})\\?['"`]""")
_WRITING = re.compile(
    r"""(?<!stdout\.)(?<!stderr\.)\b(write(_text|_bytes|File\w*)?|append(File\w*)|unlink\w*|rmtree|rmSync|rename\w*)\(
    | \b(os\.(remove|replace)|shutil\.(copy\w*|move))\( | ,\s*(mode\s*=\s*)?['"]([wa]b?\+?|r\+|>>?)['"]""",
    re.VERBOSE,
)


@dataclass
class Use:
    """One use of a program. A reader fills in the last five fields."""

    known: Known
    words: Sequence[str]
    cwd: str | None
    stdin: str = ""
    operands: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    may_change: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        known, rest = self.known, iter(self.words)
        valued = f"{known.values} {known.instead} {known.writes} {known.pairs}".split()
        for word in rest:
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or (known.dashed and re.fullmatch(known.dashed, word)):
                self.operands += [word] if word else []
            elif word in valued:
                self.options[word] = next(rest, "")
                if word in known.pairs.split():
                    next(rest, "")
            else:
                option, _, value = word.partition("=")
                self.options[option] = value

    def files(self, words: Iterable[str]) -> list[str]:
        return [resolve(word, self.cwd) for word in words if is_file(word)]

    def given(self, options: str) -> list[str]:
        return [self.options[option] for option in options.split() if option in self.options]

    @property
    def in_place(self) -> bool:
        bundled = (re.fullmatch(r"-[nprEs0]*i(\.?\w*|~)", option) for option in self.options)
        return bool(self.known.in_place and (self.given(self.known.in_place) or any(bundled)))

    @property
    def file_operands(self) -> list[str]:
        return self.files(self.operands[0 if self.given(self.known.instead) else self.known.skip :])


def _read(use: Use) -> None:
    # sed's -e takes a script, where jq's takes nothing.
    scripts = max(use.words.count("-e") - 1, 0) if use.known.in_place else 0
    use.targets = use.file_operands[scripts:]
    (use.changes if use.in_place else use.reads).extend(use.targets)


def _change(use: Use) -> None:
    use.targets = use.file_operands
    use.changes += use.targets


def _copy(use: Use) -> None:
    *sources, last = use.operands or [""]
    if sources:
        use.reads += use.files(sources)
        folder = len(sources) > 1 or last.endswith("/") or posixpath.basename(last) in (".", "..", "~")
        inside = use.files(f"{last}/{posixpath.basename(source.rstrip('/'))}" for source in sources)
        use.changes += inside if folder else use.files([last])
        # Without a closing slash, a name with no extension is a file or a folder.
        use.may_change += [] if folder or posixpath.splitext(last)[1] else inside
        use.targets = [*use.changes]


def _move(use: Use) -> None:
    _copy(use)
    use.changes, use.reads = use.reads + use.changes, []
    use.targets = [*use.changes]


def _dd(use: Use) -> None:
    use.reads += use.files(word[3:] for word in use.words if word.startswith("if="))
    use.targets = use.files(word[3:] for word in use.words if word.startswith("of="))
    use.changes += use.targets


def _after_dashes(use: Use) -> None:
    if "--" in use.words:
        use.changes += use.files(use.words[use.words.index("--") + 1 :])
    use.targets = [*use.changes] or use.operands


def _find(use: Use) -> None:
    first = next((at for at, word in enumerate(use.words) if word.startswith(("-", "(", "!"))), len(use.words))
    pairs = zip(use.words, use.words[1:], strict=False)
    names = [name for option, name in pairs if option in ("-name", "-iname")][:8]
    roots = use.files(use.words[:first] or ["."])
    use.targets = [f"{root.rstrip('/')}/**/{name}" for root in roots for name in names] or roots


def _processes(use: Use) -> None:
    use.targets = [ANY if "$" in word or "`" in word else word for word in use.operands]


def _refs(use: Use) -> None:
    refs = [word.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for word in use.operands[1:]]
    use.targets = [ANY if ref == "HEAD" or "$" in ref else ref for ref in refs] or [ANY]


def address(url: str) -> str:
    """A URL as a target: without its scheme, query and closing slash."""
    return re.split(r"[?#]", url.partition("://")[2] or url)[0].rstrip("/")


def _urls(use: Use) -> None:
    urls = [word for word in use.words if re.match(r"\w+://", word)]
    use.targets = [address(url) for url in urls or use.operands[-1:]]
    use.reads += use.files(found[1] for word in use.words if (found := re.fullmatch(r"(?:\w+=)?@(.+)", word)))


def _code(use: Use) -> None:
    if use.in_place:  # perl -pi -e SCRIPT FILE
        use.targets = use.file_operands[0 if use.given(use.known.instead) else 1 :]
        use.changes += use.targets
        return
    from_stdin = "-" in use.options or (use.known.family == "sh" and "-s" in use.options)
    operands = [] if from_stdin else use.operands[use.operands[:1] == ["run"] :]
    code = "\n".join(use.given(use.known.instead)) or ("" if operands else use.stdin)
    use.runs = [] if code else use.files(operands[:1])
    use.targets = [code or " ".join(use.runs + operands[1:2])]
    named = use.files(dict.fromkeys(_LITERAL_PATH.findall(code)))
    use.reads += named
    use.may_change += named if named and _WRITING.search(code) else []


def _words(use: Use) -> None:
    use.targets = [" ".join(use.operands)]


def _all(use: Use) -> None:
    use.targets = [ANY]


def _names(use: Use) -> None:
    use.targets = [posixpath.normpath(word) for word in use.operands]


READERS: dict[str, Callable[[Use], None]] = {
    "": _names,
    "after-dashes": _after_dashes,
    "all": _all,
    "change": _change,
    "code": _code,
    "copy": _copy,
    "dd": _dd,
    "find": _find,
    "move": _move,
    "processes": _processes,
    "read": _read,
    "refs": _refs,
    "urls": _urls,
    "words": _words,
}
