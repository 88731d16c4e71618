from pathlib import Path

import pytest

from fuzz.targets import TARGETS
from tests.records import busy_rollout, busy_session, lines

INPUTS = {file.name: file.read_bytes() for file in sorted((Path(__file__).parent / "fuzz_findings").glob("*"))}
INPUTS["valid"] = lines([*busy_session(), *busy_rollout()])


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("target", TARGETS)
def test_what_the_fuzzer_found_stays_mended(target, name):
    TARGETS[target](INPUTS[name])  # a target holds its own assertions
