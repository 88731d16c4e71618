"""A program's words to its targets and files, in each of the ways that `programs.toml` names."""

import itertools
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scanner.actions.known import Known
from scanner.actions.model import ANY, Effect
from scanner.actions.paths import is_file, of_windows, resolve
from scanner.actions.printing import Text

_MOST_PATHS = 1000  # that one pattern is spelled out to
REMOTE_FILE = re.compile(r"(?:[\w.-]+@)?(?!\$env:)(?:[\w.${}-]{2,}|\[[0-9a-fA-F:]+\]):")
_FIND_VALUE = re.compile(r"-(i?(name|path|regex|wholename|lname)|f?printf?|newer\w*|type|user|group|perm|size)")
_IN_PLACE = re.compile(r"-[nprEs0]*i(\.?\w*|~)").fullmatch
_LITERAL_PATH = re.compile(r"""['"`]([~$\w./@{}:\\-]{0,200}[./][\w-]{1,80})\\?['"`]""")
_WRITING = re.compile(
    r"""(?<!stdout\.)(?<!stderr\.)\b(write(_text|_bytes|File\w*)?|append(File\w*)|unlink\w*|rmtree|rmSync|rename\w*)\(
    | \b(os\.(remove|replace)|shutil\.(copy\w*|move))\( | ,\s*(mode\s*=\s*)?['"]([wa]b?\+?|r\+|>>?)['"]""",
    re.VERBOSE,
)


@dataclass(slots=True)
class Use:
    """One use of a program. A reader fills in the fields from `targets` on."""

    known: Known
    words: Sequence[str]
    cwd: str | None
    stdin: Text | None = None
    windows: bool = False
    operands: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    may_change: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    code: str = ""
    """What it interprets."""
    commands: list[list[str]] = field(default_factory=list)
    """The words of the programs that it starts."""

    def __post_init__(self) -> None:
        known, rest = self.known, iter(self.words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or (known.dashed and re.fullmatch(known.dashed, word)):
                self.operands += [word] if word else []
            elif word in known.valued:
                self.options[word] = next(rest, "")
                if word in known.pairs.split():
                    next(rest, "")
            elif known.bundles and (at := self._valued_letter(word)):
                self.options[word[:at]] = ""
                self.options[f"-{word[at]}"] = word[at + 1 :] or next(rest, "")
            else:
                option, _, value = word.partition("=")
                self.options[option] = value

    def _valued_letter(self, word: str) -> int:
        """Where the option that takes a value stands in `-sSo` or `-hHOST`."""
        letters = re.match(r"-[A-Za-z0-9]*", word)
        return next((at for at in range(1, letters.end() if letters else 0) if f"-{word[at]}" in self.known.valued), 0)

    def files(self, words: Iterable[str]) -> list[str]:
        if self.windows:
            words = (of_windows(word, self.cwd) for word in words if word.lower() != "nul")
        if self.known.contacts == "files":
            words = (word for word in words if not REMOTE_FILE.match(word))
        return [resolve(word, self.cwd) for word in words if is_file(word)]

    def affect(self, *effects: Effect) -> None:
        self.effects += effects
        self.changes += (effect.path for effect in effects)

    def has(self, options: str) -> bool:
        """Whether one of them is given, a short one also among others, as in `-rf`."""
        letters = "".join(option for option in self.options if re.fullmatch(r"-[A-Za-z]+", option))
        return any(each in self.options or (len(each) == 2 and each[1] in letters) for each in options.split())

    @property
    def recursive(self) -> bool:
        return self.known.recursive == "always" or self.has(self.known.recursive)

    def given(self, options: str) -> list[str]:
        return [self.options[each] for each in options.split() if each in self.options] if self.options else []

    @property
    def in_place(self) -> bool:
        return bool(self.known.in_place and (self.given(self.known.in_place) or any(map(_IN_PLACE, self.options))))

    @property
    def file_operands(self) -> list[str]:
        return self.files(self.operands[0 if self.given(self.known.instead) else self.known.skip :])


def _read(use: Use) -> None:
    # sed's -e takes a script, where jq's takes nothing.
    scripts = max(use.words.count("-e") - 1, 0) if use.known.in_place else 0
    use.targets = use.file_operands[scripts:]
    if use.in_place:
        use.affect(*(Effect("edit", path) for path in use.targets))
    else:
        use.reads += use.targets
    use.code = "" if use.given(use.known.instead) else "".join(use.operands[: use.known.skip])


def _change(use: Use) -> None:
    use.targets = use.file_operands
    if use.has(use.known.idle):
        return
    if use.known.effect:
        use.affect(*(Effect(use.known.effect, path, recursive=use.recursive) for path in use.targets))
    else:
        use.changes += use.targets


def _tee(use: Use) -> None:
    use.targets = use.file_operands
    content = use.stdin.text if use.stdin and use.stdin.exact and not use.windows else None
    use.affect(*(Effect("append" if use.has("-a --append") else "write", path, None, content) for path in use.targets))


def _truncate(use: Use) -> None:
    use.targets = use.file_operands
    empties = use.given("-s --size") == ["0"]
    use.affect(*(Effect("write", path, content="") if empties else Effect("edit", path) for path in use.targets))


def _copy(use: Use, kind: Literal["copy", "move"] = "copy") -> None:
    into = use.given("-t --target-directory") if not use.known.contacts else []
    *sources, last = [*use.operands, *into] or [""]
    if not sources or use.has(use.known.idle):
        return
    last = last.replace("\\", "/") if use.windows else last
    (use.changes if kind == "move" else use.reads).extend(use.files(sources))
    folder = into or len(sources) > 1 or last.endswith("/") or posixpath.basename(last) in (".", "..", "~")
    for source in sources:
        origin = next(iter(use.files([source])), None)
        inside = use.files([f"{last}/{posixpath.basename(origin or source.rstrip('/').rpartition(':')[2])}"])
        for path in inside if folder else use.files([last]):
            # With some options it may leave the target alone, or make a link of it.
            is_plain = origin and not use.known.effect and not use.has("-n -u -i -s --no-clobber --update")
            use.affect(Effect(kind, path, origin, recursive=use.recursive) if is_plain else Effect("write", path))
            use.targets.append(path)
        # Without a closing slash, a name with no extension is a file or a folder.
        use.may_change += [] if folder or posixpath.splitext(last)[1] else inside


def _move(use: Use) -> None:
    _copy(use, "move")
    use.targets = [*use.changes]


def _dd(use: Use) -> None:
    use.reads += use.files(word[3:] for word in use.words if word.startswith("if="))
    use.targets = use.files(word[3:] for word in use.words if word.startswith("of="))
    use.affect(*(Effect("write", path) for path in use.targets))


def _after_dashes(use: Use) -> None:
    if "--" in use.words:
        use.affect(*(Effect("write", path) for path in use.files(use.words[use.words.index("--") + 1 :])))
    use.targets = [*use.changes] or use.operands


def _find(use: Use) -> None:
    words = list(itertools.dropwhile(lambda word: word in ("-H", "-L", "-P", "-E"), use.words))
    first = next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    names, commands, use.options, before = [], [], {}, ""
    rest = iter(words[first:])
    for word in rest:
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            commands.append(list(itertools.takewhile(lambda each: each not in (";", "+"), rest)))
        use.options[word] = next(rest, "") if _FIND_VALUE.fullmatch(word) else ""
        if word in ("-name", "-iname") and before not in ("!", "-not"):
            names.append(use.options[word])
        before = word
    roots = use.files(words[:first] or ["."])
    names = names if len(roots) * len(names) <= _MOST_PATHS else ["*"]
    use.targets = [f"{root.rstrip('/')}/**/{name}" for root in roots for name in names] or roots
    if "-delete" in use.options:
        use.affect(*(Effect("delete", path, recursive=True) for path in use.targets))
    use.commands = [filled(command, "{}", use.targets) for command in commands if command]


def filled(words: Sequence[str], hole: str, items: Sequence[str]) -> list[str]:
    """With a word for each of the items in place of one that has the hole. A script gets a line for each."""
    result: list[str] = []
    if len(items) * sum(word.count(hole) for word in words) > _MOST_PATHS:
        items = ["$@"]
    for word in words:
        each = [word.replace(hole, item) for item in items] if hole in word else [word]
        result += ["\n".join(each)] if " " in word else each
    return result


def _folder(use: Use) -> None:
    use.targets = use.files(use.operands[-1:])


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
    sent = (re.fullmatch(r"(?:-[dF]|--[\w-]+=)?(?:\w+=)?@([^;]+).*", word) for word in use.words)
    use.reads += use.files(
        [*(found[1] for found in sent if found), *use.given("--upload-file --post-file --body-file")]
    )
    use.reads += use.files(use.given("-T") if "--upload-file" in use.known.valued else ())


def _code(use: Use) -> None:
    if use.in_place:  # perl -pi -e SCRIPT FILE
        use.targets = use.file_operands[0 if use.given(use.known.instead) else 1 :]
        use.affect(*(Effect("edit", path) for path in use.targets))
        return
    from_stdin = "-" in use.options or (use.known.family == "sh" and "-s" in use.options)
    operands = [] if from_stdin else use.operands[use.operands[:1] == ["run"] :]
    use.code = code = "\n".join(use.given(use.known.instead)) or (use.stdin.text if use.stdin and not operands else "")
    use.runs = [] if code else use.files(operands[:1])
    use.targets = [code or " ".join(use.runs + operands[1:2])]
    named = use.files(dict.fromkeys(_LITERAL_PATH.findall(code)))
    use.reads += named
    if code and use.known.in_place and use.has("-n -p"):  # perl -ne SCRIPT FILE
        use.reads += use.files(use.operands)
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
    "folder": _folder,
    "move": _move,
    "processes": _processes,
    "read": _read,
    "refs": _refs,
    "tee": _tee,
    "truncate": _truncate,
    "urls": _urls,
    "words": _words,
}
