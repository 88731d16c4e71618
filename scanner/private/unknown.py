"""`scan unknown`: the words that were folded to <other>."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from scanner.correlate.frames import at
from scanner.correlate.tables import Tables
from scanner.grammars import OTHER_NUMBER, is_model, is_version_number, version_word
from scanner.vocabulary import Vocabulary

# An enum value or a key reads as a few words. An id, a secret, a path or a sentence does not.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,20}|[A-Z]{1,10}(?![a-z])|[0-9]{1,3}(?![0-9])")
_SHAPE = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[_.:-][A-Za-z0-9]+)*")
_LONGEST, _MOST_PIECES, _MOST_NUMBERS = 48, 8, 2


def is_enum_shaped(word: str) -> bool:
    if len(word) > _LONGEST or not _SHAPE.fullmatch(word):
        return False
    pieces = _PIECE.findall(word)
    whole = "".join(pieces) == re.sub(r"[_.:-]", "", word) and not re.search(r"[a-z]{21}|[A-Z]{12}", word)
    return whole and len(pieces) <= _MOST_PIECES and sum(map(str.isdigit, pieces)) <= _MOST_NUMBERS


def unknown_view(tables: list[Tables]) -> dict[str, Any]:
    """`word` is null for what is not shown, because it is not shaped like a word."""
    found: defaultdict[tuple[str, str, str | None], list[tuple[int, int]]] = defaultdict(list)
    for one in tables:
        for field, word, version, count in _occurrences(one):
            found[one.harness, field, word if is_enum_shaped(word) else None].append((version, count))
    rows: list[dict[str, Any]] = []
    for (harness, field, shown), seen in found.items():
        first = min((version for version, _ in seen if is_version_number(version)), default=None)
        count = sum(count for _, count in seen)
        rows.append(
            {
                "harness": harness,
                "field": field,
                "word": shown,
                "count": count,
                "first_version": first and version_word(first),
            }
        )
    rows.sort(key=lambda row: (row["harness"], row["field"], row["word"] is None, -row["count"], row["word"]))
    return {"unknown": rows}


def vocabulary_file(view: dict[str, Any], vocabulary: Vocabulary) -> str:
    """TOML for --vocabulary: the words already admitted, and the unknown words that were shown."""
    remarks = dict.fromkeys(vocabulary.extra, "admitted before")
    for row in view["unknown"]:
        harness, field, word = row["harness"], row["field"], row["word"]
        if word:
            known = vocabulary.harnesses[harness].fields["model"]
            # The vocabulary lists the parts of model names, not whole names.
            parts = [part for part in re.split(r"[-.]", word) if not is_model(f"_-{part}", known | {"_"})]
            for part in parts if field == "model" else [word]:
                remarks[harness, field, part] = (
                    f"{row['count']:,} times, from {row['first_version'] or 'no known version'}"
                )
    tables: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (harness, field, word), remark in sorted(remarks.items()):
        tables[harness][field].append(f"  {json.dumps(word)},  # {remark}\n")
    text = "# Review this file. `scan --vocabulary` may publish every word in it, so delete any that is private.\n"
    for harness, fields in tables.items():
        text += f"\n[{harness}]\n" + "".join(f"{field} = [\n{''.join(lines)}]\n" for field, lines in fields.items())
    return text


def _occurrences(tables: Tables) -> Iterator[tuple[str, str, int, int]]:
    """(field, word, version, count)"""
    records = tables.records.filter(pl.col("kept") & pl.col("inside"))
    calls = at(tables.calls.filter(~pl.col("orphan")), tables.records, "version")
    for frame, column in ((records, "head"), (records, "body"), (calls, "tool")):
        for shape, version, count in frame.group_by(column, "version").len().iter_rows():
            for field, word in tables.shapes[shape].unknown:
                yield field, word, version, count
    for field, column in (("version", "version"), ("month", "time")):
        if count := int((records[column] == OTHER_NUMBER).sum()):
            yield field, "", 0, count
    for unknown in () if tables.captures is None else tables.captures["unknown"].to_list():
        for field, word in unknown:
            yield field, word, 0, 1
