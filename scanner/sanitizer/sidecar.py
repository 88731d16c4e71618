"""The file that says what was done. It has no free string, so it cannot name the source."""

from typing import Literal

import msgspec


class _Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Written(_Section, frozen=True, kw_only=True):
    transcripts: int
    records: int  # copies too
    side_files: int
    capture_files: int
    captures: int


class LeftOut(_Section, frozen=True, kw_only=True):
    other_files: int
    unreadable_files: int
    damaged_lines: int
    lines_that_are_not_payloads: int


class Sidecar(_Section, frozen=True, kw_only=True):
    format: Literal["sessionscan-sanitized/1"] = "sessionscan-sanitized/1"
    sessionscan: str  # its version, which is checked when the copy is read back
    vocabulary_revision: int
    extra_words: int
    text: Literal["replaced, except the vocabulary and fixed wording"] = (
        "replaced, except the vocabulary and fixed wording"
    )
    ids: Literal["remapped under a key that was thrown away"] = "remapped under a key that was thrown away"
    times: Literal["shifted", "kept"]
    written: Written
    recovered_lines: int
    left_out: LeftOut
    checks: tuple[Literal["allowlist"], Literal["counts"]] = ("allowlist", "counts")

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self, order="sorted")) + b"\n"
