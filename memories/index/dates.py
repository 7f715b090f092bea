"""Reads the days that a text names: "in May 2023", "on 3 June", "2024-01-31", "last week"."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES, 1)}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 3, "few": 3, "several": 4} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}
_STEPS = {"last": -1, "previous": -1, "past": -1, "this past": -1, "this": 0, "next": 1}
_NEAR_DAYS = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
}
CALENDAR_WORDS = frozenset([*_MONTH_NAMES, *_MONTHS, *_WEEKDAYS])

_MONTH = rf"(?P<month>{'|'.join([*_MONTH_NAMES, 'sept', *_MONTHS])})\b\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_STEP = rf"(?P<step>{'|'.join(_STEPS)})"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
# Most text names no date, and one search for these spares it all the patterns below.
_HINT = re.compile(
    rf"[0-9]{{4}}|\b(?:{'|'.join([*CALENDAR_WORDS, *_STEPS])}|sept|ago|yesterday|today|tonight|tomorrow)\b"
)


class Period(NamedTuple):
    """Whole days, from `start` up to but not including `end`."""

    start: date
    end: date


def periods(text: str, today: date) -> list[Period]:
    """The periods that the text names, in its order. `today` is the day on which it was said."""
    text = text.lower()
    if not _HINT.search(text):
        return []
    found: dict[int, Period] = {}
    for pattern, read in _READERS:
        for match in pattern.finditer(text):
            # What one pattern has read is blanked, so that "3 May 2023" is not also read as May and as 2023.
            text = text[: match.start()] + "~" * len(match[0]) + text[match.end() :]
            try:
                found[match.start()] = read(match.groupdict(), today)
            except (ValueError, OverflowError):  # No such day: "31 February".
                continue
    return [found[position] for position in sorted(found)]


def _days(start: date, count: int) -> Period:
    return Period(start, start + timedelta(count))


def _months(year: int, month: int, count: int = 1) -> Period:
    first, last = divmod(year * 12 + month - 1, 12), divmod(year * 12 + month - 1 + count, 12)
    return Period(date(first[0], first[1] + 1, 1), date(last[0], last[1] + 1, 1))


def _calendar(parts: dict[str, str], today: date) -> Period:
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS[parts["month"][:3]]
    # Without a year, the latest such month that has begun or is about to.
    year = int(parts.get("year") or (today.year * 12 + today.month + 1 - month) // 12)
    first = date(year, month, int(parts.get("day") or 1))
    return _days(first, 1) if parts.get("day") else _months(year, month)


def _season(parts: dict[str, str], today: date) -> Period:
    month = _SEASON_STARTS[parts["season"]]
    if parts.get("year"):
        return _months(int(parts["year"]), month, 3)
    latest_ended = (today.year * 12 + today.month - month - 3) // 12
    return _months(latest_ended + (_STEPS[parts["step"]] >= 0), month, 3)


def _shifted(unit: str, steps: int, today: date) -> Period:
    monday = today - timedelta(today.weekday())
    match unit:
        case "day":
            return _days(today + timedelta(steps), 1)
        case "week":
            return _days(monday + timedelta(weeks=steps), 7)
        case "weekend":
            return _days(monday + timedelta(days=5, weeks=steps), 2)
        case "month":
            return _months(today.year, today.month + steps)
    return _months(today.year + steps, 1, 12)


def _count(parts: dict[str, str]) -> int:
    return _COUNTS.get(parts["count"] or "a") or int(parts["count"])


def _trailing(parts: dict[str, str], today: date) -> Period:
    days = _count(parts) * {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}[parts["unit"]]
    return _days(today - timedelta(days), days + 1)


def _weekday(parts: dict[str, str], today: date) -> Period:
    ahead = (_WEEKDAYS.index(parts["weekday"]) - today.weekday()) % 7
    step = _STEPS[parts["step"]]
    return _days(today + timedelta(ahead - 7 if step < 0 else ahead or 7 * step), 1)


_COUNT = rf"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})"
_SEASON = rf"(?P<season>{'|'.join(_SEASON_STARTS)})"
_PATTERNS: list[tuple[str, Callable[[dict[str, str], date], Period]]] = [
    (rf"\b{_YEAR}[-/](?P<month>[01]?[0-9])[-/](?P<day>[0-3]?[0-9])(?![0-9])", _calendar),
    (rf"\b(?P<day>[0-3]?[0-9])\.(?P<month>[01]?[0-9])\.{_YEAR}\b", _calendar),
    (rf"{_YEAR}[年년] ?(?P<month>[01]?[0-9])[月월] ?(?:(?P<day>[0-3]?[0-9])[日일])?", _calendar),
    (rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?", _calendar),
    (rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR}\b)?", _calendar),
    (rf"\b{_MONTH},? (?:of )?{_YEAR}\b", _calendar),
    (rf"\b(?:in|during|of|since|last|early|late|mid)[ -]{_MONTH}", _calendar),
    (rf"\b{_SEASON} (?:of )?{_YEAR}\b", _season),
    (rf"\b{_STEP} {_SEASON}\b", _season),
    (rf"\b(?:in|during|of|since|year) {_YEAR}\b", lambda parts, _: _months(int(parts["year"]), 1, 12)),
    (rf"\b{_COUNT} {_UNIT}s? ago\b", lambda parts, today: _shifted(parts["unit"], -_count(parts), today)),
    (rf"\bthe (?:last|past) (?:{_COUNT} )?{_UNIT}s?\b(?! of)", _trailing),
    (rf"\b{_STEP} {_UNIT}\b(?! of)", lambda parts, today: _shifted(parts["unit"], _STEPS[parts["step"]], today)),
    (rf"\b{_STEP} (?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
    (rf"\b(?P<near>{'|'.join(_NEAR_DAYS)})\b", lambda parts, today: _shifted("day", _NEAR_DAYS[parts["near"]], today)),
]
_READERS = [(re.compile(pattern), read) for pattern, read in _PATTERNS]
