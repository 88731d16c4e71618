"""For each CLI: its facts, the API that the stub must speak to it, and its driver."""

from probes.harnesses.claude_code import CLAUDE_CODE
from probes.harnesses.codex import CODEX
from probes.rig.harness import Harness

__all__ = ["HARNESSES", "Harness"]

HARNESSES = {harness.name: harness for harness in (CLAUDE_CODE, CODEX)}
