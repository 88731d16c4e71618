"""Finds the settings of every scope, and applies the switches that turn hooks and rules off."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from scanner.harnesses.claude_code.policy import extensions
from scanner.harnesses.claude_code.policy.hooks import SHAPE, add_hooks
from scanner.harnesses.claude_code.policy.names import EVENTS, GUARD_EVENTS
from scanner.harnesses.claude_code.policy.permissions import add_rules
from scanner.policy import files
from scanner.policy.files import Document
from scanner.policy.model import STRONGEST_FIRST, Hook, Policy, Rule, Source

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
Layer = tuple[Source, Document]


class _Permissions(msgspec.Struct, rename="camel"):
    allow: list[Any] = []
    ask: list[Any] = []
    deny: list[Any] = []
    additional_directories: list[str] = []
    default_mode: Literal["default", "manual", "acceptEdits", "auto", "bypassPermissions", "dontAsk", "plan"] = (
        "default"
    )


class _Settings(msgspec.Struct, rename="camel"):
    """A wrong type under any key that the CLI knows voids the file. These are the keys that we know."""

    permissions: _Permissions = msgspec.field(default_factory=_Permissions)
    env: dict[str, Any] = {}
    enabled_plugins: dict[str, Any] = {}
    disable_all_hooks: bool = False
    cleanup_period_days: float = 30
    model: str = ""


def load(project: Path) -> Policy:
    config = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser().absolute()
    policy = Policy(project)
    layers = [layer for source in _sources(config, project) if (layer := _add_settings(policy, source))]
    extensions.add_installed(policy, config, layers)
    extensions.add_front_matter(policy, Source("user", config, everywhere=True))
    if project / ".claude" != config:
        extensions.add_front_matter(policy, Source("project", project / ".claude"))
    _switch_off(policy, layers)
    return policy


def load_file(path: Path, project: Path) -> Policy:
    policy = Policy(project)
    if root := path if path.is_dir() else _plugin_of(path):
        extensions.add_plugin(policy, Source("plugin", root, root.name, root))
    elif layer := _add_settings(policy, Source("project" if path.parent == project / ".claude" else "given", path)):
        _switch_off(policy, [layer])
    return policy


def owns(path: Path) -> bool:
    return path.match("*settings*.json") or _plugin_of(path) is not None


def _plugin_of(path: Path) -> Path | None:
    """The plugin whose standard file of hooks this is."""
    root = path.parent.parent
    return root if path.match("hooks/hooks.json") and os.path.isdir(root / ".claude-plugin") else None


def _sources(config: Path, project: Path) -> Iterator[Source]:
    """Weakest first."""
    yield Source("user", config / "settings.json", everywhere=True)
    if project / ".claude" != config:
        yield Source("project", project / ".claude" / "settings.json")
    repository = files.repository_of(project)
    shared = [files.main_checkout(repository)] if repository and repository != Path.home() else []
    for folder in dict.fromkeys([project, *shared]):
        yield Source("local", folder / ".claude" / "settings.local.json")
    managed = files.system_folder(_MANAGED.get(sys.platform, "/etc/claude-code"))
    for path in (managed / "managed-settings.json", *sorted(managed.glob("managed-settings.d/[!.]*.json"))):
        yield Source("managed", path, everywhere=True)


def _add_settings(policy: Policy, source: Source) -> Layer | None:
    document = files.read(policy, source, lambda text: json.loads(text) if text.strip() else {})
    if document is None:
        return None
    policy.sources.append(source)
    sound = add_hooks(policy, source, document.get("hooks", {}))
    add_rules(policy, source, files.table(document, "permissions"))
    if problem := files.misfit(document, _Settings):
        if source.scope == "managed":  # there the CLI drops only the entry
            policy.note("invalid-file", source, f"A setting has the wrong form ({problem}).", "Correct that value.")
        else:
            sound = False
            files.invalid(policy, source, f"A setting has the wrong form ({problem})", "Correct that value.")
    for key, value in document.items():
        if key in GUARD_EVENTS and value:
            sound = False
            files.invalid(policy, source, f'{key} stands outside "hooks"', SHAPE)
        elif key in (*EVENTS, *STRONGEST_FIRST) and value:
            parent = "hooks" if key in EVENTS else "permissions"
            policy.note("invalid-file", source, f'"{key}" is ignored at the top level.', f'Move it under "{parent}".')
    if sound or source.scope == "managed":
        policy.env |= {name: str(value) for name, value in files.table(document, "env").items()}
        return source, document
    entries: list[Hook | Rule] = [*policy.hooks, *policy.rules]
    for entry in entries:
        if entry.source is source:
            entry.off = "invalid-file"
    return None


def _switch_off(policy: Policy, layers: list[Layer]) -> None:
    managed = [layer for layer in layers if layer[0].scope == "managed"]
    forced = {name for _, document in managed for name, on in files.table(document, "enabledPlugins").items() if on}
    users = [hook for hook in policy.hooks if hook.source.scope != "managed" and hook.source.owner not in forced]
    switches: list[tuple[str, list[Layer], list[Hook] | list[Rule], str]] = [
        ("disableAllHooks", managed, policy.hooks, "hook"),
        ("disableAllHooks", layers, users, "hook"),
        ("allowManagedHooksOnly", managed, users, "hook"),
        ("allowManagedPermissionRulesOnly", managed, [r for r in policy.rules if r.source.scope != "managed"], "rule"),
    ]
    for key, where, entries, noun in switches:
        source, on = next(((source, doc[key]) for source, doc in reversed(where) if key in doc), (None, False))
        if source and on is True and (struck := [entry for entry in entries if not entry.off]):
            for entry in struck:
                entry.off = "disabled"
            summary = f"{key} switches off {len(struck)} {noun}{'s' * (len(struck) > 1)}."
            theirs = source.scope == "managed"
            policy.note(
                "disabled", source, summary, f"{'Ask your administrator to remove' if theirs else 'Remove'} {key}."
            )
