"""The model as a small tree, for the code that walks it: the gate, the JSON Schema and the reference page."""

import functools
from dataclasses import dataclass, replace

from msgspec import inspect

from scanner.public.model import Scan


@dataclass(frozen=True)
class Leaf:
    """A count, a boolean or a literal."""

    literals: tuple[object, ...] = ()  # what it may be besides a count
    count: bool = False
    population: str = ""


@dataclass(frozen=True)
class Breakdown:
    """An object with one row for each word that was seen."""

    words: str | tuple[str, ...]  # the name of a set of words, or the words themselves
    value: "Node"
    population: str = ""
    nullable: bool = False


@dataclass(frozen=True)
class Group:
    """An object with fixed fields."""

    name: str
    fields: "dict[str, Node]"
    required: tuple[str, ...]
    nullable: bool = False


Node = Leaf | Breakdown | Group


@functools.cache
def root() -> Group:
    node = _node(inspect.type_info(Scan), "")
    assert isinstance(node, Group)
    return node


def _node(kind: inspect.Type, population: str) -> Node:
    match kind:
        case inspect.Metadata(type=inner, extra_json_schema=extra):
            return _node(inner, (extra or {}).get("description", population))
        case inspect.StructType(cls=cls, fields=fields):
            required = tuple(field.name for field in fields if field.required)
            return Group(cls.__name__, {field.name: _node(field.type, "") for field in fields}, required)
        case inspect.DictType(key_type=inspect.LiteralType(values=words), value_type=value):
            return Breakdown(tuple(map(str, words)), _node(value, ""), population)
        case inspect.DictType(key_type=inspect.Metadata(extra={"words": str(name)}), value_type=value):
            return Breakdown(name, _node(value, ""), population)
        case inspect.IntType():
            return Leaf((), True, population)
        case inspect.UnionType(types=(inner, inspect.NoneType())):
            node = _node(inner, population)
            if isinstance(node, Leaf):
                return replace(node, literals=(*node.literals, None))
            return replace(node, nullable=True)
        case inspect.BoolType():
            return Leaf((False, True), False, population)
        case inspect.LiteralType(values=values):
            return Leaf(tuple(values), False, population)
    raise TypeError(f"the model must be closed, and {kind} is not")
