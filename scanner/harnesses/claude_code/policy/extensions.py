"""Hooks that come with plugins, skills and agents."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from scanner.harnesses.claude_code.policy.hooks import SHAPE, add_hooks
from scanner.harnesses.claude_code.policy.names import EVENTS
from scanner.policy import files
from scanner.policy.files import Document
from scanner.policy.model import Policy, Scope, Source

_FRONT_MATTER = re.compile(r"---\s*\n(.*?)\n---", re.DOTALL)
_COMPONENTS: dict[str, Scope] = {"skills/*/SKILL.md": "skill", "commands/**/*.md": "skill", "agents/**/*.md": "agent"}


def add_installed(policy: Policy, config: Path, layers: list[tuple[Source, Document]]) -> None:
    """The layers come weakest first."""
    choices = [(source, *entry) for source, doc in layers for entry in files.table(doc, "enabledPlugins").items()]
    enabled = [name for name, on in {name: on for _, name, on in choices}.items() if on]
    if not enabled:
        return
    index = Source("user", config / "plugins" / "installed_plugins.json")
    installed = files.table(files.read(policy, index, json.loads), "plugins")
    for name in enabled:
        if root := _folder_of(installed.get(name), policy.project):
            everywhere = any(source.everywhere and on for source, other, on in choices if other == name)
            add_plugin(policy, Source("plugin", root, name, root, everywhere))
        elif not name.endswith("@builtin"):
            policy.not_checked.append(f"The plugin {name}, which is enabled but not installed here.")


def _folder_of(entries: Any, project: Path) -> Path | None:
    """An install for this project, or else one for every project, or else any."""
    installs = [each for each in (entries if isinstance(entries, list) else [entries]) if isinstance(each, dict)]
    installs.sort(key=lambda each: (each.get("projectPath") != str(project), "projectPath" in each))
    paths = (each.get("installPath") for each in installs)
    return next((Path(path) for path in paths if isinstance(path, str) and os.path.isdir(path)), None)


def add_plugin(policy: Policy, plugin: Source) -> None:
    manifest = replace(plugin, path=plugin.path / ".claude-plugin" / "plugin.json")
    declared = files.plugin_hooks(policy, manifest, (files.read(policy, manifest, json.loads) or {}).get("hooks"))
    standard = plugin.path / "hooks" / "hooks.json"
    for entry in (standard, *(entry for entry in declared if entry != standard)):
        if isinstance(entry, dict):
            _add(policy, manifest, entry.get("hooks", entry))
        elif (document := files.read(policy, source := replace(plugin, path=entry), json.loads)) is not None:
            if document.keys() & EVENTS.keys():
                files.invalid(policy, source, 'Its events stand outside "hooks"', SHAPE)
            else:
                _add(policy, source, document.get("hooks", {}))
    add_front_matter(policy, plugin)


def add_front_matter(policy: Policy, folder: Source) -> None:
    for pattern, scope in _COMPONENTS.items():
        if scope == "agent" and folder.root:  # a plugin's agents may not have hooks
            continue
        for path in sorted(filter(os.path.isfile, folder.path.glob(pattern))):
            name = path.parent.name if path.name == "SKILL.md" else path.stem
            source = replace(folder, scope=scope, path=path, owner=name)
            found = _FRONT_MATTER.match(files.read_text(policy, source) or "")
            # Only this key is parsed: the CLI forgives descriptions that are not YAML.
            if found and (block := re.search(r"^hooks:.*(\n([ \t#].*)?$)*", found[1], re.MULTILINE)):
                _add_yaml(policy, source, block[0])


def _add_yaml(policy: Policy, source: Source, text: str) -> None:
    import yaml

    try:
        events = files.table(yaml.safe_load(text)).get("hooks")
    except (yaml.YAMLError, ValueError, RecursionError):
        policy.note("invalid-file", source, "The hooks in its front matter are not YAML.", "Mend the syntax.")
    else:
        _add(policy, source, events or {})


def _add(policy: Policy, source: Source, events: Any) -> None:
    policy.sources.append(source)
    first = len(policy.hooks)
    if not add_hooks(policy, source, events):
        for hook in policy.hooks[first:]:
            hook.off = "invalid-file"
