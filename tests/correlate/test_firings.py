import pytest

from tests.records import FAILED, REJECTED, Claude, Codex


@pytest.fixture
def claude():
    claude = Claude()
    claude.prompt()
    claude.reply()
    return claude


def block(claude):
    id = claude.fresh("stop")
    claude.meta("Stop hook feedback:\nagain")
    claude.hook("blocking_error", "Stop", id, blockingError={"blockingError": "again", "command": "./stop.sh"})
    claude.stop(id, errors=["again"])
    claude.reply()


def test_a_block_a_crash_and_a_timeout_stay_apart_and_count_once(claude, tmp_path):
    block(claude)
    claude.hook("non_blocking_error", "Stop", "crash", command="./stop.sh", stderr=FAILED, durationMs=150)
    claude.stop("crash", errors=[FAILED])
    claude.reply()
    claude.hook("cancelled", "Stop", "slow", command="./stop.sh", timedOut=True, durationMs=150)
    claude.stop("slow")
    claude.reply()
    claude.stop(preventedContinuation=True, hasOutput=True)
    hooks = claude.scan(tmp_path)["hooks"]
    expected = {"blocked": 1, "failed": 1, "timed-out": 1, "halted": 1}
    assert (hooks["stop"]["total"], hooks["stop"]["by_outcome"], hooks["by_event"]) == (4, expected, {"Stop": expected})
    assert (hooks["durations"], hooks["by_month"]) == ({"Stop": {"100-299": 4}}, {"2026-09": expected})
    assert hooks["stop"]["id_matches"] == {"hook-record": 3, "nothing": 1}
    assert hooks["stop"]["has_output"] == {"true": {"filled": 2, "empty": 1}, "false": {"empty": 1}}


def test_a_failure_in_new_wording_is_not_taken_for_a_block(claude, tmp_path):
    claude.hook("non_blocking_error", "Stop", "one", stderr="novel")
    claude.stop("one", errors=["novel"])
    claude.reply()
    claude.stop(errors=["novel"], failedHookErrorIndexes=[0])
    claude.reply()
    claude.stop(errors=[FAILED], failedHookErrorIndexes=[])
    assert claude.scan(tmp_path)["hooks"]["stop"]["by_outcome"] == {"failed": 2, "blocked": 1}


def test_what_a_summary_id_matches(claude, tmp_path):
    for id in (claude.call(), claude.records[0]["uuid"], claude.records[1]["message"]["id"]):
        claude.stop(id)
    for keep_copies in (False, True):
        matches = claude.scan(tmp_path, keep_copies=keep_copies)["hooks"]["stop"]["id_matches"]
        assert matches == {"tool-call": 1, "record": 1, "response": 1}


def test_chains_end_at_a_stop_that_passes_or_at_a_prompt(claude, tmp_path):
    for length, end in ((3, claude.stop), (1, claude.prompt), (1, claude.prompt)):
        for _ in range(length):
            block(claude)
        end()
        claude.reply()
    assert claude.scan(tmp_path)["hooks"]["stop"]["chains"] == {"1": 2, "3": 1}


def test_two_codex_handlers_that_block_together_are_one_firing(tmp_path):
    codex = Codex()
    codex.turn()
    for handlers in (2, 1):
        codex.say("assistant", "done")
        codex.say("user", *['<hook_prompt hook_run_id="stop:0:/h">x</hook_prompt>'] * handlers)
    stop = codex.scan(tmp_path)["hooks"]["stop"]
    assert (stop["by_outcome"], stop["chains"]) == ({"blocked": 2}, {"2": 1})


def test_callbacks_alone_make_no_firing_and_a_start_alone_is_unknown(claude, tmp_path):
    call = claude.call()
    claude.progress("PreToolUse", call)
    claude.progress("PreToolUse", call, "./second.sh")
    claude.progress("PostToolUse", call, "callback")
    claude.stop(infos=[{"command": "callback"}])
    hooks = claude.scan(tmp_path)["hooks"]
    assert (hooks["by_event"], hooks["stop"]["total"]) == ({"PreToolUse": {"unknown": 1}}, 1)


def test_context_joins_the_firing_beside_it(claude, tmp_path):
    for id in ("startup", "resume"):
        claude.hook("success", "SessionStart", id, stdout="{}")
        claude.hook("system_message", "SessionStart", id)
    claude.hook("additional_context", "SessionStart", "SessionStart")
    claude.prompt()
    claude.hook("additional_context", "UserPromptSubmit", "hook-1")
    claude.hook("non_blocking_error", "UserPromptSubmit", "other")
    by_event = claude.scan(tmp_path)["hooks"]["by_event"]
    assert by_event == {"SessionStart": {"output": 1, "context": 1}, "UserPromptSubmit": {"failed": 1}}


def test_refused_prompts_in_a_row(claude, tmp_path):
    stopped = "Operation stopped by hook: no"
    for _ in range(2):
        claude.add("system", subtype="informational", content="UserPromptSubmit operation blocked by hook:\nno")
    claude.meta(stopped)
    claude.add("system", subtype="informational", content=stopped, preventContinuation=True)
    for _ in range(2):
        claude.add("user", message={"content": stopped})
    scan = claude.scan(tmp_path)
    assert scan["hooks"]["by_event"] == {"UserPromptSubmit": {"blocked": 2, "halted": 3}}
    assert (scan["hooks"]["refused_prompts"], scan["values"]["preventContinuation"]) == (5, {"true": 1})


def test_a_stop_echo_in_a_subagent_is_a_subagent_stop(tmp_path):
    agent = Claude(agentId="a1", isSidechain=True)
    agent.meta("Stop hook feedback:\n[./h.sh]: again")
    assert agent.scan(tmp_path)["hooks"]["by_event"] == {"SubagentStop": {"blocked": 1}}


@pytest.mark.parametrize(
    ("kind", "event", "result", "count"),
    [
        ("non_blocking_error", "PreToolUse", ("fine", False), 1),
        ("cancelled", "PreToolUse", ("Exit code 1", True), 1),
        ("cancelled", "PreToolUse", (REJECTED, True), 0),
        ("cancelled", "PreToolUse", ("[Request interrupted by user for tool use]", True), 0),
        ("non_blocking_error", "PreToolUse", None, 0),
        ("non_blocking_error", "PostToolUse", ("fine", False), 0),
        ("success", "PreToolUse", ("fine", False), 0),
    ],
)
def test_a_guard_fails_open_only_if_the_call_ran(claude, tmp_path, kind, event, result, count):
    call = claude.call()
    for command in ("./one.sh", "./two.sh"):
        claude.hook(kind, event, call, command=command)
    if result:
        claude.result(call, *result)
    hooks = claude.scan(tmp_path)["hooks"]
    assert (hooks["failed_open"], hooks["unauditable_calls"]) == (count, 0)


@pytest.mark.parametrize(("version", "unauditable"), [("2.1.96", 1), ("2.1.97", 0), ("2.1.100", 0)])
def test_calls_are_auditable_from_the_first_version_that_records_a_failed_guard(tmp_path, version, unauditable):
    claude = Claude(version=version)
    claude.result(claude.call())
    assert claude.scan(tmp_path)["hooks"]["unauditable_calls"] == unauditable
