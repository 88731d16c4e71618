"""Tell originals from copies. Files are stacked with originals first, so the first of each record is kept."""

import polars as pl

from scanner.correlate.frames import at, first_or_null
from scanner.schema.facts import Shape

# A fork writes its replay in one burst. A pause of this many milliseconds ends it.
_PAUSE = 1000


def originals_by_id(records: pl.DataFrame) -> pl.Series:
    return records.select(first_or_null("key")).to_series()


def originals_by_place(
    records: pl.DataFrame, spans: pl.DataFrame, ordinals: pl.DataFrame, shapes: list[Shape]
) -> pl.Series:
    """For records without ids, whose copies get new times and may be reworded.

    A record is the nth of its kind in its scope: the call that it names, or else its turn, or else its thread.
    """
    kinds: dict[object, int] = {}
    kind = pl.Series([kinds.setdefault((s.type, s.subtype, s.role), len(kinds)) for s in shapes], dtype=pl.UInt32)
    own = spans.select(pl.when("subagent").then("agent").otherwise("session")).to_series()
    key, role, file = pl.col("key"), pl.col("role"), pl.col("file")
    opens = role.is_in(["session", "turn"]).fill_null(False) & key.is_not_null()
    first = file.ne_missing(file.shift())
    paused = (pl.col("time").diff() > _PAUSE).fill_null(False) & ~opens
    # Without turn ids, the parent's replayed header would stay the scope of the fork's own records too.
    in_header = pl.when(opens | first).then(role.eq_missing("session")).forward_fill()
    begins = opens | first | (in_header & paused)
    scope = pl.when(opens).then(key).otherwise(own.gather(records["span"]))
    places = at(records, spans, "file", by="span").select(
        file,
        scope=pl.coalesce(key, scope.gather(pl.when(begins).then(pl.int_range(pl.len())).forward_fill())),
        kind=kind.gather(records["head"]) * len(kinds) + kind.gather(records["body"].fill_null(0)),
    )
    scopes = places.filter(pl.struct("scope", "file").hash().is_first_distinct())["scope"].drop_nulls()
    shared = scopes.filter(scopes.is_duplicated())  # few scopes occur in more than one file
    suspects = places.with_row_index("record").filter(pl.col("scope").is_in(shared.implode()))
    nth = pl.col("record").cum_count().over(pl.struct("file", "scope", "kind").hash())
    copies = suspects.filter(~pl.struct("scope", "kind", nth).hash().is_first_distinct())["record"]
    kept = pl.repeat(True, len(records), eager=True)
    return kept.scatter(copies, False).scatter(_declared_replays(records, spans, own, ordinals), False)


def _declared_replays(records: pl.DataFrame, spans: pl.DataFrame, own: pl.Series, ordinals: pl.DataFrame) -> pl.Series:
    """What a child's header declares to be inherited, if the parent is there to be counted."""
    span = records["span"].gather(ordinals["record"])
    parent_found = spans["parent"].is_in(own.drop_nulls().implode())
    inherited = (ordinals["ordinal"] < spans["own_from"].gather(span)) & parent_found.gather(span)
    return ordinals["record"].filter(inherited & (ordinals["record"] != spans["record"].gather(span)))
