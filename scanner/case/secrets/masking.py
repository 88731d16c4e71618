"""Hide secrets in whatever is about to be shown. Mask first and cut afterwards: half a token fits no rule."""

import functools
import io
import json
import math
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from scanner.case.secrets import values
from scanner.case.secrets.escapes import plain
from scanner.case.secrets.known import BETWEEN, Known, joined
from scanner.case.secrets.lines import secrets_by_line
from scanner.case.secrets.providers import preload
from scanner.case.secrets.rules import (
    PRIVATE_KEY,
    REACH,
    Secret,
    is_secret_name,
    is_triggered,
    secrets_in,
    secrets_in_settings,
    suspects,
)
from scanner.case.secrets.stand_ins import stand_in

if TYPE_CHECKING:
    import polars as pl

__all__ = ["MASK", "REACH", "Masker", "masked", "masked_message", "preload"]

MASK = "[masked]"
_MARGIN = 2000
_BATCH = 1 << 22
_LONGEST_NAMED = 500
_MOST_ARGUMENTS = 50
_SHORTEST_IN_ENV = 8
_PASSWORD_KEY = re.compile(r"(?i)pass(?:word|wd|phrase)$")
_IN_FILE_NAMES = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:agent-|/)[0-9a-f]+\.|rollout-[\dT-]{20}")
_NUMBER = re.compile(rb"-?\d[\d.eE+-]*")

Value = TypeVar("Value")


def masked(secret: Secret) -> str:
    """A long token keeps its first four characters, which for most kinds are a fixed prefix."""
    telling = len(secret.value) >= 20 and secret.severity == "high" and secret.kind != PRIVATE_KEY
    return (secret.value[:4].decode() if telling and re.match(rb"[\w.-]{4}", secret.value) else "") + MASK


def masked_message(message: str) -> str:
    """A warning or an error. Most only name a file, and are not worth loading the providers' rules for."""
    raw = _bytes(message)
    words = re.findall(rb"[\w+=-]{16,}", _IN_FILE_NAMES.sub(b"/", raw))
    return Masker()(message) if any(map(values.is_random, words)) or is_triggered(raw) else message


class Masker:
    """Masks what the rules find, and remembers it: a password may recur without its name."""

    def __init__(self, known: Iterable[Secret] = (), *, show_secrets: bool = False) -> None:
        self.show_secrets = show_secrets
        self._known = Known()
        self._stand_in = functools.cache(stand_in)
        self._know(known)

    def __call__(self, text: str) -> str:
        self.learn([text])
        return self._changes([text], _mask).get(text, text)

    def learn(self, texts: Iterable[str]) -> None:
        """Search these texts, so that their secrets are masked wherever they stand from now on."""
        blocks = (joined(list(map(_bytes, batch))) for batch in _batches(texts))
        parts = (block[start:end].rstrip(BETWEEN) for block in blocks for start, end in suspects(block, BETWEEN))
        self._know(secret for part in parts for secret in secrets_in(part))

    def cut(self, text: str, longest: int | None) -> str:
        """Masked, and then cut, which three dots show."""
        shown = self(text if longest is None else text[: longest + REACH])
        head = _cut(text, shown, longest)
        return head if head == shown else f"{head}..."

    def setting(self, text: str, env: Mapping[str, str]) -> str:
        """A hook's command, its address or a rule. A secret from the settings' `env` may have been pasted into it."""
        pasted = (value for name, value in env.items() if len(value) >= _SHORTEST_IN_ENV and is_secret_name(name))
        self._know(Secret("variable", "low", plain(_bytes(value))) for value in pasted)
        self._know(secrets_in_settings(_bytes(text)))
        return self(text)

    def data(self, value: Value, longest: int | None = None, cut_keys: Container[str] = ()) -> Value:
        """A view, with each secret masked in all its strings, and then those under `cut_keys` cut."""
        return self._throughout(value, _mask, longest, cut_keys)

    def frames(
        self, frames: dict[str, "pl.DataFrame"], longest: int | None = None, cut_keys: Container[str] = ()
    ) -> dict[str, "pl.DataFrame"]:
        """Like `data`, for tables. `cut_keys` names columns."""
        import polars as pl

        columns = [(name, column) for name, frame in frames.items() for column in frame]
        flat = [(name, column) for name, column in columns if column.dtype in (pl.String, pl.Categorical, pl.Enum)]
        nested = [(name, column) for name, column in columns if column.dtype.is_nested()]
        distinct = [column.drop_nulls().unique().to_list() for _, column in flat]
        given = distinct + [column.to_list() for _, column in nested]
        named = [{column.name: rows} for (_, column), rows in zip(flat + nested, given, strict=True)]
        result = dict(frames)
        for (name, column), before, after in zip(
            flat + nested, given, self.data(named, longest, cut_keys), strict=True
        ):
            (rows,) = after.values()
            if rows != before and column.dtype.is_nested():
                result[name] = result[name].with_columns(pl.Series(column.name, rows, column.dtype))
            elif rows != before:
                changed = column.cast(pl.String).replace(before, rows)
                result[name] = result[name].with_columns(changed.cast(column.dtype, strict=False))
        return result

    def holds_secret(self, text: bytes | str) -> bool:
        """Whether masking would change it."""
        return (self(text) if isinstance(text, str) else self.file(text)) != text

    def file(self, content: bytes) -> bytes:
        """A transcript or a side file, not compressed. Each line keeps its number, and JSON stays JSON."""
        if self.show_secrets:
            return content
        if (encoding := json.detect_encoding(content)).startswith(("utf-16", "utf-32")):
            narrow = content.decode(encoding, "replace").encode()
            if (shown := self._lines(narrow)) != narrow:
                content = shown.decode("utf-8", "replace").encode(encoding)
        return self._lines(content)

    def stand_in(self, value: Value) -> Value:
        """A text or plain data, with a made-up value of the same shape for each secret: the same one each time."""
        return self._throughout(value, self._stand_in, None, ())

    def _throughout(
        self, value: Value, by: Callable[[Secret], bytes], longest: int | None, cut_keys: Container[str]
    ) -> Value:
        changes: dict[str, str] = {}
        if not self.show_secrets:
            texts: dict[str, None] = {}
            self.learn(list(dict.fromkeys(_in_context(value, texts))) + list(texts))
            changes = self._changes(texts, by)

        def shown(item: Any, limit: int | None, key: Any = None) -> Any:
            if isinstance(item, str):
                if not self.show_secrets and _is_password(key, item):
                    return by(Secret("password", "low", _bytes(item))).decode()[:limit]
                return _cut(item, changes.get(item, item), limit)
            if isinstance(item, dict):
                return {
                    changes.get(name, name): shown(each, longest if name in cut_keys else limit, name)
                    for name, each in item.items()
                }
            if isinstance(item, list | tuple):
                items = [shown(each, limit) for each in item]
                return items if isinstance(item, list) else tuple(items)
            return item

        result: Value = shown(value, None)
        return result

    def _know(self, secrets: Iterable[Secret]) -> None:
        if not self.show_secrets:
            self._known.add(secrets)

    def _changes(self, texts: Iterable[str], by: Callable[[Secret], bytes]) -> dict[str, str]:
        """What becomes of the texts that hold a known secret."""
        changes = {}
        for batch in _batches(texts):
            raw = list(map(_bytes, batch))
            for number in self._known.holders(raw):
                if (shown := self._replaced(raw[number], by)) != raw[number]:
                    changes[batch[number]] = shown.decode("utf-8", "replace")
        return changes

    def _lines(self, content: bytes) -> bytes:
        self._know(secret for _, secret in secrets_by_line(io.BytesIO(content), math.inf))
        stream, shown = io.BytesIO(content), io.BytesIO()
        while lines := stream.readlines(_BATCH):
            for number in self._known.holders(lines):
                lines[number] = self._replaced(lines[number], _mask_in_file, in_file=True)
            shown.writelines(lines)
        return shown.getvalue()

    def _replaced(self, raw: bytes, by: Callable[[Secret], bytes], in_file: bool = False) -> bytes:
        parts, done = [], 0
        for start, end, secret in self._known.places(raw, in_file):
            parts += [raw[done:start], by(secret)]
            done = end
        return b"".join([*parts, raw[done:]])


def _mask(secret: Secret) -> bytes:
    return masked(secret).encode()


def _mask_in_file(secret: Secret) -> bytes:
    """A number may stand outside any string, and so must stay a number."""
    return b"9" * len(secret.value) if _NUMBER.fullmatch(secret.value) else _mask(secret)


def _cut(text: str, shown: str, longest: int | None) -> str:
    """Masks are shorter than secrets, so they can pull the end of what was searched before the cut."""
    if longest is None or len(text) < longest + REACH:
        return shown[:longest]
    return shown[: max(0, min(longest, len(shown) - _MARGIN))]


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text)) > _BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _in_context(value: Any, texts: dict[str, None]) -> Iterator[str]:
    """Adds each string to `texts`. Yields those again that only their key, or the words before them, may give away."""
    if isinstance(value, str):
        texts[value] = None
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(key, str):
                texts[key] = None
                if isinstance(item, str) and len(item) <= _LONGEST_NAMED and is_secret_name(key):
                    yield f'"{key}": "{item}"'
            yield from _in_context(item, texts)
    elif isinstance(value, list | tuple):
        if len(value) <= _MOST_ARGUMENTS and all(isinstance(item, str) for item in value):
            yield " ".join(value) if any(item.startswith("-") for item in value) else ""
        for item in value:
            yield from _in_context(item, texts)


def _is_password(key: Any, text: str) -> bool:
    return isinstance(key, str) and bool(text and _PASSWORD_KEY.search(key)) and not values.is_placeholder(_bytes(text))
