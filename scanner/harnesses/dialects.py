"""How each harness is configured. Apart from the registry, so that a scan does not import it."""

from scanner.harnesses.claude_code.policy import CLAUDE_CODE
from scanner.harnesses.codex.policy import CODEX

DIALECTS = {dialect.name: dialect for dialect in (CLAUDE_CODE, CODEX)}
