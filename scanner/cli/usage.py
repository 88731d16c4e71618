"""Errors of usage repeat what was typed, which may be a credential or hold control characters."""

import contextlib
from collections.abc import Iterator
from typing import Any

from typer.core import TyperGroup

from scanner.cli.terminal import shown


class MaskingGroup(TyperGroup):
    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _masked():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> Any:
        with _masked():
            return super().invoke(ctx)


@contextlib.contextmanager
def _masked() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if hasattr(error, "format_message") and hasattr(error, "message"):  # typer does not export their class
            error.message = "\n".join(map(shown, error.message.split("\n")))
        raise
