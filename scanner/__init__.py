"""Offline forensics for Claude Code transcripts and Codex rollouts.

Worker processes and `scan --help` import this package, so a function's module is imported on first use.
"""

from scanner.errors import GateError, ScanError
from scanner.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scanner.pipeline.library import scan, verify
    from scanner.private.audit.library import audit
    from scanner.private.library import tables
    from scanner.private.settings import settings
    from scanner.public.library import diff, merge, report
    from scanner.sanitizer.library import sanitize

__all__ = [
    "GateError",
    "ScanError",
    "__version__",
    "audit",
    "diff",
    "merge",
    "report",
    "sanitize",
    "scan",
    "settings",
    "tables",
    "verify",
]

_MODULES = {
    "audit": "private.audit.library",
    "diff": "public.library",
    "merge": "public.library",
    "report": "public.library",
    "sanitize": "sanitizer.library",
    "scan": "pipeline.library",
    "settings": "private.settings",
    "tables": "private.library",
    "verify": "pipeline.library",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        import importlib

        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
