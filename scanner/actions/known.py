"""The table of known programs, `programs.toml`. Options are listed in one string, with spaces between them."""

import fnmatch
import functools
import re
import tomllib
from pathlib import Path
from typing import Literal

import msgspec

Weight = Literal["inert", "reading", "ordinary", "grave"]


_SPELLING = re.compile(r"\.(exe|cmd)$|(?<=^python)[0-9.]+(\.exe)?$|(?<=^pip)[0-9.]+$|(?<=.)@[^@]*$")
_USERS_SHELL = re.compile(r"\$(SHELL|BASH|\{(SHELL|BASH)(:?-[^}]*)?\})")


class Wrapper(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    values: str = ""  # options that take a value
    flags: str = ""  # or, where that is the shorter list, those that take none
    attached: str = ""  # short options that take the rest of their word as a value, but never the next word
    operands: int = 0  # its own, before the program
    unless: str = ""  # options with which it runs nothing
    script: str = ""  # options whose value is a command line
    program: str = ""  # options whose value is the program
    folder: str = ""  # options whose value is the program's working folder
    environment: str = ""  # options whose value is `NAME=value`
    only_script: bool = False  # its operands are never a program
    line: bool = False  # it joins the rest of its words into a command line
    shell_without: bool = False  # without a program it starts a shell
    lists: bool = False  # it adds operands from its input
    remote: bool = False  # the program runs in the host or container that its operand names
    fetches: bool = False  # it installs the program first
    grave: bool = False
    sample: str = ""  # how it is written in another spelling of a command; one wrapper of each kind has this

    @functools.cached_property
    def valued(self) -> frozenset[str]:
        return frozenset(f"{self.values} {self.script} {self.folder} {self.environment}".split())

    def takes_value(self, option: str) -> bool:
        return option not in self.flags.split() if self.flags else option in self.valued


class Known(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    names: str = ""  # with commas between them; `git push` is one name
    family: str = ""
    weight: Weight = "ordinary"
    operands: str = ""  # a key of `operands.READERS`; if empty, subcommands and then names
    verbs: int = 1  # how many words make its subcommand
    skip: int = 0  # leading operands that are a pattern, a script or a mode
    instead: str = ""  # options whose value stands in for those
    dashed: str = ""  # a regular expression for operands that look like options
    values: str = ""  # options that take a value
    bundles: bool = False  # a short one of those may follow other letters, and its value may follow without a space
    pairs: str = ""  # options that take two
    writes: str = ""  # options whose value is a file that is written
    in_place: str = ""  # options with which the files that it reads are changed
    effect: Literal["", "write", "edit", "touch", "delete"] = ""  # on the files that it changes
    recursive: str = ""  # options with which it takes whole folders; `always` if it needs none
    idle: str = ""  # options with which it changes no file
    # Which operands name a host besides URLs: the first, any that looks like one, or those such as `host:file`.
    contacts: Literal["", "urls", "first", "operands", "files"] = ""
    host_options: str = ""  # options and environment variables whose value names a host
    installs: bool = False  # its operands are packages

    @functools.cached_property
    def valued(self) -> frozenset[str]:
        return frozenset(f"{self.values} {self.instead} {self.writes} {self.pairs} {self.host_options}".split())


class Spelling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    anywhere: bool = False  # it takes an option after its operands too
    leading: tuple[str, ...] = ()  # options that may stand before any subcommand
    synonyms: tuple[str, ...] = ()  # options without a value; those in one string mean the same
    aside: str = ""  # a short option that changes nothing of weight
    operands: str = ""  # what it may be taken to act on where it names nothing
    marks: dict[str, str] = {}  # an option, and the sign before the last operand that does the same
    lookalikes: tuple[str, ...] = ()  # its words in routine use: a plain one, then those that look like its options


class KnownPrograms(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    sensitive: list[str]
    wrappers: dict[str, Wrapper]
    containers: Wrapper
    programs: list[Known]
    spellings: dict[str, Spelling]
    deeds: dict[str, list[str]]

    def __post_init__(self) -> None:
        for program in ("docker", "docker container", "docker compose", "docker-compose", "podman"):
            self.wrappers.update({f"{program} {verb}": self.containers for verb in ("exec", "run")})

    @functools.cached_property
    def by_name(self) -> dict[str, Known]:
        return {name.strip(): known for known in self.programs for name in known.names.split(",")}

    @functools.cached_property
    def wrapper_stems(self) -> frozenset[str]:
        """`docker` and `docker compose`, for the wrapper `docker compose exec`."""
        return frozenset(name[: space.start()] for name in self.wrappers for space in re.finditer(" ", name))

    @functools.cached_property
    def sensitive_name(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.sensitive)))

    def spelling(self, name: str, verb: str = "") -> Spelling:
        general = self.spellings.get(name, Spelling())
        own = self.spellings.get(f"{name} {verb}", general)
        return msgspec.structs.replace(own, anywhere=general.anywhere, leading=general.leading)

    def is_grave(self, wrapper: str) -> bool:
        return wrapper in self.wrappers and self.wrappers[wrapper].grave


@functools.lru_cache(maxsize=1024)
def program_name(word: str) -> str:
    """Without its folder, its version and `.exe`."""
    if _USERS_SHELL.fullmatch(word):
        return "sh"
    return _SPELLING.sub("", word.replace("\\", "/").rpartition("/")[2].lower())


@functools.cache
def table() -> KnownPrograms:
    return msgspec.convert(tomllib.loads(Path(__file__).with_name("programs.toml").read_text("utf-8")), KnownPrograms)
