import pytest

import scanner
from tests.records import FAILED, REJECTED, Claude, busy_rollout, busy_session, changed, places, write


def decision(source, **fields):
    return {"permissionDecision": {"decision": "reject", "source": source, **fields}}


RULE, BY_USER = {"toolDenialKind": "permission-rule"}, {"toolDenialKind": "user-rejected"}


@pytest.mark.parametrize(
    ("text", "fields", "cause", "evidence"),
    [
        ("PreToolUse:Bash hook error: [./g.sh]: no", RULE, "hook", "wording"),
        ("Hook PreToolUse:mcp__a__b denied this tool", {}, "hook", "wording"),
        ("Bash operation blocked by hook:\n- [./g.sh]: no", {}, "hook", "wording"),
        ("no", RULE | decision("hook", reasonCode="hook:PermissionRequest"), "hook", "field"),
        ("no", RULE, "undetermined", "kind"),
        ("no", BY_USER, "undetermined", "kind"),
        ("no", {"toolDenialKind": "novel"}, "undetermined", "kind"),
        ("no", {"toolDenialKind": "automode-blocked"}, "auto-mode", "kind"),
        ("no", RULE | decision("user_reject"), "user", "field"),
        ("no", BY_USER | decision("config", reasonCode="hook:PreToolUse"), "unattended", "field"),
        ("no", RULE | decision("config", reasonType="safetyCheck"), "undetermined", "field"),
        ("no", decision("config", reasonType="subcommandResults", reasonCode="rule:userSettings"), "rule", "field"),
        (REJECTED, RULE | decision("hook", reasonCode="hook:PreToolUse"), "hook", "field"),
        (REJECTED, {}, "user", "wording"),
        ([{"type": "text", "text": REJECTED}], {}, "user", "wording"),
        ("Permission to use Bash with command rm a\nrm b has been denied.", {}, "rule", "wording"),
        (
            "Permission to use Bash has been denied because Claude Code is running in don't ask mode.",
            RULE,
            "unattended",
            "wording",
        ),
        ("This command requires approval", BY_USER, "unattended", "wording"),
        (
            "m[1m] is temporarily unavailable, so auto mode cannot determine the safety of Bash",
            {},
            "auto-mode",
            "wording",
        ),
    ],
)
def test_causes(tmp_path, text, fields, cause, evidence):
    claude = Claude()
    claude.refused(text, **fields)
    denials = claude.scan(tmp_path)["denials"]
    assert (denials["by_cause"], denials["by_evidence"]) == ({cause: 1}, {evidence: 1})


@pytest.mark.parametrize(
    ("text", "error", "fields", "column"),
    [
        (REJECTED, False, {}, "results"),
        (f"Exit code 1\n{REJECTED}", True, {}, "errors"),
        ("husky - pre-commit hook error: exited with code 1", True, {}, "errors"),
        (REJECTED, True, {"permissionDecision": {"decision": "accept", "source": "config"}}, "errors"),
        (REJECTED, True, BY_USER | {"toolCallEnded": "stopped_during_run"}, "interrupted"),
        (REJECTED, True, {"toolDenialKind": "interrupted"}, "interrupted"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", True, {}, "interrupted"),
        ("TaskCompleted hook feedback:\nquoted by a shell", False, {}, "results"),
    ],
)
def test_what_is_no_denial(tmp_path, text, error, fields, column):
    claude = Claude()
    claude.result(claude.call(), text, error, **fields)
    scan = claude.scan(tmp_path)
    assert (scan["denials"]["total"], scan["tools"][column], scan["hooks"]["by_event"]) == (0, 1, {})


def test_a_hook_attachment_names_the_cause_of_a_bare_denial(tmp_path):
    claude = Claude()
    call = claude.call()
    claude.hook("permission_decision", "PermissionRequest", call, decision="deny")
    claude.result(call, "no", True, **RULE)
    scan = claude.scan(tmp_path)
    assert (scan["denials"]["by_cause"], scan["denials"]["by_evidence"]) == ({"hook": 1}, {"field": 1})
    assert scan["hooks"]["by_event"] == {"PermissionRequest": {"blocked": 1}}


def test_the_census(tmp_path):
    claude = busy_session()
    claude.add("system", content="plain", level=None, version="2.1.281-beta")
    claude.add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
    claude.reply(model="claude-sonnet-4-5-20250929")["error"] = "rate_limit"
    claude.call("mcp__secret__tool")
    claude.add("attachment", attachment={"type": "date", "inner": 1}, outer=1, second=2)
    scan = claude.scan(tmp_path)
    assert scan["records"] == len(claude.records) == sum(scan["versions"].values()) == sum(scan["months"].values())
    assert scan["subtypes"]["system"] == {"stop_hook_summary": 2, "compact_boundary": 1, "<absent>": 1}
    assert scan["by_version"]["subtypes"]["system"]["<absent>"] == {"2.1.281": 1}
    assert scan["keys"]["attachment"]["hook_non_blocking_error"]["attachment.exitCode"] == 1
    assert scan["keys"]["attachment"]["date"]["<other>"] == 1
    assert scan["values"]["level"] == {"suggestion": 2, "<null>": 1}
    assert scan["values_by_type"]["system"]["stop_hook_summary"]["preventedContinuation"] == {"false": 2}
    assert scan["values"]["model"]["claude-sonnet-4-5"] == 1
    assert (scan["values"]["compaction"], scan["values"]["api_error"]) == ({"auto": 1}, {"rate_limit": 1})
    assert scan["hooks"]["shared_lines"]["hookCount"]["hasOutput"] == 2
    assert scan["tools"]["by_tool"]["<mcp>"]["calls_without_result"] == 1
    assert scan["sessions"] == {"total": 1, "subagents": 0, "with_denials": 1, "with_stop_blocks": 1, "with_both": 1}


def test_a_record_without_version_or_time_takes_the_nearest_of_its_own_file(tmp_path):
    claude, mode = Claude(), {"type": "mode", "mode": "normal", "sessionId": "s1"}
    old, new = claude.prompt(version="2.1.1"), claude.prompt(version="2.1.2", timestamp="2026-10-05T00:00:00Z")
    write(tmp_path / "a.jsonl", [mode, old, mode, mode, mode, new, mode])
    write(tmp_path / "b.jsonl", [mode])
    scan = scanner.scan(tmp_path)["harnesses"]["claude-code"]
    assert scan["by_version"]["types"]["mode"] == {"2.1.1": 3, "2.1.2": 2, "<absent>": 1}
    assert scan["months"] == {"2026-09": 4, "2026-10": 3, "<absent>": 1}


@pytest.mark.parametrize("make", [busy_session, busy_rollout])
def test_a_field_of_any_json_type_costs_no_record(tmp_path, make):
    records = list(make())
    wrongs = (None, True, -3, 2.5, 10**30, "", ["x"], [{}], {"x": {}})
    records += [changed(record, place, wrong) for record in records for place in places(record) for wrong in wrongs]
    scan = scanner.scan(write(tmp_path / "t.jsonl", records), keep_copies=True)
    (harness,) = scan["harnesses"].values()
    assert (harness["records"], any(scan["input"]["damage"].values())) == (len(records), False)
    assert harness["types"]["<other>"] == 8 * harness["types"]["<null>"] > 0
    assert (
        len(scanner.tables(tmp_path, text=True)["calls"])
        == scanner.scan(tmp_path)["harnesses"].popitem()[1]["tools"]["calls"]
    )


def test_the_hook_lines_of_version_1(tmp_path):
    claude = Claude(version="1.0.50")
    good, bad = claude.call("Edit"), claude.call("Edit")
    event = "\x1b[1mPostToolUse:Edit\x1b[22m"
    for call, ending in ((good, "completed successfully: ok"), (bad, "failed with non-blocking status code 3: no")):
        claude.add("system", content=f"Running {event}...", toolUseID=call)
        claude.add("system", content=f"{event} [fmt] {ending}", toolUseID=call)
    claude.add("system", content="Running tests...")
    hooks = claude.scan(tmp_path)["hooks"]
    assert (hooks["by_event"], hooks["unauditable_calls"]) == ({"PostToolUse": {"output": 1, "failed": 1}}, 2)


def test_hooks_that_show_only_in_text(tmp_path):
    claude = Claude()
    printed = "Compacted PreCompact [a] completed successfully\nPostCompact [b] failed: no"
    claude.add("user", message={"content": f"<local-command-stdout>{printed}</local-command-stdout>"})
    claude.add(
        "system", subtype="local_command", content="<local-command-stderr>Compaction blocked by PreCompact hook: x"
    )
    claude.records.insert(1, claude.prompt() | {"uuid": "between"})
    claude.result(claude.call("TaskUpdate"), "TaskCompleted hook feedback:\n[c]: not yet")
    claude.prompt("Stop hook feedback:\ntyped by a person")
    claude.meta(f"Somebody hook feedback:\n{FAILED}")
    assert claude.scan(tmp_path)["hooks"]["by_event"] == {
        "PreCompact": {"silent": 1, "blocked": 1},
        "PostCompact": {"failed": 1},
        "TaskCompleted": {"blocked": 1},
    }
