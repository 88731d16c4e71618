"""Reads a `.rules` file. Starlark's syntax is Python's, so it is parsed as that, and never run."""

import ast
import shlex
import warnings
from typing import Annotated, Any, Literal

import msgspec

from scanner.harnesses.codex.policy.rules import PrefixRule
from scanner.policy import files
from scanner.policy.model import Policy, Source

_Words = Annotated[list[str], msgspec.Meta(min_length=1)]
_FUNCTIONS = ("prefix_rule", "host_executable", "network_rule")


class _Arguments(msgspec.Struct, forbid_unknown_fields=True):
    pattern: Annotated[list[str | _Words], msgspec.Meta(min_length=1)]
    decision: Literal["allow", "prompt", "forbidden"] = "allow"
    match: list[str | _Words] = []
    not_match: list[str | _Words] = []
    justification: str = ""


class _Computed(Exception):
    """Only running the file would tell."""


def add_rules(policy: Policy, source: Source) -> None:
    if (text := files.read_text(policy, source)) is None:
        return
    policy.sources.append(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        files.invalid(policy, source, f"It is not Starlark at line {getattr(error, 'lineno', 1)}", "Mend the syntax.")
        return
    reader = _Reader(source)
    for statement in statements:
        try:
            reader.read(statement)
        except _Computed:
            policy.not_checked.append(f"The rules that {source.path}:{statement.lineno} computes.")
        except ValueError as error:
            files.invalid(policy, source, f"The rule at line {statement.lineno} is wrong ({error})", "Correct it.")
            return
    for rule in reader.rules:
        rule.pinned = not reader.pinned.isdisjoint(rule.prefix[0])
    policy.rules += reader.rules


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._names: dict[str, Any] = {}
        self._has_code = False
        self.rules: list[PrefixRule] = []
        self.pinned: set[str] = set()

    def read(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                self._names.pop(name, None)
                self._names[name] = self._value(value)
            case ast.For(target=ast.Name(id=name), iter=values, body=body) if isinstance(self._value(values), list):
                for each in self._value(values):
                    self._names[name] = each
                    for inner in body:
                        self.read(inner)
            case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=args, keywords=keywords)):
                self._call(name, args, keywords)
            case ast.Expr(value=ast.Constant()):
                pass
            case _:
                self._has_code = True
                raise _Computed

    def _call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> None:
        if name not in _FUNCTIONS:
            raise _Computed if self._has_code or name in ("load", "print") else ValueError(f"there is no {name}")
        given = dict(zip(_Arguments.__struct_fields__, map(self._value, args), strict=False))
        given |= {str(keyword.arg): self._value(keyword.value) for keyword in keywords}
        if name == "host_executable":
            self.pinned.add(str(given.get("name")))
        elif name == "prefix_rule":
            if problem := files.misfit(given, _Arguments):
                raise ValueError(problem)
            self.rules.append(self._rule(_Arguments(**given)))

    def _rule(self, given: _Arguments) -> PrefixRule:
        prefix = tuple((word,) if isinstance(word, str) else tuple(word) for word in given.pattern)
        rule = PrefixRule.of(prefix, given.decision, self._source)
        for key, examples in (("match", given.match), ("not_match", given.not_match)):
            for example in examples:
                words = shlex.split(example) if isinstance(example, str) else example
                if words and "/" not in words[0] and rule.begins(words) != (key == "match"):
                    raise ValueError(f"an example under {key} does not hold")
        return rule

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items):
                return list(map(self._value, items))
            case ast.Name(id=name) if name in self._names:
                return self._names[name]
        raise _Computed
