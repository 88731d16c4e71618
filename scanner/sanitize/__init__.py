"""Copy transcripts and captures with nothing in them but what an allowlist admits."""

from scanner.sanitize.errors import CheckError
from scanner.sanitize.run import sanitize
from scanner.sanitize.sidecar import Sidecar

__all__ = ["CheckError", "Sidecar", "sanitize"]
