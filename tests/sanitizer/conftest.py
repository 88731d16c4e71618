import pytest

from scanner.sanitizer import sanitize
from tests.sanitizer import samples


@pytest.fixture
def source(tmp_path):
    """A session of each harness, in folders with private names."""
    root = tmp_path / "source"
    samples.write(root / f"projects/-home-{samples.SECRET}/{samples.SESSION}.jsonl", samples.claude_session())
    samples.write(root / f"sessions/2026/03/14/{samples.ROLLOUT}", samples.codex_session())
    return root


@pytest.fixture
def dumps(tmp_path):
    return samples.write(tmp_path / "dumps/PreToolUse.jsonl", samples.payloads()).parent


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def cleaned(tmp_path, out):
    """Sanitizes the records as one transcript, and returns those of the copy."""

    def clean(records, **options):
        sanitize([samples.write(tmp_path / "one.jsonl", records)], out, **options)
        (copy,) = out.rglob("*.jsonl")
        return samples.read(copy)

    return clean
