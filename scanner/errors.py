"""The errors that a caller can act on. Their messages never quote a record."""


class ScanError(Exception):
    """The scan could not be made: bad arguments, no transcript, a worker that died."""


class GateError(ScanError):
    """A document is not a scan that is safe to publish."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.path}: {self.problem}"
