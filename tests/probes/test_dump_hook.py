import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from probes import standalone


def fire(folder, payload, event="PreToolUse", keep="all"):
    command = standalone.command(standalone.FOLDER / "dump_hook.py", folder, event, keep)
    done = subprocess.run(command, shell=True, input=payload, text=True, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def captured(folder, event="PreToolUse"):
    return [json.loads(line) for line in (folder / f"{event}.jsonl").read_text().splitlines()]


def test_parallel_firings_stay_whole(tmp_path):
    payloads = [{"n": n, "text": chr(65 + n) * 300_000} for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda payload: fire(tmp_path, json.dumps(payload, indent=1)), payloads))
    assert sorted(captured(tmp_path), key=lambda payload: payload["n"]) == payloads


def test_a_torn_line_does_not_spoil_the_next(tmp_path):
    (tmp_path / "PreToolUse.jsonl").write_text('{"cut": "sho')
    fire(tmp_path, '{"n": 1}')
    assert (tmp_path / "PreToolUse.jsonl").read_text().splitlines()[-1] == '{"n":1}'


def test_a_firing_with_no_usable_payload_still_counts(tmp_path):
    fire(tmp_path, "not JSON")
    assert captured(tmp_path) == [{"hook_event_name": "PreToolUse"}]


def test_ids_mode_keeps_only_ids_and_enums_for_the_owner_alone(tmp_path):
    kept = {"hook_event_name": "PermissionDenied", "session_id": "s-1", "tool_name": "Bash", "permission_mode": "auto"}
    private = {"cwd": "/p", "prompt": "planted", "tool_input": {"a": 1}, "reason": "planted", "agent_id": "a /path"}
    fire(tmp_path / "new", json.dumps(kept | private), "PermissionDenied", "ids")
    assert captured(tmp_path / "new", "PermissionDenied") == [kept]
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "new/PermissionDenied.jsonl").stat().st_mode & 0o777 == 0o600
