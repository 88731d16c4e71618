"""Make the typed events of one harness from its rows and records."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import polars as pl

from scanner.actions import Action
from scanner.case.gone import Gone
from scanner.case.model import Call, CallKey, Firing, Message, Place
from scanner.case.names import Names
from scanner.case.records import Records
from scanner.case.rereading import Json, as_written, input_of
from scanner.case.runs import runs_of
from scanner.correlate.activity import conversation_of
from scanner.correlate.tables import Tables
from scanner.schema.rows import CallRow, ItemRow, ResultRow, TraceRow, TurnRow

_Prompts = dict[int | None, list[tuple[int, int, int]]]  # in order: where or when each stands, its record, its nth


class EventReader:
    """It knows all the harness's records, whatever period or project a command is about."""

    def __init__(self, tables: Tables, records: Records, names: Names) -> None:
        self._tables, self._records, self._names = tables.whole, records, names
        self.before_call: Callable[[], object] = lambda: None
        """Long work in the background waits here while something more urgent is done."""

    @cached_property
    def call_rows(self) -> pl.DataFrame:
        """The calls, the results that have none (`orphan`), and the commands inside scripts (`nested`).

        `number` counts the rows. `call` is the same, but for a nested one it is the script's.
        """
        tables = self._tables
        shared = ("record", "nth", "call", "name", "tool", "status", "cause", "started", "approver")
        own = tables.calls.select(*shared, "ended", "ended_nth", "orphan", nested=False)
        nested = tables.nested_calls.select(*shared, orphan=False, nested=True)
        rows = tables.with_modes(pl.concat([own, nested], how="diagonal", rechunk=True)).with_row_index("number")
        opened = pl.col("call").is_in(tables.failed_open["call"].implode())
        is_script = ~pl.col("nested") & pl.col("tool").is_in(list(tables.harness.script_tools))
        return rows.with_columns(
            failed_open=pl.when(opened | tables.audited(rows)).then(opened), is_script=is_script.fill_null(False)
        )

    def call(self, row: dict[str, Any]) -> Call:
        """`row` is one of `call_rows`."""
        self.before_call()
        return Call(
            tool=self._names.tool(row["name"], row["tool"]),
            status=row["status"] or "no-result",
            cause=row["cause"] if row["status"] == "denied" else None,
            approver=row["approver"],
            mode=row["mode"],
            sandbox=row["sandbox"],
            failed_open=row["failed_open"],
            is_script=row["is_script"],
            key=CallKey(row["record"], row["nth"] or 0, row["nested"]),
            number=row["number"],
            started=bool(row["started"]),
            reader=self,
        )

    def call_at(self, number: int) -> Call:
        return self.call(self.call_rows.row(number, named=True))

    def calls_in(self, record: int) -> list[Call]:
        """Those that are made or answered in a record."""
        places, numbers = self._by_record
        return list(
            map(self.call_at, numbers[bisect.bisect_left(places, record) : bisect.bisect_right(places, record)])
        )

    @cached_property
    def _by_record(self) -> tuple[list[int], list[int]]:
        ends = (self.call_rows.select("number", record=column) for column in ("record", "ended"))
        rows = pl.concat(ends).drop_nulls().unique().sort("record", "number")
        return rows["record"].to_list(), rows["number"].to_list()

    def place_of(self, call: Call) -> Place:
        return self._names.place(call.key.record)

    def id_of(self, call: Call) -> str | None:
        row = self._request(call)
        named = self._result(call) if isinstance(row, Gone) else row
        return None if named is None or isinstance(named, Gone) else self._names.text(named.id)

    def input_of(self, call: Call) -> Json | Gone:
        row = self._request(call)
        return row if isinstance(row, Gone) else self._names.masked(input_of(row))

    def written_input_of(self, call: Call) -> str | Gone | None:
        row = self._request(call)
        return row if isinstance(row, Gone) else self._names.masked(as_written(row.input))

    def folder_of(self, call: Call) -> str | None:
        row = self._request(call)
        return None if isinstance(row, Gone) else self._names.masked(self._records.folder(row, call.key.record))

    def action_of(self, call: Call) -> Action | Gone:
        if isinstance(row := self._request(call), Gone):
            return row
        if self._names.masker:
            return self._tables.harness.actions.action_of(call.tool or "", call.input, call.folder)
        return self._records.action(type(row), call.key.record, call.key.nth)

    def output_of(self, call: Call) -> str | Gone | None:
        row = self._result(call)
        return row if row is None or isinstance(row, Gone) else self._names.text(row.text)

    def result_of(self, call: Call) -> Place | None:
        ended = call.key.record if call.nested else self._of_call(call, "ended")
        return None if ended is None else self._names.place(ended)

    def script_of(self, call: Call) -> Call | None:
        return self.call_at(self._of_call(call, "call")) if call.nested else None

    def nested_calls_of(self, call: Call) -> list[Call]:
        return list(map(self.call_at, self._by_script.get(call.number, ())))

    @cached_property
    def _by_script(self) -> dict[int, list[int]]:
        return dict(self.call_rows.filter("nested").group_by("call").agg("number").iter_rows())

    def firings_of(self, call: Call) -> list[Firing]:
        rows = self._firing_rows.filter(pl.col("call") == self._of_call(call, "call"))
        return list(map(self.firing, rows.iter_rows(named=True)))

    def _request(self, call: Call) -> CallRow | ItemRow | Gone:
        record, nth, nested = call.key
        if nested:
            return self._records.row(ItemRow, record, nth)
        return Gone("deleted") if self._of_call(call, "orphan") else self._records.row(CallRow, record, nth)

    def _result(self, call: Call) -> ResultRow | ItemRow | Gone | None:
        if call.nested:
            return self._records.row(ItemRow, call.key.record, call.key.nth)
        ended = self._of_call(call, "ended")
        return None if ended is None else self._records.row(ResultRow, ended, self._of_call(call, "ended_nth") or 0)

    def _of_call(self, call: Call, column: str) -> Any:
        return self._call_columns[column][call.number]

    @cached_property
    def _call_columns(self) -> dict[str, pl.Series]:
        return self.call_rows.to_dict()

    def firing_rows(self, tables: Tables) -> pl.DataFrame:
        """The firings of these tables, each with what its runs add up to."""
        runs = runs_of(tables).filter(~pl.col("callback"))
        of_runs = runs.group_by("firing").agg(
            pl.col("worded_record", "worded_nth", "worded_form").drop_nulls().first(),
            commands=pl.col("command").drop_nulls().unique(maintain_order=True),
            duration_ms=pl.col("duration_ms").max(),
        )
        firings = tables.firings.join(of_runs, on="firing", how="left", maintain_order="left")
        captured = pl.Series(dtype=pl.UInt32) if tables.captures is None else tables.captures["firing"].drop_nulls()
        return firings.with_columns(captured=pl.col("firing").is_in(captured.implode()))

    @cached_property
    def _firing_rows(self) -> pl.DataFrame:
        return self.firing_rows(self._tables)

    def firing(self, row: dict[str, Any]) -> Firing:
        """`row` is one of `firing_rows`."""
        return Firing(
            event=row["event"],
            outcome=row["outcome"],
            hooks=tuple(filter(None, map(self._names.guard, row["commands"] or ()))),
            duration_ms=row["duration_ms"],
            message=self.hook_message(row),
            call_id=self._names.call_id(row["id"]),
            captured=row["captured"],
            place=self._names.place(row["record"]),
        )

    def hook_message(self, run: dict[str, Any]) -> str | Gone | None:
        """Of a row of `runs_of` or `firing_rows`. A trace of the form `denial` is a result."""
        if run["worded_record"] is None:
            return None
        at = run["worded_record"], run["worded_nth"]
        row = self._records.row(ResultRow, *at) if run["worded_form"] == "denial" else self._records.row(TraceRow, *at)
        return row if isinstance(row, Gone) else self._names.text(row.text)

    def prompt(self, record: int, nth: int) -> Message:
        row = self._records.row(TurnRow, record, nth)
        text = row if isinstance(row, Gone) else self._names.text(row.text) or ""
        return Message("prompt", text, self._names.place(record))

    @cached_property
    def speaks(self) -> pl.Series:
        """For each record, whether it may hold what the model said or thought."""
        replies = self._tables.records["role"].is_in(["reply", "final"]).fill_null(False)
        return replies | self._tables.of_types(self._tables.harness.thinking_types)

    def replies(self, record: int) -> Iterator[Message]:
        """What the model said and thought in a record. One that is gone may have held only calls, and gives none."""
        whole = self._records.record(record)
        for kind, text in () if isinstance(whole, Gone) else self._tables.harness.replies(whole):
            if text.strip():
                yield Message(kind, self._names.text(text) or "", self._names.place(record))

    def prompt_before(self, record: int) -> Message | None:
        """The last in its thread. For a subagent or the start of a fork, the last in its conversation by time."""
        span, time = (self._tables.records[name][record] for name in ("span", "time"))
        found = self._last_prompt(record, time, self._tables.spans["thread"][span], self.conversation_at(record))
        return found and self.prompt(*found)

    def turns(self, records: pl.Series) -> Iterator[int | None]:
        """For each, the record of `prompt_before`."""
        rows = self._tables.at(records.to_frame("record"), "time", "thread")
        for row in rows.with_columns(conversation_of(self._tables, rows)).iter_rows():
            yield found[0] if (found := self._last_prompt(*row)) else None

    def _last_prompt(
        self, record: int, time: int | None, thread: int | None, conversation: int | None
    ) -> tuple[int, int] | None:
        by_thread, by_conversation = self._prompts
        for prompts, key, limit in ((by_thread, thread, record), (by_conversation, conversation, time or 0)):
            earlier = prompts.get(key, []) if key is not None else []
            if count := bisect.bisect_left(earlier, (limit + 1,)):
                return earlier[count - 1][1:]
        return None

    def prompts_of(self, conversation: int, most: int) -> Iterator[Message]:
        """The first that people gave in it."""
        return (self.prompt(record, nth) for _, record, nth in self._prompts[1].get(conversation, [])[:most])

    def conversation_at(self, record: int) -> int | None:
        """The hash of its id."""
        member = self._tables.lineage.of_span[self._tables.records["span"][record]]
        return None if member is None else self._tables.lineage.members["conversation"][member]

    @cached_property
    def _prompts(self) -> tuple[_Prompts, _Prompts]:
        prompts = self._tables.at(self._tables.prompts.select("record", "nth"), "thread", "time")
        prompts = prompts.with_columns(pl.col("time").fill_null(0), conversation_of(self._tables, prompts))
        by_thread: _Prompts = defaultdict(list)
        by_conversation: _Prompts = defaultdict(list)
        for record, nth, thread, time, conversation in prompts.select(
            "record", "nth", "thread", "time", "conversation"
        ).iter_rows():
            by_thread[thread].append((record, record, nth))
            bisect.insort(by_conversation[conversation], (time, record, nth))
        return by_thread, by_conversation
