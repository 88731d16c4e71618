"""The JSON Schema of a scan, for programs that cannot run `scan verify`."""

import re
from typing import Any

from scanner import vocabulary
from scanner.public import gate, nodes

Schema = dict[str, Any]


def schema() -> Schema:
    definitions: Schema = {"count": {"type": "integer", "minimum": 0, "maximum": gate.MAX_COUNT}}
    body = _schema(nodes.root(), "", "", definitions)
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "sessionscan/1"}
    return head | body | {"$defs": dict(sorted(definitions.items()))}


def _schema(node: nodes.Node, harness: str, field: str, definitions: Schema) -> Schema:
    kind = ["object", "null"] if not isinstance(node, nodes.Leaf) and node.nullable else "object"

    def closed(properties: Schema) -> Schema:
        return {"type": kind, "properties": properties, "additionalProperties": False}

    if isinstance(node, nodes.Group):
        found = closed({name: _schema(inner, harness, field, definitions) for name, inner in node.fields.items()})
        return found | ({"required": list(node.required)} if node.required else {})
    if isinstance(node, nodes.Leaf):
        count, literals = {"$ref": "#/$defs/count"}, {"enum": list(node.literals)}
        found = {"anyOf": [count, literals]} if node.count and node.literals else count if node.count else literals
    elif node.words == vocabulary.HARNESSES:
        found = closed({name: _schema(node.value, name, field, definitions) for name in node.words})
    elif node.words == "field":
        fields = sorted(gate.words_of("field", harness, vocabulary.load()))
        found = closed({name: _schema(node.value, harness, name, definitions) for name in fields})
    else:
        keys = _keys(field if node.words == "value" else node.words, harness, definitions)
        values = _schema(node.value, harness, field, definitions)
        found = {"type": kind, "propertyNames": keys, "additionalProperties": values}
    return ({"description": node.population} if node.population else {}) | found


def _keys(words: str | tuple[str, ...], harness: str, definitions: Schema) -> Schema:
    if isinstance(words, tuple):
        return {"enum": list(words)}
    known = vocabulary.load()
    listed: Schema = {"enum": sorted(gate.words_of(words, harness, known))}
    pattern = gate.GRAMMARS.get(words)
    if words == "model":
        word = "|".join(map(re.escape, sorted(known.harnesses[harness].fields["model"])))
        pattern = f"(?:{word})(?:[-.](?:{word}|[0-9]{{1,2}})){{0,5}}"
    definitions[f"{harness}.{words}"] = {"anyOf": [listed, {"pattern": f"^{pattern}$"}]} if pattern else listed
    return {"$ref": f"#/$defs/{harness}.{words}"}
