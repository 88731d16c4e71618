"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Paths = Annotated[
    list[Path] | None,
    Argument(
        metavar="PATH",
        help="Files or folders. Default: $CLAUDE_CONFIG_DIR or ~/.claude, and $CODEX_HOME or ~/.codex.",
        show_default=False,
        readable=False,
    ),
]
Since = Annotated[
    str | None, Option(metavar="WHEN", help="From this month, day or time (UTC), or age: 2026-09, 2026-09-23, 7d.")
]
Until = Annotated[str | None, Option(metavar="WHEN", help="Up to and including this month, day or time.")]
Harness = Annotated[str | None, Option(metavar="NAME", help="Read only claude-code, or only codex.")]
Captures = Annotated[Path | None, Option(metavar="DIR", help="Join the hook payloads that a dump hook saved here.")]
Vocabulary = Annotated[Path | None, Option(metavar="FILE", help="Admit the extra words of this file.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Worker processes. Default: one for each core.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Project = Annotated[
    str | None, Option(metavar="DIR", help="Only sessions begun in this folder (. for here), or a part of its path.")
]
ShowText = Annotated[bool, Option("--show-text", help="Include prompts, tool input and output, and reasons.")]
Store = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="Keep rows here: the next question is quick, and deleted files still count. Default: $SESSIONSCAN_STORE.",
    ),
]
