"""The vocabulary and the wording are complete for the pinned releases."""

import pytest

from tests.live.conftest import PINNED
from tools.drift import compare

pytestmark = pytest.mark.live


@pytest.fixture(scope="session")
def releases():
    return {harness: compare.fetch(harness, version) for harness, version in PINNED.items()}


@pytest.mark.parametrize("harness", PINNED)
def test_nothing_has_drifted(releases, harness):
    assert compare.findings(releases[harness]) == []
