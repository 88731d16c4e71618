from datetime import UTC, date, datetime, timedelta

import pytest

from scanner import ScanError
from scanner.pipeline.period import bounds


def span(when):
    return tuple(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=edge) for edge in bounds(when, "since"))


@pytest.mark.parametrize(
    ("spellings", "first", "days"),
    [
        ("2026-09-01|2026/9/1|2026-9-1|2026.09.01|20260901| 1 Sep 2026|September 1, 2026|2026-W36-2", "2026-09-01", 1),
        ("23/9/2026|9/23/2026|23.09.2026|23-SEP-2026", "2026-09-23", 1),
        ("2026-W36|2026W36|2026-w36", "2026-08-31", 7),
        ("2026-W1|2026-W01", "2025-12-29", 7),
        ("2026-12|2026/12|Dec 2026", "2026-12-01", 31),
        ("2026", "2026-01-01", 365),
    ],
)
def test_a_period_stands_for_the_whole_of_it(spellings, first, days):
    start = datetime.fromisoformat(f"{first}T00:00Z")
    assert {span(text) for text in spellings.split("|")} == {(start, start + timedelta(days))}


@pytest.mark.parametrize(
    "when",
    [
        *("2026-09-01T09:00", "2026/9/1 9:00", "2026-09-01t09:00:00z", "2026-09-01 11:00 +02:00", "20260901T0900"),
        *("2026-09-01T09", "2026-09-01 09:00 UTC", "1 Sep 2026, 09:00", datetime(2026, 9, 1, 9)),
    ],
)
def test_a_time_is_one_instant(when):
    start = datetime(2026, 9, 1, 9, tzinfo=UTC)
    assert span(when) == (start, start + timedelta(milliseconds=1))


def test_days_and_ages_count_from_now():
    before = datetime.now(UTC)
    today, yesterday, ages = span("Today"), span("yesterday"), [span(age)[0] for age in ("7D", "1 week ago", "168h")]
    after = datetime.now(UTC) + timedelta(milliseconds=1)
    assert today in (span(before.date()), span(after.date())) and yesterday[1].date() in (before.date(), after.date())
    assert all(before - timedelta(7, 1) <= start <= after - timedelta(7) for start in ages)
    assert span(date(2026, 9, 1)) == span("2026-09-01")


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("1/9/2026", "could be 2026-09-01 or 2026-01-09"),
        *((text, "is not a time") for text in ("30m", "2026-13", "2026-02-30", "2025-W53", "", "0/0/2026", "9999-12")),
    ],
)
def test_what_is_ambiguous_or_no_time_is_refused(when, message):
    with pytest.raises(ScanError, match=message):
        span(when)
