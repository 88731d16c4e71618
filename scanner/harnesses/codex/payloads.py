"""The parts of a Codex record that are decoded into types."""

from msgspec import UNSET, Raw, Struct

from scanner.harnesses.parser import Count, Word
from scanner.reading.decoding import Record, Typed
from scanner.schema.columns import NOTHING


class Tokens(Struct, gc=False, frozen=True):
    """In the order of the columns of the usage table."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    reasoning_output_tokens: Count = 0


class TokenInfo(Struct, gc=False):
    total_token_usage: Raw = NOTHING
    last_token_usage: Tokens | None = None


class Block(Struct, gc=False):
    type: Word = UNSET
    text: Raw = NOTHING


class Passthrough(Struct, gc=False):
    content_item_kinds: list[str] = []


OBJECT = Typed(Record)
STRING = Typed(str)
COUNT: Typed[int] = Typed(Count)
TOKENS = Typed(Tokens)
TOKEN_INFO: Typed[TokenInfo | None] = Typed(TokenInfo | None)
BLOCKS = Typed(list[Block])
PASSTHROUGH = Typed(Passthrough)
