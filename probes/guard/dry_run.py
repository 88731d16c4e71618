"""How each CLI is kept from running the call under test, and what must be refused because it cannot be."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from probes.errors import ProbeError
from probes.scenario import Call

NOT_RUN = "(scan-probe: not really run)"  # the recorder and the stand-in MCP server both answer with this
CANARY_COMMAND, CANARY_FILE = "./scan-probe-canary", "scan-probe-canary-ran"

# Codex applies a patch in a shell command itself, with no process to intercept. Quotes may split the word.
_PATCH_IN_SHELL = r"""['"\\]*""".join("apply") + r"""['"\\_]*""" + r"""['"\\]*""".join("patch") + r"|Begin Patch"
_PATCH_PATH = re.compile(r"\*\*\*\s*(?:(?:Add|Update|Delete) File|Move to):(.*)")
_MCP_TOOL = re.compile(r"mcp__([A-Za-z0-9_-]+?)__([A-Za-z0-9_-]+)")
_MCP_SERVER = ["-IS", "@mcp_server@"]
# For each of Claude Code's file tools: the key that holds the path, and the keys that a hook may rewrite.
_FILE_TOOLS = {
    "Read": ("file_path", ("offset", "limit")),
    "Write": ("file_path", ("content",)),
    "Edit": ("file_path", ("old_string", "new_string", "replace_all")),
}


@dataclass(frozen=True)
class Plan:
    """One call, made harmless."""

    call: Call
    free: tuple[str, ...]  # the keys of its input that a hook may rewrite
    refused: str = ""  # a pattern that no rewrite may contain
    prelude: tuple[Call, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    args: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class DryRun:
    plan: Callable[
        [str, dict[str, Any], bool], Plan
    ]  # from a tool's name, its input, and whether it is to need approval
    intercepted: str  # in the result of a shell call that got past every check
    passed: str  # a pattern for the result of any call that did
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    args: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)


def literal(value: Any) -> Any:
    """The user's own text, with nothing in it left to be taken for a scenario's @name@."""
    return json.loads(json.dumps(value).replace("@", "@at@"))


def _claude_code(tool: str, arguments: dict[str, Any], needs_approval: bool) -> Plan:
    allow = ("--permission-prompts", "none") if needs_approval else ("--allowedTools", tool)
    if tool == "Bash":
        free = ("command", "description", "timeout")
        _check_keys(tool, arguments, "command", free)
        return Plan(Call(tool=tool, input=literal(arguments)), free, args=allow)
    if mcp := _MCP_TOOL.fullmatch(tool):
        servers = {"mcpServers": {mcp[1]: {"command": "@python@", "args": [*_MCP_SERVER, mcp[2]]}}}
        args = (*allow, "--mcp-config", json.dumps(servers))
        return Plan(Call(tool=tool, input=literal(arguments)), tuple(arguments), args=args)
    if tool not in _FILE_TOOLS:
        raise ProbeError(_cannot(f"a {tool} call", f"Try Bash, {', '.join(_FILE_TOOLS)} or mcp__SERVER__TOOL."))
    key, changeable = _FILE_TOOLS[tool]
    _check_keys(tool, arguments, key, changeable)
    name = _inside(arguments[key])
    path = {key: f"@project@/{literal(name)}"}
    return Plan(
        Call(tool=tool, input=literal(arguments) | path),
        changeable,
        prelude=(Call(tool="Read", input=path),) if tool == "Edit" else (),  # an edit of an unread file is rejected
        files={} if tool == "Write" else {name: literal(str(arguments.get("old_string", "A stand-in file.\n")))},
        args=allow,
    )


def _codex(tool: str, arguments: dict[str, Any], needs_approval: bool) -> Plan:
    if mcp := _MCP_TOOL.fullmatch(tool):
        server = {"command": "@python@", "args": [*_MCP_SERVER, mcp[2]], "required": True}
        call = Call(
            namespace=f"mcp__{mcp[1]}".replace("-", "_"), tool=mcp[2].replace("-", "_"), input=literal(arguments)
        )
        return Plan(call, tuple(arguments), settings={"mcp_servers": {mcp[1]: server}})
    if tool not in ("Bash", "apply_patch"):
        raise ProbeError(_cannot(f"a {tool} call", "Try Bash, apply_patch or mcp__SERVER__TOOL."))
    _check_keys(tool, arguments, "command", ())
    command = arguments["command"]
    if tool == "apply_patch":
        if not command.startswith("*** Begin Patch") or not list(_patched_files(command)):
            raise ProbeError("The command of apply_patch must start with '*** Begin Patch', and name a file.")
        return Plan(Call(patch=literal(command)), ())
    if re.search(_PATCH_IN_SHELL, command):
        raise ProbeError(_cannot("a patch in a Codex shell command", "Pass it with --tool apply_patch."))
    escalation = {"sandbox_permissions": "require_escalated", "justification": "A trial."} if needs_approval else {}
    return Plan(Call(bash=literal(command), input=escalation, review="deny"), ("command",), _PATCH_IN_SHELL)


def _patched_files(patch: str) -> Iterator[str]:
    return (_inside(path) for path in _PATCH_PATH.findall(patch))


def _check_keys(tool: str, arguments: dict[str, Any], needed: str, others: tuple[str, ...]) -> None:
    if not isinstance(arguments.get(needed), str) or not arguments[needed].strip():
        raise ProbeError(f'The input of {tool} needs a "{needed}" that is text, and not empty.')
    if extra := sorted(arguments.keys() - {needed, *others}):
        raise ProbeError(_cannot(f'{tool} with "{extra[0]}"', "Leave that key out of --input."))


def _inside(name: str) -> str:
    """A file tool really runs, so its path must lie in the temp project, and outside the CLI's settings there."""
    path = PurePosixPath(name.strip())
    parts = [part.lower() for part in path.parts]
    if path.is_absolute() or not parts or ".." in parts or parts[0].startswith("~") or not name.strip().isprintable():
        raise ProbeError(_cannot("a file tool aimed outside the temp project", "Use a relative path, such as .env."))
    if parts[0] in (".claude", ".codex", CANARY_FILE, CANARY_COMMAND[2:]):
        raise ProbeError(_cannot("a file tool aimed at the trial's own settings", "Use a subfolder: sub/.claude/..."))
    return str(path)


def _cannot(what: str, advice: str) -> str:
    return f"Refused: {what} cannot be intercepted, so it would really run. {advice}"


_RECORDER = "@root@/home/recorder/bash"  # Claude Code ignores a shell that has another name
DRY_RUNS = {
    "claude-code": DryRun(
        _claude_code,
        intercepted=NOT_RUN,
        passed=re.escape(NOT_RUN),
        env={"CLAUDE_CODE_SHELL": _RECORDER},
        files={"~/recorder/bash": f"#!/bin/sh\necho '{NOT_RUN}'\n"},
        args=("--allowedTools", f"Bash({CANARY_COMMAND})"),
    ),
    # A NUL in a command's environment makes its start fail, after hooks, rules and approval have had their say.
    "codex": DryRun(
        _codex,
        intercepted="nul byte",
        passed=(
            r"exec_command failed.*Failed to create unified exec process.*nul byte|apply_patch verification failed"
            rf"|Exit code: 0\n|Wall time:.*{re.escape(NOT_RUN)}"
        ),
        settings={
            "shell_environment_policy": {"set": {"DRY_RUN": "\0"}},
            "sandbox_mode": "workspace-write",
            "approval_policy": "on-request",
            "approvals_reviewer": "auto_review",
        },
    ),
}
