"""An answer that may be "cannot tell"."""

from collections.abc import Iterable
from enum import Enum
from typing import NoReturn


class Match(Enum):
    NO = 0
    UNKNOWN = 1
    YES = 2

    @staticmethod
    def of(surely: object, perhaps: object = False) -> "Match":
        return Match.YES if surely else Match.UNKNOWN if perhaps else Match.NO

    @staticmethod
    def any(answers: Iterable["Match"]) -> "Match":
        found = set(answers)
        return Match.of(Match.YES in found, Match.UNKNOWN in found)

    def __and__(self, other: "Match") -> "Match":
        return self if self.value <= other.value else other

    def __or__(self, other: "Match") -> "Match":
        return self if self.value >= other.value else other

    def __bool__(self) -> NoReturn:
        raise TypeError("compare a Match with YES or NO, so that UNKNOWN is not taken for either")
