"""Planted credentials reach no output of any command. A new command fails here until it has its lines."""

import contextlib
import io
import json
import random
import re
import shlex
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import tomli_w
from typer.main import get_command
from typer.testing import CliRunner

import scanner
from probes import cli as probe_cli
from probes.cli import shared
from probes.guard import runner, suite
from probes.guard.answer import Answer
from probes.guard.report import HookReport, Report
from probes.guard.results import PreparedSuite, Result
from probes.guard.setup import Mistake
from probes.harnesses import HARNESSES
from probes.rig.isolation import DESCRIPTIONS
from scanner.cli.commands import COMMANDS, PLAIN_SCAN, load
from scanner.views.showing import LONGEST_TEXT
from tests.audit.samples import GITHUB, noise
from tests.records import FAILED, REJECTED, Claude, Codex, command, write

# Each is run in the project's folder, and also with --json if it has that. What it writes under `out` is read too.
SCAN_LINES = {
    PLAIN_SCAN: ["--summary -o out/scan.json", "missing/{token}"],
    "report": ["scan.json"],
    "diff": ["scan.json scan.json"],
    "merge": ["scan.json"],
    "verify": ["scan.json", "{transcript}"],
    "sanitize": ["{transcript} -o out/sanitized"],
    "audit": [
        "--all",
        "-o out/audit.html",
        "-o out/a.sarif",
        "-o out/a.jsonl",
        "--acknowledge all --acknowledged out/quiet.txt",
    ],
    "rules": ["--rules rules.toml"],
    "search": ["echo --all", "again", "more", "ghp_", "key --regex"],
    "bundle": ["s1 -o out/a.zip", "t1 -o out/b"],
    "calls": ["--all", "--full-text", "--grep mysql", "--group-by tool", "--group-by project", "--project nowhere"],
    "denials": ["", "--full-text", "--group-by project"],
    "sessions": [""],
    "timeline": ["s1 --show-text", "t1 --full-text", "s1 -o out/timeline.html"],
    "files": ["", "--file .env", "--file '*'"],
    "restore": [".env", ".env --before", ".", "nowhere/{token}"],  # -o is for the true bytes
    "blame": ["guards.toml"],
    "keep": ["--store store", "--store store --forget s1"],  # the store has the exact bytes, and is no output
    "export": ["-o out/a --show-text", "-o out/b --full-text --format csv", "-o out/c.jsonl --show-text"],
    "unknown": ["", "-o out/words.toml"],
    "hooks": ["", "--full-text"],
    "settings": ["", "--history", "--suggest"],
}
SERVED = {"open"}  # tests/web/test_safeguards.py follows all its links
PROBE_LINES = {
    "try": ["--hook {hook} --bash {mysql} --env GUARD_TOKEN={variable} --keep out/kept"],
    "test": ["guards.toml --junit out/junit.xml", "guards.toml --variants --junit out/junit.xml"],
    "replay": [
        "--hook 'cat >&2; exit 2' --uncontained --save-cases out/cases.toml",
        "--settings new.json --uncontained --save-cases out/cases.toml",
    ],
}
# These are given no transcript, no call and no hook of the user's, but for `record`, which prints none.
PROBES_WITHOUT_TEXT = {"record", "run", "bisect", "list", "diff"}


class Planted:
    """A home and a project in which credentials stand wherever text can."""

    def __init__(self, root, seed, before_cut):
        self.token, self.in_name, self.across = ("ghp" + "_" + noise(36, f"{seed}{use}") for use in "abc")
        self.key = "AI" + "za" + noise(35, f"{seed}d")
        self.password, self.variable = (noise(18, f"{seed}{use}") + "7Q" for use in "ef")
        self.values = [self.token, self.in_name, self.across, self.key, self.password, self.variable]
        self.mysql = f"mysql -u root -p{self.password} app"
        self.hook = f"./guard.sh --token {self.token}"
        self.texts = [
            f"{self.mysql}; echo {self.password}",
            f"The key is {self.key}. API_TOKEN={self.variable} and again {self.variable}",
            f"a:1:\x1b[01;31m\x1b[K{self.token[:4]}\x1b[m\x1b[K{self.token[4:]}",
            f"{'.' * (LONGEST_TEXT - before_cut)} {self.across} and more",
        ]
        self.home, self.project = root / "home", root / f"app-{self.in_name}"
        self.transcript = write(self.home / ".claude/projects" / self.project.name / "s1.jsonl", self._session())
        self.transcript.write_bytes(self.transcript.read_bytes() + f'{{"damaged": "{self.token}\n'.encode())
        write(self.transcript.with_suffix("") / "tool-results/a.txt", "\n".join(self.texts).encode())
        write(self.home / ".codex/sessions/rollout-t1.jsonl", self._rollout())
        group = {"matcher": f"Bash|mcp__{self.in_name}__run", "hooks": [{"type": "command", "command": self.hook}]}
        policy = {"hooks": {"PreToolUse": [group]}, "permissions": {"allow": [f"Bash({self.mysql})"]}}
        write(self.project / ".claude/settings.json", json.dumps(policy).encode())
        new = {"permissions": {"allow": ["Bash"], "ask": ["Bash(echo *)"], "deny": ["Edit(.env)"]}}
        write(self.project / "new.json", json.dumps(new).encode())
        cases = [{"bash": text, "expect": "allowed"} for text in self.texts]
        cases += [{"bash": text, "expect": "blocked"} for text in (self.mysql, f"cat {self.token}")]
        write(self.project / "guards.toml", tomli_w.dumps({"hook": self.hook, "case": cases}).encode())
        rule = {"id": "mine", "summary": self.mysql, "severity": "low", "programs": "ls", "matches": self.texts}
        write(self.project / "rules.toml", tomli_w.dumps({"rule": [rule]}).encode())

    def _session(self):
        made = Claude("s1", cwd=str(self.project), gitBranch=f"fix/{self.in_name}")
        for text in self.texts:
            made.prompt(text)
            made.reply({"type": "thinking", "thinking": text})
            made.reply({"type": "text", "text": text})
            made.bash(text, f"{REJECTED} {text}", True)
            made.bash(text, f"PreToolUse:Bash hook error: [{self.hook}]: {text}", True)
            call = made.call(input={"command": f"rm -rf ~; {text}"})
            made.hook(
                "non_blocking_error", "PreToolUse", call, command=self.hook, stderr=f"{FAILED} {text}", exitCode=1
            )
            made.result(call, text)
            made.result(made.call(f"mcp__{self.in_name}__run", input={"password": self.password, "text": text}), text)
            made.result(made.call("Write", input={"file_path": f"{self.project}/.env", "content": text}))
        made.add(self.token, **{self.key: 1})
        return made

    def _rollout(self):
        made = Codex("t1")
        for text in self.texts:
            made.turn(text)
            made.call(text, arguments=json.dumps({"cmd": text}))
            made.block_stop(text)
        return made

    def arguments(self, line):
        return shlex.split(line.format_map({name: shlex.quote(str(value)) for name, value in vars(self).items()}))

    def leaks(self, text):
        """The values of which eight characters in a row, after the prefix, stand in the text."""
        return [each for each in self.values if any(each[at : at + 8] in text for at in range(4, len(each) - 7))]


@contextlib.contextmanager
def planted(seed):
    """Each command meets other values, and another part of a token lies before the cut."""
    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        made = Planted(Path(root).resolve(), seed, random.Random(seed).randint(14, 38))
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(made.home))
        patch.setenv("COLUMNS", "5000")  # or a value could hide in two lines
        patch.chdir(made.project)
        yield made


def read(name, content):
    if name.endswith(".parquet"):
        return str(pl.read_parquet(io.BytesIO(content)).rows())
    if name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "\n".join(each + read(each, archive.read(each)) for each in archive.namelist())
    return content.decode(errors="replace")


def outputs(run, arguments):
    """All that a command prints and writes."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        printed = run([each.replace("out/", f"{folder}/") for each in arguments])
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        return "\n".join([printed, *(f"{path}\n{read(path.name, path.read_bytes())}" for path in files)])


def check(made, run, name, flags, lines):
    lines = [made.arguments(line) for line in lines]
    for arguments in lines + [[*each, "--json"] for each in lines if "--json" in flags]:
        text = outputs(run, [name, *arguments])
        assert text.strip() and "Usage:" not in text, text
        assert not made.leaks(text), arguments
    if "--show-secrets" in flags and name != "unknown":  # so they were within its reach; that one shows only words
        shown = ([name, *each, "--show-secrets"] for each in lines)
        assert any(made.leaks(outputs(run, arguments)) for arguments in shown)


def flags_of(command):
    return {flag for option in command.params for flag in option.opts}


def run_scan(arguments):
    result = command(*arguments[arguments[0] == PLAIN_SCAN :])
    return result.stdout + result.stderr


@pytest.mark.parametrize("name", [PLAIN_SCAN, *sorted(COMMANDS.keys() - SERVED)])
def test_scan(name):
    with planted(name) as made:
        if any(line.startswith("scan.json") for line in SCAN_LINES[name]):
            command("-o", "scan.json")
        check(made, run_scan, name, flags_of(load(name)), SCAN_LINES[name])


def echoed(trial, keep=None):
    """What a real CLI gives for a hook that prints all it is given, and blocks."""
    (hook,), said = trial.setup.hooks, json.dumps([trial.case.input, *trial.setup.env.values()])
    if keep:
        write(keep / "captures/PreToolUse.jsonl", said.encode())
    mistakes = [Mistake("broken", said)]
    answer = Answer(2, said, said, 0.1)
    hooks = [HookReport("PreToolUse", None, hook.command, "", True, None, trial.case.input, answer, True, mistakes)]
    return Report(
        harness="claude-code", version="1", isolation=next(iter(DESCRIPTIONS)), tool="Bash", input=trial.case.input,
        verdict="blocked", because="a hook blocked it", would_run=False, rewritten=trial.case.input,
        broken=mistakes if trial.case.expect != "blocked" else [],  # a case that passes has variants
        model_saw=said, hooks=hooks, mistakes=[], notes=[said], caveats=[said],
    )  # fmt: skip


def run_probe(arguments):
    result = CliRunner().invoke(probe_cli.app, arguments, catch_exceptions=False)
    return result.stdout + result.stderr


@pytest.mark.parametrize("name", sorted(get_command(probe_cli.app).commands.keys() - PROBES_WITHOUT_TEXT))
def test_scan_probe(name):
    def run_all(plan, *_):
        return [Result("claude-code", "1", number, trial.case, echoed(trial)) for number, trial in plan.trials.items()]

    with planted(name) as made, pytest.MonkeyPatch.context() as patch:
        patch.setattr(shared, "guess_harness", lambda *_: HARNESSES["claude-code"])
        patch.setattr(shared, "open_rig", lambda harness, *_: SimpleNamespace(harness=harness, isolation="none"))
        patch.setattr(runner, "try_one", lambda _, trial, keep: echoed(trial, keep))
        patch.setattr(PreparedSuite, "run", run_all)
        check(made, run_probe, name, flags_of(get_command(probe_cli.app).commands[name]), PROBE_LINES[name])


def test_a_saved_case_keeps_the_shape_of_its_credentials():
    with planted(0) as made:
        run_probe(
            [
                "replay",
                "--hook",
                "grep -q 'ghp_[A-Za-z0-9]\\{36\\}' && exit 2",
                "--uncontained",
                "--save-cases",
                "a.toml",
            ]
        )
        commands = [
            case.input.get("command", "")
            for case in suite.load(Path("a.toml")).cases(HARNESSES["claude-code"]).values()
        ]
        assert any(re.search(r" ghp_[A-Za-z0-9]{36} and more$", each) for each in commands)
        assert not made.leaks(str(commands))


def test_the_library(caplog):
    with planted(0) as made:
        tables = {name: table.rows() for name, table in scanner.tables(text=True).items()}
        assert not made.leaks(str([tables, scanner.audit(), scanner.settings(), scanner.scan()]))
        assert not made.leaks(str(scanner.search("echo")))
        assert "damaged" in caplog.text and not made.leaks(caplog.text)
        assert made.leaks(str(scanner.audit(show_secrets=True)))


@pytest.mark.parametrize(
    ("program", "arguments"),
    [("scan", ["rules", "{}"]), ("scan", ["--jobs={}"]), ("scan", ["--{}"]), ("scan-probe", ["{}"])],
)
def test_an_error_of_usage(program, arguments):
    typed = [each.format(f"{GITHUB} \x1b[2J") for each in arguments]
    done = subprocess.run([Path(sys.executable).with_name(program), *typed], capture_output=True, text=True)
    assert done.returncode == 2 and "ghp_[masked]" in done.stderr
    assert GITHUB not in done.stderr and "\x1b" not in done.stderr


def test_an_unforeseen_error_in_any_thread_shows_no_message():
    code = """
import sys, threading
from scanner.cli import app
def run(arguments):
    (thread := threading.Thread(target=int, args=arguments)).start()
    thread.join()
    return int(*arguments)
app.run = run
app.main()
"""
    done = subprocess.run([sys.executable, "-c", code, "a record's text"], capture_output=True, text=True)
    assert done.stderr.count("internal error (ValueError)") == 2 and "record's" not in done.stderr
