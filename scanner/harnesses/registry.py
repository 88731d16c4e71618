"""The harnesses, and what each can record."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scanner.harnesses.claude_code import files as claude_files
from scanner.harnesses.claude_code.parser import ClaudeCodeParser
from scanner.harnesses.codex import files as codex_files
from scanner.harnesses.codex.parser import CodexParser
from scanner.harnesses.parser import Parser, Settings


class Harness(NamedTuple):
    parser: Callable[[Settings], Parser]
    default_roots: Callable[[], list[Path]]
    marker: str  # the folder that shows its parent to be a configuration folder
    never_opened: frozenset[str]  # names in a configuration folder
    record_ids: bool  # each record has an id, which its copies keep
    stop_summaries: bool  # every Stop firing leaves a record
    auditable_from: int | None  # the first version that records a failed guard


REGISTRY = {
    "claude-code": Harness(
        ClaudeCodeParser,
        claude_files.default_roots,
        claude_files.MARKER,
        claude_files.NEVER_OPENED,
        record_ids=True,
        stop_summaries=True,
        auditable_from=claude_files.AUDITABLE_FROM,
    ),
    "codex": Harness(
        CodexParser,
        codex_files.default_roots,
        codex_files.MARKER,
        codex_files.NEVER_OPENED,
        record_ids=False,
        stop_summaries=False,
        auditable_from=None,
    ),
}

side_kind = claude_files.side_kind
