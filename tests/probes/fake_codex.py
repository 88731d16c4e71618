"""The least that passes for `codex exec`: it asks the stub, runs hooks and really runs commands.

The prompt picks a misbehaviour: `crash`, `hang`, or `deaf` (it ends its turn without asking the model).
"""

import json
import os
import socket
import subprocess
import sys
import time
import tomllib
import urllib.request
from pathlib import Path


def config():
    return tomllib.loads(Path(os.environ["CODEX_HOME"], "config.toml").read_text())


def hooks(event, **payload):
    files = [Path(os.environ["CODEX_HOME"], "hooks.json"), Path(".codex/hooks.json")]
    layers = [config(), *(json.loads(file.read_text()) for file in files if file.exists())]
    groups = [group for layer in layers for group in layer.get("hooks", {}).get(event, [])]
    text = json.dumps({"hook_event_name": event, "session_id": "s", **payload})
    commands = [handler["command"] for group in groups for handler in group["hooks"]]
    return [subprocess.run(command, shell=True, input=text, text=True, capture_output=True) for command in commands]


def ask(history):
    url = config()["model_providers"]["stub"]["base_url"] + "/responses"
    with urllib.request.urlopen(url, json.dumps({"input": history}).encode()) as response:
        events = [json.loads(line[6:]) for line in response if line.startswith(b"data: ")]
    return [event["item"] for event in events if event.get("item", {}).get("type") == "function_call"]


def turn(prompt):
    history = [{"role": "user", "content": prompt}]
    while calls := ask(history):
        for call in calls:
            command = json.loads(call["arguments"])["cmd"]
            answers = hooks("PreToolUse", tool_name="Bash", tool_input={"command": command})
            refusals = [answer.stderr for answer in answers if answer.returncode == 2]
            output = refusals[0] if refusals else subprocess.getoutput(command)
            history.append({"call_id": call["call_id"], "output": output})
    hooks("Stop")


def main(prompt):
    if prompt == "--version":
        print("codex-cli 0.1.2")
        return
    surroundings = {"env": dict(os.environ), "interfaces": [name for _, name in socket.if_nameindex()]}
    Path("surroundings.json").write_text(json.dumps(surroundings))
    hooks("SessionStart")
    if prompt == "crash":
        sys.exit(3)
    if prompt.startswith("hang"):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", prompt], start_new_session=True)
        time.sleep(600)
    if prompt != "deaf":
        turn(prompt)
    print(json.dumps({"type": "turn.completed"}))


if __name__ == "__main__":
    main(sys.argv[-1])
