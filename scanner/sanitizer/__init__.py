"""Copy transcripts and captures with nothing in them but what an allowlist admits."""

from scanner.sanitizer.errors import CheckError
from scanner.sanitizer.run import sanitize
from scanner.sanitizer.sidecar import Sidecar

__all__ = ["CheckError", "Sidecar", "sanitize"]
