"""The words of a Claude Code release, from the agent SDK that is published with it."""

import json
import re
import tarfile
import tempfile
from pathlib import Path

from tools.drift.release import DriftError, Release, npm, numbers

SDK = "@anthropic-ai/claude-agent-sdk"

# The declaration in sdk.d.ts that lists a field's words.
_DECLARED = {
    "hook_event": "HookEvent",
    "tool": "BUILTIN_TOOL_NAMES",
    "permission_mode": "PermissionMode",
    "api_error": "SDKAssistantMessageError",
    "effort": "EffortLevel",
    "decision_source": "PermissionDecisionClassification",
    "rule_source": "PermissionUpdateDestination",
}
# A word by which the list of a field's words is found in the SDK's minified code.
_LISTED = {"toolDenialKind": "automode-parsing-error", "toolCallEnded": "stopped_during_run"}
_ALL_LISTED_IN = "2.1.358"  # an earlier SDK may not have a list yet
_BEDROCK_REGION = "apac"
_RECORD_TYPE = "history-suppression"  # finds the function that tells the records without a uuid apart


def read(version: str, cli: Path) -> Release:
    types, code = _sdk(version)
    regions = _listed(code, _BEDROCK_REGION)
    models = frozenset(f"{region}.anthropic.claude-opus-4-20250514-v1:0" for region in regions)
    return Release("claude-code", version, words_in(types, code, version), cli.read_bytes(), models)


def words_in(types: str, code: str, version: str) -> dict[str, set[str]]:
    bare = re.sub(r"(?s)/\*\*.*?\*/", "", types)
    found = re.findall(r"(?ms)^(?:export )?declare (?:type|const) (\w+)(.*?)(?=^(?:export|declare) |\Z)", bare)
    declarations = dict(found)
    words = {field: _quoted(declarations.get(name, "")) for field, name in _DECLARED.items()}
    words["capture_key"] = {
        key for name, body in found if name.endswith("HookInput") for key in re.findall(r"(?m)^    (\w+)\??:", body)
    }
    words["origin"] = _values(declarations.get("SDKMessageOrigin", ""), "kind")
    words["subtype"] = {
        word for _, body in found if "system" in _values(body, "type") for word in _values(body, "subtype")
    }
    words["type"] = _record_types(code)
    words |= {field: _listed(code, word) for field, word in _LISTED.items()}
    empty = [field for field, known in words.items() if not known]
    if empty and numbers(version) >= numbers(_ALL_LISTED_IN):
        raise DriftError(f"the agent SDK does not list the words of {', '.join(empty)} where we look for them")
    return words


def _record_types(code: str) -> set[str]:
    """Only those that the SDK reads. A type of one word cannot be told from the types of other objects."""
    found = set(re.findall(r'\.type[!=]=="([a-z]+(?:-[a-z]+)+)"', code))
    for function in code.split("function "):
        if name := re.search(rf'\((\w+)==="{_RECORD_TYPE}"', function):
            found |= set(re.findall(rf'\b{name[1]}==="([a-z-]+)"', function))
    return found


def _quoted(text: str) -> set[str]:
    return set(re.findall(r"""['"]([^'"]+)['"]""", text))


def _values(body: str, key: str) -> set[str]:
    return _quoted(" ".join(re.findall(rf"(?m)^    {key}\??: (.*);", body)))


def _listed(code: str, word: str) -> set[str]:
    return _quoted(" ".join(found for found in re.findall(r'\[(?:"[\w-]+",)+"[\w-]+"\]', code) if f'"{word}"' in found))


def _sdk(version: str) -> tuple[str, str]:
    """The types and the code of the SDK's release that has the same last number, and says that it has this CLI."""
    last = "." + version.rpartition(".")[2]
    candidates = [each for each in npm("view", SDK, "versions") if each.endswith(last)]
    for candidate in reversed(candidates):
        with tempfile.TemporaryDirectory() as scratch:
            name = npm("pack", f"{SDK}@{candidate}", folder=Path(scratch))[0]["filename"]
            with tarfile.open(Path(scratch) / name) as package:
                if json.loads(_member(package, "package.json")).get("claudeCodeVersion") == version:
                    return _member(package, "sdk.d.ts"), _member(package, "sdk.mjs")
    raise DriftError(f"no release of {SDK} belongs to this version")


def _member(package: tarfile.TarFile, name: str) -> str:
    path = f"package/{name}"
    if path not in package.getnames() or not (file := package.extractfile(path)):
        raise DriftError(f"the agent SDK has no {name}")
    return file.read().decode()
