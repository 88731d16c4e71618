from pathlib import Path

import pytest

from fuzz.targets import TARGETS
from tests.records import busy_rollout, busy_session, lines

# `make fuzz` adds its findings. The files named seed-* were written for this test, one for each kind of damage.
KEPT = {file.name: file.read_bytes() for file in sorted((Path(__file__).parent / "fuzz_findings").iterdir())}
INPUTS = KEPT | {"valid": lines([*busy_session(), *busy_rollout()])}


def test_there_is_something_to_replay():
    assert KEPT


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("target", TARGETS)
def test_what_the_fuzzer_found_stays_mended(target, name):
    TARGETS[target](INPUTS[name])  # a target holds its own assertions
