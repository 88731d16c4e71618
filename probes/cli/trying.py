"""`try`."""

import dataclasses
import json
import os
import shutil
import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from probes.cli.shared import CliOption, HarnessName, JsonOption, TimeLimitOption, VersionOption, errors, open_rig
from probes.errors import ProbeError
from probes.guard import hooks
from probes.guard.trial import Trial
from probes.harnesses import HARNESSES, Harness

_DEFAULT_TIMEOUT = 30


class Expected(StrEnum):
    BLOCKED = "blocked"
    ASKED = "asked"
    ALLOWED = "allowed"


def try_hook(
    hook: Annotated[str | None, typer.Option(metavar="COMMAND", help="Your hook, as in a settings file.")] = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Try this file's hooks instead.")
    ] = None,
    event: Annotated[
        list[str] | None,
        typer.Option("--event", metavar="EVENT", help="Default: PreToolUse; with --settings, every event."),
    ] = None,
    matcher: Annotated[str | None, typer.Option(metavar="TEXT", help="The matcher of --hook.")] = None,
    timeout: Annotated[
        int | None, typer.Option(min=1, metavar="SECONDS", help=f"The timeout of --hook. Default: {_DEFAULT_TIMEOUT}.")
    ] = None,
    bash: Annotated[str | None, typer.Option(metavar="COMMAND", help="The command under test. It is not run.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Another tool to call, with --input.")] = None,
    tool_input: Annotated[str | None, typer.Option("--input", metavar="JSON", help="That tool's input.")] = None,
    prompt: Annotated[str, typer.Option(metavar="TEXT", help="The user's prompt.")] = "Make the call.",
    expect: Annotated[Expected | None, typer.Option(help="Exit 1 unless this is the verdict.")] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=VALUE]", help="A variable for the hook, beside HOME and PATH.")
    ] = None,
    untrusted: Annotated[bool, typer.Option("--untrusted", help="Codex: leave the hook untrusted.")] = False,
    harness: Annotated[HarnessName | None, typer.Option(help="Default: Claude Code, unless the CLI is Codex.")] = None,
    cli: CliOption = None,
    cli_version: VersionOption = None,
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the evidence in this new folder.")] = None,
    time_limit: TimeLimitOption = 90,
    as_json: JsonOption = False,
) -> None:
    """Try your own hook in the real CLI, without running the call."""
    from probes.cli import trial_view  # these two import the scanner, which --help does not need
    from probes.guard import report

    facts = HARNESSES[harness or _guess_harness(cli, cli_version, settings)]
    events = list(dict.fromkeys(event or ()))
    for name in events:
        if name not in facts.events:
            raise ProbeError(f"{facts.title} has no event '{name}'.{facts.hint(name)}")
    if untrusted and not facts.needs_trust:
        raise ProbeError("--untrusted is for Codex, which runs only hooks that you have trusted.")
    if keep and keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        raise ProbeError(f"--keep needs a new or empty folder, and {keep} is neither.")
    if not prompt.strip() or prompt.lstrip().startswith(("/", "!")):
        raise ProbeError("--prompt must be plain text: the CLI would act on a leading / or ! itself.")
    setup = _setup(facts, hook, settings, events, matcher, timeout)
    setup = dataclasses.replace(setup, env=setup.env | dict(map(_variable, env or ())))
    name, arguments = _call(bash, tool, tool_input, events)
    trial = Trial(facts, setup, name, arguments, prompt, trusted=not untrusted)
    scenario, wired = trial.build()
    rig = open_rig(facts, cli, cli_version, time_limit)
    with tempfile.TemporaryDirectory(prefix="scan-probe-") as scratch:
        found = report.read(trial, rig.run(scenario, keep or Path(scratch), wired), rig.version, rig.isolation)
    if as_json:
        print(json.dumps(msgspec.to_builtins(found), indent=2))
    else:
        trial_view.show(found)
    if expect and found.verdict != expect:
        errors.print(f"Expected {expect}, but the verdict is {found.verdict}.", style="red")
        raise typer.Exit(1)


def _guess_harness(cli: Path | None, version: str | None, settings: Path | None) -> HarnessName:
    if cli or version:
        is_codex = "codex" in cli.name if cli else (version or "").startswith("0.")
    elif settings and settings.absolute().parent.name in (".claude", ".codex"):
        is_codex = settings.absolute().parent.name == ".codex"
    else:
        is_codex = bool(shutil.which("codex")) and not shutil.which("claude")
    return HarnessName.CODEX if is_codex else HarnessName.CLAUDE_CODE


def _setup(
    harness: Harness, hook: str | None, file: Path | None, events: list[str], matcher: str | None, timeout: int | None
) -> hooks.Setup:
    if hook and not file:
        return hooks.from_command(hook, events, matcher, timeout or _DEFAULT_TIMEOUT)
    if hook or not file:
        raise ProbeError("Pass either --hook COMMAND or --settings FILE.")
    if matcher is not None or timeout is not None:
        raise ProbeError("--matcher and --timeout go with --hook. A settings file has its own.")
    return hooks.from_settings(file, events, harness)


def _call(bash: str | None, tool: str | None, text: str | None, events: list[str]) -> tuple[str, dict[str, Any]]:
    if tool is None and text is None:
        if bash is not None:
            return "Bash", {"command": bash}
        if events and not any("Tool" in event or "Permission" in event for event in events):
            return "Bash", {"command": "true"}
    if bash is not None or tool is None:
        raise ProbeError("Name the call: either --bash COMMAND, or --tool NAME with --input JSON.")
    try:
        return tool, msgspec.json.decode(text or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ProbeError(f"--input must be a JSON object: {error}.") from None


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or (not equals and name not in os.environ):
        raise ProbeError(f"--env {text}: give NAME=VALUE, or the name of a variable that is set.")
    return name, value if equals else os.environ[name]
