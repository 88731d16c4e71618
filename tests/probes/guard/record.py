"""`make recorded-trials`: plays the examples on the pinned CLIs, and keeps what the verdict is made from."""

import json
import os
import re
import tempfile
from pathlib import Path

import msgspec

from probes import install
from probes.guard import runner
from probes.harnesses import HARNESSES
from probes.rig.launch import Rig, default_jobs
from tests.live.conftest import PINNED
from tests.probes.guard.examples import EXAMPLES, RECORDED, named


def observe(rig, names, folder):
    """Each example's trial, and what it showed."""
    trials = [EXAMPLES[name].trial(rig.harness.name, folder / str(number)) for number, name in enumerate(names)]
    seen = rig.in_parallel(lambda trial: runner.observe_all(rig, [trial])[0], trials, default_jobs())
    return dict(zip(names, zip(trials, seen, strict=True), strict=True))


def portable(seen, folder, harness):
    data = msgspec.to_builtins(seen)
    for firing in filter(None, data["firings"]):
        del firing["payload"]
        if firing["answer"]:
            del firing["answer"]["seconds"]
    text = re.sub(rf"{re.escape(str(folder))}/\d+", "/project", json.dumps(data))
    data = json.loads(re.sub(r"/[\w./-]*/(python3)", r"\1", text))
    refusal = re.match(harness.dry_run.nobody_to_ask, data.get("result") or "")
    return data | ({"result": refusal[0]} if refusal else {})  # it goes on with the vendor's advice to the model


def main():
    clis = {name: install.locate(HARNESSES[name], None, version, print) for name, version in PINNED.items()}
    for name, cli in clis.items():
        facts = HARNESSES[name]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            os.environ.update(dict.fromkeys(["HOME", "SESSIONSCAN_SYSTEM_ROOT"], str(folder / "home")))
            os.environ.pop(facts.config_variable, None)
            found = observe(Rig(facts, cli, 240), named(name), folder)
        lines = [f"{json.dumps(key)}: {json.dumps(portable(seen, folder, facts))}" for key, (_, seen) in found.items()]
        (RECORDED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
