"""The `permissions` of a settings file, and the rules in it that can never apply."""

import re

from scanner.harnesses.claude_code.policy.names import MISNOMERS, TOOLS
from scanner.harnesses.claude_code.policy.rules import PRIMARY_FIELDS, PermissionRule, names_a_server
from scanner.policy.dialect import closest
from scanner.policy.files import Document
from scanner.policy.model import STRONGEST_FIRST, Name, Policy, Source

_CONSULTED_INSTEAD = {"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Glob": "Read", "Grep": "Read"}
_LOOKS_ABSOLUTE = re.compile(r"/(Users|home|etc|root|tmp|var|opt|usr|mnt|private)/")


def add_rules(policy: Policy, source: Source, permissions: Document) -> None:
    anchor = anchor_of(source)
    for effect in STRONGEST_FIRST:
        entries = permissions.get(effect)
        texts = [entry for entry in entries if isinstance(entry, str)] if isinstance(entries, list) else []
        if isinstance(entries, list) and len(texts) < len(entries):
            summary = f"An entry of permissions.{effect} is not text, and is skipped."
            policy.note("invalid-file", source, summary, 'Write each rule as text, such as "Bash(git push *)".')
        rules = [PermissionRule(text, effect, effect, source, anchor=anchor) for text in texts]
        for index, rule in enumerate(rules):
            if effect != "allow" and not rule.specifier.startswith(("/", "~/")):
                later = (other.specifier for other in rules[index + 1 :] if other.tool == rule.tool)
                rule.exceptions = tuple(text for text in later if text.startswith("!"))
            if found := flaw(rule):
                rule.off, why, fix = found
                policy.note(rule.off, source, f"The {effect} rule {rule.text} {why}.", fix)
            elif _is_misanchored(rule, policy):
                summary = f"The {effect} rule {rule.text} starts at {anchor or 'the project'}, not at the root."
                fix = f"For an absolute path, write {rule.tool}(/{rule.specifier})."
                policy.note("rule-never-consulted", source, summary, fix)
        policy.rules += rules


def anchor_of(source: Source) -> str | None:
    return str(source.path.parent) if source.scope in ("user", "given") and source.path.is_absolute() else None


def flaw(rule: PermissionRule) -> tuple[Name, str, str] | None:
    """The mistake's name, what is wrong, and the fix."""
    tool, text = rule.tool, rule.specifier
    never: Name = "rule-never-consulted"
    if not tool:
        return never, "is malformed, and is skipped", "Write Tool or Tool(specifier), ending at the bracket."
    if tool not in TOOLS and "*" not in tool and not tool.startswith("mcp__"):
        meant = MISNOMERS.get(tool) or closest(tool, TOOLS)
        fix = f"Write {rule.text.replace(tool, meant, 1)}." if meant else "Name a tool, such as Bash or mcp__server."
        return "unknown-tool", "names no tool", fix
    if rule.list == "if":
        return None
    if text and ("*" in tool or tool.startswith("mcp__")):
        return never, "is skipped: this kind of name takes no brackets", f"Write {tool}, or check the input in a hook."
    if "*" in tool and rule.list == "allow" and not names_a_server(tool):
        return never, "is skipped: it does not say what it allows", "Name the tool, or write mcp__server__*."
    if rule.parameter and rule.list == "allow":
        return never, "is never consulted: only deny and ask rules match a parameter", "Remove it."
    field, colon, value = text.partition(":")
    if colon and field in PRIMARY_FIELDS and value != "*" and tool in ("Bash", "Read", "Edit"):
        return never, f"is ignored: {field} cannot be matched as a parameter", f"Write {tool}({value.strip()})."
    if text and not rule.parameter and (instead := _CONSULTED_INSTEAD.get(tool)):
        return never, "is never consulted: paths count only under Read and Edit", f"Write {instead}({text})."
    if tool == "WebFetch" and text and not rule.parameter and not re.fullmatch(r"domain:[^/]+", text):
        host = re.sub(r"^(domain:|url:)?(\w+://)?|/.*", "", text)
        return never, "never matches: it must name a host alone", f"Write WebFetch(domain:{host})."
    if tool in ("Read", "Edit") and text.startswith(("../", "$")):
        return never, "never matches: a rule knows no .. and no variables", "Start the path with //, ~/ or /."
    return None


def _is_misanchored(rule: PermissionRule, policy: Policy) -> bool:
    """`/home/me/x` is a path inside the project. Unless that has such a folder, it was not meant."""
    found = _LOOKS_ABSOLUTE.match(rule.specifier) if rule.tool in ("Read", "Edit") else None
    if not found or (rule.anchor is None and found[1] in ("tmp", "var", "private")):  # often made later, and ignored
        return False
    return not (policy.project / (rule.anchor or "") / found[1]).exists()
