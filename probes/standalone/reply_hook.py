"""A scripted hook: `reply_hook.py PLAN` gives the answer in the file PLAN, and logs each firing beside it."""

import fcntl
import json
import os
import sys
import time


def main(path: str) -> int:
    with open(path, encoding="utf-8") as file:
        plan = json.load(file)
    if plan["when"].encode() not in sys.stdin.buffer.read():
        return 0
    with open(os.path.splitext(path)[0] + ".jsonl", "a+", encoding="utf-8") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        log.seek(0)
        earlier = len(log.readlines())
        log.write(json.dumps({"variables": sorted(os.environ)}) + "\n")
    if earlier >= plan["times"]:
        return 0
    time.sleep(plan["delay"])
    if plan["touch"]:
        open(plan["touch"], "w").close()
    sys.stdout.write(plan["stdout"])
    sys.stderr.write(plan["stderr"])
    return int(plan["exit"])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
