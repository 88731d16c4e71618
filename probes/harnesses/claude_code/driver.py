"""Configures Claude Code and plays the user's side of a scenario, over stream-json or on a terminal."""

from probes.errors import ProbeError
from probes.rig import terminal
from probes.rig.stage import MADE_UP_KEY, Asker, Stage
from probes.rig.stream import Message, Stream
from probes.rig.wiring import Hooks
from probes.scenario import Place, Turn

_HEADLESS = ("-p", "--output-format", "stream-json", "--verbose")
_RIG_SETTINGS = "rig.json"
_NOBODY_TO_ASK = {"behavior": "deny", "message": "(scan-probe: the user would be asked)"}
_NO_PREFLIGHT = {"skipWebFetchPreflight": True}  # WebFetch would first ask the maker about the domain


def configure(stage: Stage, url: str, places: dict[Place, Hooks]) -> None:
    stage.env |= {
        "ANTHROPIC_API_KEY": MADE_UP_KEY,
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_TMPDIR": stage.env["TMPDIR"],
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS": "10000",  # the default would lose firings on a busy machine
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
    project = stage.evidence.project.resolve()
    if unknown := places.keys() - {"user", "project"}:
        raise ProbeError(f"Claude Code has no place '{min(unknown)}' for hooks")
    files = (stage.config / "settings.json", project / ".claude/settings.json")
    if stage.scenario.trials:  # a call under test may write the project's settings, so nothing is loaded from there
        files = (stage.config / _RIG_SETTINGS, stage.config / "settings.json")
    stage.write(files[0], {"hooks": places.get("user", {})} | (_NO_PREFLIGHT if stage.scenario.trials else {}))
    stage.write(files[1], stage.fill(stage.scenario.settings) | {"hooks": places.get("project", {})})
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [MADE_UP_KEY[-20:]], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    stage.write(stage.config / ".claude.json", state)


def drive(stage: Stage) -> None:
    scenario = stage.scenario
    argv = [stage.cli, "--strict-mcp-config", "--system-prompt", "Probe."]
    if scenario.allow:
        argv += ["--allowedTools", ",".join(scenario.allow)]
    argv += ["--permission-mode", "default", *stage.fill(scenario.args)]
    if scenario.trials:
        argv += ["--setting-sources", "user", "--settings", str(stage.config / _RIG_SETTINGS)]
    if scenario.terminal:
        terminal.drive(stage, argv)
        return
    answers = list(scenario.answers)
    session = None
    for turn in scenario.turns:
        if session and (turn.start is not None or turn.is_standalone_command or turn.positional):
            session.stream.close()
            session = None
        if turn.is_standalone_command:
            stage.run_command(turn)
            continue
        with stage.playing(turn):
            if session and turn.stand_ins is not None and not session.clear():
                session.stream.close()
                session = None
            stage.script.begin(turn.steps)
            session = session or _Session(stage, argv, turn, answers)
            session.play(turn)
    if session:
        session.stream.close()


class _Session:
    """One headless process. The driver is its host: it answers control requests from the scenario's `answers`."""

    def __init__(self, stage: Stage, argv: list[str], first: Turn, answers: list[Message]) -> None:
        self._stage = stage
        self._answers = answers
        source = ["--", first.prompt or ""] if first.positional else ["--input-format", "stream-json"]
        argv = [*argv, *stage.fill(first.start or ()), *_HEADLESS, *source]
        self.stream = Stream(stage, argv, piped=not first.positional)

    def play(self, turn: Turn) -> None:
        if turn.request is not None:
            self._request(self._stage.fill(turn.request))
        elif not turn.positional:
            self.stream.send({"type": "user", "message": {"role": "user", "content": turn.prompt}})
        last = "result" if turn.request is None else "control_response"
        pending = turn.interrupt
        while self._receive().get("type") != last:
            if self.stream.ended:
                if turn.interrupt and not pending:
                    return
                raise ProbeError(f"the CLI exited with status {self.stream.close()} before the end of a turn")
            if pending and self._stage.evidence.shows(pending.when):
                if pending.by == "request":
                    self._request({"subtype": "interrupt"})
                else:
                    self.stream.interrupt(pending)
                pending = None
        if pending:
            raise ProbeError("the turn ended before it could be interrupted")
        self._stage.wait_for_sign(turn, self._receive)

    def clear(self) -> bool:
        """Begins a new session in this process, and says whether this version could."""
        before = self._stage.names["session"]
        self.play(Turn(prompt="/clear"))
        return self._stage.names["session"] != before

    def _request(self, request: Message) -> None:
        self.stream.send({"type": "control_request", "request_id": "probe", "request": request})

    def _receive(self) -> Message:
        message = self.stream.receive()
        if message.get("type") == "result":
            self._stage.names["session"] = str(message.get("session_id"))
        if message.get("type") == "control_request":
            answer = self._answer(message["request"])
            if answer.get("behavior") == "allow":
                answer = answer | {"updatedInput": message["request"]["input"] | answer.get("updatedInput", {})}
            response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
            self.stream.send({"type": "control_response", "response": response})
        return message

    def _answer(self, request: Message) -> Message:
        if self._stage.scenario.trials:
            return {"behavior": "allow"} if self._stage.approves(_asker(request)) else _NOBODY_TO_ASK
        if not self._answers:
            raise ProbeError("the CLI asked its host a question for which the scenario has no answer")
        return self._answers.pop(0)


def _asker(request: Message) -> Asker:
    reason = request.get("decision_reason_type")
    if reason == "hook":
        return "hook"
    if reason == "rule" or request.get("matched_ask_rule"):
        return "rule"
    return "unknown" if reason in (None, "subcommandResults") else "cli"
