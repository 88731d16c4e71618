"""Give each record its session, subagent and conversation."""

import bisect
import itertools
from typing import NamedTuple

import polars as pl

from scanner.correlate.frames import Frames

_SCHEMA = {
    "record": pl.UInt32,
    "session": pl.UInt64,
    "agent": pl.UInt64,
    "side": pl.Boolean,
    "parent": pl.UInt64,
    "replay": pl.UInt32,
    "cwd": pl.UInt64,
    "start": pl.UInt32,
    "conversation": pl.UInt32,
}


class Thread(NamedTuple):
    record: int  # the record that announced it
    session: int = 0
    agent: int = 0
    side: bool = False
    parent: int = 0
    replay: int = 0
    cwd: int = 0


def threads_of(frames: Frames, headers: bool) -> pl.DataFrame:
    """A row for each run of records with one owner; `start` is the run's first record.

    A conversation is what one session or one subagent wrote to one file. With `headers`, a thread is announced by
    a header, and the headers that a fork replays announce nothing.
    """
    announced = [Thread(*row) for row in frames.tables["threads"].iter_rows()]
    positions = [thread.record for thread in announced]
    sessions = {thread.agent: thread.session for thread in announced if thread.agent} if headers else {}
    conversations: dict[tuple[int, int, int], int] = {}
    rows = []
    for start, end in itertools.pairwise(frames.starts):
        threads = announced[bisect.bisect_left(positions, start) : bisect.bisect_left(positions, end)]
        agent = 0
        for index, thread in enumerate((_own(threads) if headers else threads) or [Thread(start)]):
            agent = thread.agent or agent  # old sidechains name their agent only at their root
            owner = (_root(thread.session, sessions) if sessions else thread.session, agent if thread.side else 0)
            conversation = conversations.setdefault((start, *owner), len(conversations))
            rows.append((thread.record, *owner, *thread[3:], thread.record if index else start, conversation))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _own(headers: list[Thread]) -> list[Thread]:
    own, seen = [], set()
    for before, header in zip([None, *headers], headers, strict=False):
        name = header.agent or header.session
        if name not in seen and not (before and (header.record == before.record + 1 or name == before.parent)):
            own.append(header)
        seen.add(name)
    return own


def _root(session: int, sessions: dict[int, int]) -> int:
    """A nested subagent may name only its parent, which is a subagent too."""
    for _ in range(16):
        session = sessions.get(session, session)
    return session
