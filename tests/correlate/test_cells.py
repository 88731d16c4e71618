from array import array

import pytest

import scanner
from scanner.correlate import cells
from scanner.schema import stacks
from tests.records import TRANSCRIPTS, Claude, Codex, lines, write


@pytest.mark.parametrize("count", [0, 1, 1023, 1024, 1025, 5000])
def test_a_column_keeps_its_values_and_its_nulls(count, monkeypatch):
    monkeypatch.setattr(cells, "_SLAB", 1500)
    values = array("Q", [number % 7 and 2**64 - number for number in range(count)])
    pieces = [memoryview(values)[start : start + 700] for start in range(0, count, 700)]
    (column,) = cells.columns_of("key", "id", pieces, narrow=False)
    assert (column.to_list(), pieces) == ([value or None for value in values], [])


def test_a_value_with_a_count_of_zero_is_left_out():
    assert cells.repeat([5, 6, 7], [2, 0, 1]).to_list() == [5, 5, 7]
    assert cells.repeat([5], [0]).to_list() == []


@pytest.mark.parametrize("records", [1, 40])
def test_the_size_of_a_stack_changes_nothing(records, tmp_path, monkeypatch):
    claude, codex = Claude(), Codex()
    claude.prompt()
    paths = [TRANSCRIPTS, write(tmp_path / "both.jsonl", lines(claude) + lines(codex))]
    expected = scanner.scan(paths)
    monkeypatch.setattr(stacks, "_RECORDS", records)
    assert scanner.scan(paths) == expected
    assert scanner.scan(paths, store=tmp_path / "store") == expected
