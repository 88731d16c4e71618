import json

import pytest

from scanner.cli.app import run


@pytest.fixture
def text(capfd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def call(*arguments, code=0):
        assert run([*map(str, arguments)]) == code
        return "".join(capfd.readouterr()[: 2 if code else 1])

    return call


@pytest.fixture
def view(text):
    return lambda *arguments: json.loads(text(*arguments, "--json"))
