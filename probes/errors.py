class ProbeError(Exception):
    """A problem that the user can act on. Its message is shown as it is, with no traceback."""
