"""What the rest of the scanner may know about a harness. Each folder's `harness.py` fills this in."""

import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from scanner.grammars import version_order
from scanner.harnesses.folders import Configuration, Naming
from scanner.harnesses.parser import Parser
from scanner.reading.decoding import Record
from scanner.schema.facts import SideKind


class Harness(NamedTuple):
    title: str
    parser: type[Parser]

    # Files
    default_roots: Callable[[], list[Path]]
    configuration: Configuration
    relatives: Callable[[Path], list[Path]] = lambda file: []  # where the rest of a transcript's conversation may lie
    look_alike: Callable[[Record], str | None] = lambda record: None  # a message, for output that is no transcript
    naming: Naming = Naming()
    side_kind: Callable[[str, str], SideKind | None] = lambda path, root: None
    side_kinds: tuple[SideKind, ...] = ()
    retention: str | None = None  # a sentence, if it deletes old transcripts

    # Records
    record_ids: bool = False  # each record has an id, which its copies keep
    stop_summaries: bool = False  # every Stop firing leaves a record
    auditable_from: str | None = None  # the first version that records a failed guard
    input_includes_cache: bool = False  # of its counts of tokens
    sandboxes: bool = False  # it records the sandbox in force
    hook_keys: frozenset[str] = frozenset()  # top-level keys that mark a record as a hook's, or stand beside those
    hook_tools: tuple[str, ...] = ()  # tools whose result may be the message of a hook that blocked them
    script_tools: tuple[str, ...] = ()  # tools that run a script, which makes calls of its own

    # Hook payloads
    claims_payload: Callable[[Mapping[str, Any]], bool] = lambda payload: False  # else it is the first harness's
    turnless_events: frozenset[str] = frozenset()  # their traces are written outside the turn that the payload names
    callless_events: frozenset[str] = frozenset()  # their payloads name a call that no transcript holds
    context_event: Callable[[str | None, bool], str] | None = None  # of unnamed context: (role before it, subagent)

    @property
    def actions(self) -> ModuleType:
        """Its `actions.py`, with `action_of` and `edit_of`. Workers never need it."""
        return importlib.import_module("..actions", self.parser.__module__)

    def audits(self, version: str | None) -> bool:
        """Whether this version is known to record a guard that failed."""
        return bool(self.auditable_from and version and version_order(version) >= version_order(self.auditable_from))
