"""A command starts its workers before it imports polars, so that the import runs while they read."""

import subprocess
import sys

import pytest

from tests.records import TRANSCRIPTS

STOP_AT_READING = """
import os, sys
from scanner.cli import app
from scanner.pipeline import collect

collect.Collector.read = lambda *_: os._exit(41 if "polars" in sys.modules else 40)
app.main()
"""


@pytest.mark.parametrize(
    "words", ["--json", "audit", "calls --group-by day", "denials", "export -o out", "hooks", "sessions", "unknown"]
)
def test_reading_begins_without_polars(words, tmp_path):
    arguments = [sys.executable, "-c", STOP_AT_READING, *words.split(), TRANSCRIPTS]
    assert subprocess.run(arguments, cwd=tmp_path).returncode == 40
