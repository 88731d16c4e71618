"""The error of a sanitizer that does not trust its own output."""

from scanner.errors import ScanError


class CheckError(ScanError):
    """The copy failed a check, and was thrown away. The message never quotes it."""
