"""Copy transcripts and captures with nothing in them but what an allowlist admits."""

from scanner.private.sanitize.errors import CheckError
from scanner.private.sanitize.run import sanitize
from scanner.private.sanitize.sidecar import Sidecar

__all__ = ["CheckError", "Sidecar", "sanitize"]
