"""Every wording has an example in wordings/, and means there what the example says."""

import tomllib
from pathlib import Path

import pytest

from scanner.harnesses import wording
from scanner.vocabulary import HARNESSES

EXAMPLES = [
    (harness, place, text, meaning)
    for harness in HARNESSES
    for place, texts in tomllib.loads((Path(__file__).parent / f"wordings/{harness}.toml").read_text("utf-8")).items()
    for text, meaning in texts.items()
]


def matched(harness, place, text):
    """The wording that the text begins with, and those that continue it."""
    while place and (match := wording.tables(harness)[place].match(text)):
        yield match.wording
        place, text = match.wording.then, match.rest


@pytest.mark.parametrize(("harness", "place", "text", "meaning"), EXAMPLES)
def test_an_example_means_what_it_says(harness, place, text, meaning):
    steps = [
        " ".join(filter(None, [found.name, found.status, found.cause, found.outcome, found.failed_closed and "closed"]))
        for found in matched(harness, place, text)
    ]
    assert " > ".join(steps) == meaning


@pytest.mark.parametrize("harness", HARNESSES)
def test_every_wording_has_an_example(harness):
    shown = {found for name, place, text, _ in EXAMPLES if name == harness for found in matched(harness, place, text)}
    listed = {found for table in wording.tables(harness).values() for found in table.wordings}
    assert sorted(found.text for found in listed - shown) == []
