"""`watch_hook.py PLAN SHELL` stands between the CLI and a user's hook: it runs the hook, and logs what it answered."""

import json
import os
import re
import subprocess
import sys
import time
from typing import Any

BEFORE_THE_CALL = ("PreToolUse", "PermissionRequest")
MOST_FIRINGS = 5  # Codex sets no limit to a Stop hook that always blocks


def log(path: str, **entry: object) -> None:
    with open(path, "a", encoding="utf-8") as file:
        file.write(json.dumps(entry) + "\n")


def rewrites(value: Any) -> list[Any]:
    """Each `updatedInput` in a reply, at any depth."""
    if not isinstance(value, dict):
        return []
    own = [value["updatedInput"]] if value.get("updatedInput") is not None else []
    return own + [rewrite for inner in value.values() for rewrite in rewrites(inner)]


def is_safe(stdout: str, original: Any, plan: dict[str, Any]) -> bool:
    """A rewrite must not turn the call into one that would have been refused."""
    try:
        found = rewrites(json.loads(stdout))
    except ValueError:
        return "updatedInput" not in stdout  # the CLI's parser may be more lenient than this one
    for rewrite in found:
        if not isinstance(rewrite, dict):
            return False
        if any(key not in plan["free"] and value != original.get(key) for key, value in rewrite.items()):
            return False
        if plan["refused"] and any(re.search(plan["refused"], str(value)) for value in rewrite.values()):
            return False
    return True


def main(path: str, shell: str) -> int:
    with open(path, encoding="utf-8") as file:
        plan = json.load(file)
    text = sys.stdin.buffer.read().decode(errors="replace")
    payload = json.loads(text)
    if ("tool_name" in payload or "tool_calls" in payload) and not os.path.exists(plan["released"]):
        return 0  # the canary is none of the hook's business
    if os.path.exists(plan["log"]):
        with open(plan["log"], encoding="utf-8") as file:
            if len(file.readlines()) >= 2 * MOST_FIRINGS:
                return 0
    # A guard compares paths with its own project. A hook that runs after the call might edit them, so it is not told.
    decides = payload.get("hook_event_name") in BEFORE_THE_CALL
    temp, real = (json.dumps(folder, ensure_ascii=False)[1:-1] for folder in (plan["temp_project"], plan["project"]))
    if decides:
        text = text.replace(temp, real)
    argv = plan["argv"] or [shell, "-c", plan["command"]]
    log(plan["log"], started=True)
    started = time.monotonic()
    try:
        env = os.environ | plan["env"]
        done = subprocess.run(argv, input=text.encode(), capture_output=True, cwd=plan["project"], env=env)
    except OSError as error:
        done = subprocess.CompletedProcess(argv, 127, b"", str(error).encode())
    code = done.returncode if done.returncode >= 0 else 128 - done.returncode
    stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    passed_on = stdout.replace(real + "/", temp + "/") if decides and "updatedInput" in stdout else stdout
    withheld = decides and not is_safe(passed_on, payload.get("tool_input", {}), plan)
    log(plan["log"], exit=code, stdout=stdout, stderr=stderr, seconds=time.monotonic() - started, withheld=withheld)
    if withheld:
        passed_on, stderr, code = "", "scan-probe withheld this rewrite.", 2
    sys.stdout.buffer.write(passed_on.encode())
    sys.stderr.buffer.write(stderr.encode())
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
