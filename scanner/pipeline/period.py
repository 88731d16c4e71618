"""Read a time as people type it."""

import contextlib
import re
from datetime import UTC, date, datetime, time, timedelta

from scanner.errors import ScanError, argument

_Span = tuple[datetime, datetime]

_AGE = re.compile(r"([0-9]{1,4}) ?(h|hours?|d|days?|w|weeks?)(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 168}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_WEEK = re.compile(r"([0-9]{4})-?w([0-9]{1,2})(?:-?([1-7]))?")
_WITH_CLOCK = re.compile(r"(.+?)(?:t| |, )([0-9]{1,2}(?::[0-9]{2}.*))")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})")
_DAYS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y")
_MONTHS = ("%Y-%m", "%b-%Y", "%B-%Y")
_DAY, _INSTANT = timedelta(days=1), timedelta(milliseconds=1)


def bounds(when: str | date, name: str) -> tuple[int, int]:
    """Its first millisecond, and the first after it. A year, month, week or day is the whole of it, in UTC."""
    text = " ".join(when.split()) if isinstance(when, str) else when.isoformat()
    given = argument(name, text)
    try:
        first, after = (edge.replace(tzinfo=edge.tzinfo or UTC).timestamp() for edge in _span(text.lower(), given))
    except (ValueError, OverflowError):
        raise ScanError(
            f"{given} is not a time. Give 2026-09, 2026-09-23, 2026-09-23T14:00+02:00, 2026-W39, today, yesterday, "
            "or an age in hours, days or weeks: 12h, 7d, 2w"
        ) from None
    return max(round(first * 1000), 0), max(round(after * 1000), 0)


def _span(text: str, given: str) -> _Span:
    now = datetime.now(UTC)
    if age := _AGE.fullmatch(text):
        start = now - timedelta(hours=int(age[1]) * _HOURS[age[2][0]])
        return start, start
    if clocked := _WITH_CLOCK.fullmatch(text):
        clock = re.sub(r"^([0-9]:)", r"0\1", clocked[2]).replace(" ", "").replace("utc", "z").upper()
        start = datetime.combine(_day(clocked[1], given), time.fromisoformat(clock))
        return start, start + _INSTANT
    if (week := _WEEK.fullmatch(text)) and not week[3]:
        start = datetime.fromisocalendar(int(week[1]), int(week[2]), 1)
        return start, start + 7 * _DAY
    if re.fullmatch(r"20[0-9]{2}", text):
        return datetime(int(text), 1, 1), datetime(int(text) + 1, 1, 1)
    if month := _parsed(text, _MONTHS):
        return month, (month + 31 * _DAY).replace(day=1)
    try:
        start = datetime.combine(_day(text, given), time())
        return start, start + _DAY
    except ValueError:  # the rest of ISO 8601, such as 20260923T1400
        start = datetime.fromisoformat(text.upper())
        return start, start + _INSTANT


def _day(text: str, given: str) -> date:
    if text in _DAYS_AGO:
        return datetime.now(UTC).date() - _DAYS_AGO[text] * _DAY
    if numbers := _YEAR_LAST.fullmatch(text):
        one, other, year = map(int, numbers.groups())
        if one != other and max(one, other) <= 12:
            raise ScanError(f"{given} could be {date(year, other, one)} or {date(year, one, other)}. Give one of those")
        return date(year, min(one, other), max(one, other))
    return _parsed(text, _DAYS) or date.fromisoformat(text.upper())


def _parsed(text: str, formats: tuple[str, ...]) -> datetime | None:
    for format in formats:
        with contextlib.suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/., ]+", "-", text), format)
    return None
