"""The harnesses: one for each folder here that has a vocabulary."""

import importlib

from scanner.harnesses.harness import Harness
from scanner.schema.facts import SideKind
from scanner.vocabulary import HARNESSES

REGISTRY: dict[str, Harness] = {
    name: importlib.import_module(f"scanner.harnesses.{name.replace('-', '_')}.harness").HARNESS for name in HARNESSES
}


def side_kind(path: str, root: str) -> SideKind | None:
    for harness in REGISTRY.values():
        if kind := harness.side_kind(path, root):
            return kind
    return None


def owner_of(kind: SideKind) -> str:
    return next(name for name, harness in REGISTRY.items() if kind in harness.side_kinds)
