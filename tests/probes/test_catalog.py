from typing import get_args

import pytest

from probes import catalog
from probes.errors import ProbeError
from probes.harnesses import HARNESSES
from probes.scenario import Reply


@pytest.mark.parametrize("name", HARNESSES)
def test_every_event_and_every_reply_has_a_scenario(name):
    scenarios = catalog.load(HARNESSES[name]).values()
    hooks = [hook for scenario in scenarios for hook in scenario.hooks]
    events = {hook.event for hook in hooks} | {event for scenario in scenarios for event in scenario.watch}
    assert events == set(HARNESSES[name].events)
    assert {hook.reply for hook in hooks} == set(get_args(Reply))


def test_selecting_a_scenario_brings_its_control():
    chosen = catalog.select(catalog.load(HARNESSES["claude-code"]), ["config-change-exit2"])
    assert [scenario.name for scenario in chosen] == ["config-change", "config-change-exit2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[x", "Cannot read"),
        ("[one-call]", "no other scenario"),
        ('[x]\nextends = "x"', "cannot extend"),
        ('[x]\nextends = "one-call"\nwach = []', "unknown field `wach`"),
        ('[x]\nextends = "one-call"\nwatch = ["Stopp"]', "no event Stopp"),
        ('[x]\nextends = "one-call"\neach = ["refuse"]\nhooks = [{ event = "Stop" }]', "refuse"),
        ('[x]\nextends = "one-call"\nfiles."../x" = ""', "stay inside"),
        ('[x]\nextends = "one-call"\nfiles."~//x" = ""', "stay inside"),
        ('["../x"]\nextends = "one-call"', "lower-case"),
        ('[x]\ntrigger = ""\nturns = [{}]\nhooks = [{ event = "Stop", prevents.file = "f" }]', "needs a control"),
    ],
)
def test_a_faulty_scenario_is_refused(tmp_path, text, message):
    (tmp_path / "extra.toml").write_text(text)
    with pytest.raises(ProbeError, match=message):
        catalog.load(HARNESSES["codex"], [tmp_path / "extra.toml"])
