"""The rows of tokens in a reply."""

from collections.abc import Iterator

from scanner.harnesses.claude_code.messages import Iteration, Message, Usage
from scanner.harnesses.parser import Parser
from scanner.schema.facts import Report
from scanner.schema.rows import UsageRow

SYNTHETIC = "<synthetic>"  # the model of a line that the CLI made up, such as an API error
# Iterations whose tokens the top-level figures leave out.
APART = ("advisor_message", "compaction")


def further_usage(parser: Parser, message: Message) -> Iterator[UsageRow]:
    """Each is a response of its own. The lines of a reply repeat them, so they are named after it."""
    iterations = message.usage.iterations if message.usage else None
    further: list[Usage | Iteration] = [one for one in iterations or () if one.type in APART]
    further += [paused.usage for paused in message.pausedResponses or () if paused.usage]
    for number, one in enumerate(further):
        model = one.model if isinstance(one, Iteration) else None
        report = parser.number(Report(model=parser.words.fold("model", model) if model else None))
        name = message.id and f"{message.id} {type(one).__name__} {number}"
        cache = one.cache_read_input_tokens, one.cache_creation_input_tokens
        yield UsageRow(parser.index, name, report, one.input_tokens, one.output_tokens, *cache, 0)
