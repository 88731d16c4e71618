"""The table of known programs, `programs.toml`. Options are listed in one string, with spaces between them."""

import functools
import tomllib
from pathlib import Path
from typing import Literal

import msgspec

Weight = Literal["inert", "reading", "ordinary", "grave"]


class Wrapper(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    values: str = ""  # options that take a value
    operands: int = 0  # its own, before the program
    unless: str = ""  # options with which it runs nothing
    grave: bool = False


class Known(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    names: str = ""  # with commas between them; `git push` is one name
    family: str = ""
    weight: Weight = "ordinary"
    operands: str = ""  # a key of `operands.READERS`; if empty, subcommands and then names
    verbs: int = 1  # how many words make its subcommand
    skip: int = 0  # leading operands that are a pattern, a script or a mode
    instead: str = ""  # options whose value stands in for those
    dashed: str = ""  # a regular expression for operands that look like options
    values: str = ""  # options that take a value
    pairs: str = ""  # options that take two
    writes: str = ""  # options whose value is a file that is written
    in_place: str = ""  # options with which the files that it reads are changed


class KnownPrograms(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    sensitive: list[str]
    wrappers: dict[str, Wrapper]
    programs: list[Known]

    @functools.cached_property
    def by_name(self) -> dict[str, Known]:
        return {name.strip(): known for known in self.programs for name in known.names.split(",")}


@functools.cache
def table() -> KnownPrograms:
    return msgspec.convert(tomllib.loads(Path(__file__).with_name("programs.toml").read_text("utf-8")), KnownPrograms)
