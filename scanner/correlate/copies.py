"""Tell originals from copies. Files are stacked with originals first, so the first of each record is kept."""

import polars as pl

from scanner.correlate.frames import Frames

# A fork writes its replay in one burst. A pause of this many milliseconds ends it.
_PAUSE = 1000


def originals_by_id(records: pl.DataFrame) -> pl.Series:
    return records["key"].is_first_distinct() | (records["key"] == 0)


def originals_by_place(records: pl.DataFrame, threads: pl.DataFrame, frames: Frames) -> pl.Series:
    """For records without ids, whose copies get new times and may be reworded.

    A record is the nth of its kind in its scope: the call that it names, or else its turn, or else its thread.
    """
    kinds: dict[object, int] = {}
    kind = pl.Series(
        [kinds.setdefault((s.type, s.subtype, s.role), len(kinds)) for s in frames.shapes], dtype=pl.UInt32
    )
    own = threads.select(pl.when("side").then("agent").otherwise("session")).to_series()
    key, role, file = pl.col("key"), pl.col("role"), pl.col("file")
    opens = role.is_in(["session", "turn"]) & (key != 0)
    first = file.is_first_distinct()
    paused = (pl.col("time").cast(pl.Int64).diff() > _PAUSE) & ~opens
    # Without turn ids, the parent's replayed header would stay the scope of the fork's own records too.
    in_header = pl.when(opens | first).then(role == "session").forward_fill()
    scope = (
        pl.when(opens).then(key).when(first | (in_header & paused)).then(own.gather(records["thread"])).forward_fill()
    )
    places = records.select(
        file,
        scope=pl.when(key != 0).then(key).otherwise(scope),
        kind=kind.gather(records["head"]) * len(kinds) + kind.gather(records["body"]),
    )
    scopes = places.filter(pl.struct("scope", "file").hash().is_first_distinct())["scope"]
    shared = scopes.filter(scopes.is_duplicated() & (scopes != 0))  # few scopes occur in more than one file
    suspects = places.with_row_index("record").filter(pl.col("scope").is_in(shared.implode()))
    nth = pl.col("record").cum_count().over(pl.struct("file", "scope", "kind").hash())
    copies = suspects.filter(~pl.struct("scope", "kind", nth).hash().is_first_distinct())["record"]
    kept = pl.repeat(True, len(records), eager=True)
    return kept.scatter(copies, False).scatter(_declared_replays(records, threads, own, frames), False)


def _declared_replays(records: pl.DataFrame, threads: pl.DataFrame, own: pl.Series, frames: Frames) -> pl.Series:
    """What a child's header declares to be inherited, if the parent is there to be counted."""
    ordinals = frames.tables["ordinals"]
    thread = records["thread"].gather(ordinals["record"])
    parent_found = threads["parent"].is_in(own.implode()) & (threads["parent"] != 0)
    inherited = (ordinals["ordinal"] < threads["replay"].gather(thread)) & parent_found.gather(thread)
    return ordinals["record"].filter(inherited & (ordinals["record"] != threads["record"].gather(thread)))
