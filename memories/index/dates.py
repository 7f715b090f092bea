"""The one grammar of dates in prose: "in May 2023", "on 3 June", "2024-01-31", "last week", "for ten days".

The index stores what `periods` finds, so a change to its readings applies only to text that is indexed afterwards.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_WEEKDAY_NUMBERS = {name[:3]: number for number, name in enumerate(WEEKDAYS)}
CALENDAR_WORDS = frozenset([*MONTHS, *_MONTH_NUMBERS, *WEEKDAYS])

_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 3, "few": 3, "several": 4} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}
_DURATION_COUNTS = _COUNTS | {
    "another": 1,
    "next": 1,
    "couple": 2,
    "eleven": 11,
    "twelve": 12,
    "fourteen": 14,
    "thirty": 30,
}
_DAYS_IN = {"day": 1, "night": 1, "weekend": 7, "week": 7, "wk": 7, "fortnight": 14, "month": 31, "year": 366}
_STEPS = {"last": -1, "previous": -1, "past": -1, "this past": -1, "this": 0, "next": 1}
_NEAR_DAYS = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
}

# Parts of patterns, for lower-case text.
ANY_MONTH = "|".join([*MONTHS, "sept", *_MONTH_NUMBERS])
ANY_WEEKDAY = "|".join([*WEEKDAYS, "tues", "weds", "thurs", "thur", *_WEEKDAY_NUMBERS])
UNTIL = r"(?:until|till?|thru|through|up to)"
DURATION = (
    r"\b(?:for|in|next|another|on an?|have|got)(?: (?:the|next|another|about|like|coming|just|a|at least))* "
    r"(?:(?P<count>\w+)(?: of| more)?[ -])?(?P<unit>day|night|week|wk|fortnight|month)s?\b"
    r"(?! (?:ago|now|a |per|old|after|before))"
)
_MONTH = rf"(?P<month>{ANY_MONTH})\b\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_STEP = rf"(?P<step>{'|'.join(_STEPS)})"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
_COUNT = rf"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})"
_SEASON = rf"(?P<season>{'|'.join(_SEASON_STARTS)})"
_YEAR_FIRST = rf"\b{_YEAR}[-/](?P<month>[01]?[0-9])[-/](?P<day>[0-3]?[0-9])(?![0-9])"
_DAY_FIRST = rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?"
_MONTH_FIRST = rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR}\b)?"
_NEAR_DAY = rf"\b(?P<near>{'|'.join(_NEAR_DAYS)})\b"
# Most text names no date, and one search for these spares it all the rules below.
_HINT = re.compile(
    rf"[0-9]{{4}}|\b(?:{'|'.join([*CALENDAR_WORDS, *_STEPS])}|sept|ago|yesterday|today|tonight|tomorrow)\b"
)


class Period(NamedTuple):
    """Whole days, from `start` up to but not including `end`."""

    start: date
    end: date


# A pattern's named groups, and a function that makes a period of them, given the day on which they were said.
_Parts = dict[str, str]
_Read = Callable[[_Parts, date], Period]
_Rules = Sequence[tuple[re.Pattern[str], _Read]]


def periods(text: str, today: date) -> list[Period]:
    """The periods that the text names, in its order. `today` is the day on which it was said.

    A month without a year is the latest one that has begun, or is about to.
    """
    text = text.lower()
    if not _HINT.search(text):
        return []
    found = dict(_scan(text, today, _LOOKING_BACK))
    return [found[position] for position in sorted(found)]


def last_day_ahead(text: str, today: date) -> date | None:
    """The last day that the text names, if it speaks of what lies ahead: "Friday" and "3 May" are the coming ones."""
    text = text.lower()
    year = re.search(r"\b20[0-9]{2}\b", text)
    # Each rule reads the whole text: where two read the same words, as in "next month", the later end wins.
    dated, vague, relative = (
        [period.end for rule in rules for _, period in _scan(text, today, [rule], year[0] if year else "")]
        for rules in (_DATES_AHEAD, _VAGUE_DATES_AHEAD, _RELATIVE_AHEAD)
    )
    ends = (dated or vague) + relative
    return max(ends) - timedelta(1) if ends else None


def full_dates(text: str) -> list[tuple[tuple[int, int], date]]:
    """The dates that have a year and mean one day everywhere, as 01/02/2024 does not. Each comes after its span."""
    found = []
    for pattern in (_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST):
        for match in re.finditer(pattern, text, re.IGNORECASE | re.ASCII):
            with suppress(ValueError):
                if match["year"]:
                    parts = match.groupdict() | {"month": match["month"].lower()}
                    found.append((match.span(), _calendar(parts, date.min).start))
    return sorted(found)


def _scan(text: str, today: date, rules: _Rules, default_year: str = "") -> Iterator[tuple[int, Period]]:
    """Each period with its position in the text."""
    for pattern, read in rules:
        for match in pattern.finditer(text):
            # What one rule has read is blanked, so that "3 May 2023" is not also read as May and as 2023.
            text = text[: match.start()] + "~" * len(match[0]) + text[match.end() :]
            parts = match.groupdict()
            with suppress(ValueError, OverflowError):  # No such day: "31 February".
                yield match.start(), read(parts | {"year": parts.get("year") or default_year}, today)


def _days(start: date, count: int = 1) -> Period:
    return Period(start, start + timedelta(count))


def _months(year: int, month: int, count: int = 1) -> Period:
    first, last = divmod(year * 12 + month - 1, 12), divmod(year * 12 + month - 1 + count, 12)
    return Period(date(first[0], first[1] + 1, 1), date(last[0], last[1] + 1, 1))


def _calendar(parts: _Parts, today: date) -> Period:
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTH_NUMBERS[parts["month"][:3]]
    year = int(parts["year"] or (today.year * 12 + today.month + 1 - month) // 12)
    first = date(year, month, int(parts.get("day") or 1))
    return _days(first) if parts.get("day") else _months(year, month)


def _calendar_ahead(parts: _Parts, today: date) -> Period:
    named = _calendar(parts | {"year": parts["year"] or str(today.year)}, today)
    return named if parts["year"] or named.end > today else _calendar(parts | {"year": str(today.year + 1)}, today)


def _day_of_month_ahead(parts: _Parts, today: date) -> Period:
    day = int(parts["day"])
    return _days(today + relativedelta(months=int(day < today.day), day=day))


def _season(parts: _Parts, today: date) -> Period:
    month = _SEASON_STARTS[parts["season"]]
    if parts["year"]:
        return _months(int(parts["year"]), month, 3)
    latest_ended = (today.year * 12 + today.month - month - 3) // 12
    return _months(latest_ended + (_STEPS[parts["step"]] >= 0), month, 3)


def _shifted(unit: str, steps: int, today: date) -> Period:
    """The day, week, weekend, month or year that is this many from today's."""
    monday = today - timedelta(today.weekday())
    match unit:
        case "day":
            return _days(today + timedelta(steps))
        case "week" | "wk":
            return _days(monday + timedelta(weeks=steps), 7)
        case "weekend" | "wkend":
            return _days(monday + timedelta(days=5, weeks=steps), 2)
        case "month":
            return _months(today.year, today.month + steps)
    return _months(today.year + steps, 1, 12)


def _stepped(parts: _Parts, today: date) -> Period:
    return _shifted(parts["unit"], _STEPS.get(parts["step"], 0), today)


def _near_day(parts: _Parts, today: date) -> Period:
    return _shifted("day", _NEAR_DAYS[parts["near"]], today)


def _count(parts: _Parts) -> int:
    return _DURATION_COUNTS.get(parts["count"] or "a") or int(parts["count"])


def _trailing(parts: _Parts, today: date) -> Period:
    days = _count(parts) * _DAYS_IN[parts["unit"]]
    return _days(today - timedelta(days), days + 1)


def _duration(parts: _Parts, today: date) -> Period:
    return _days(today, _count(parts) * _DAYS_IN[parts["unit"]] + 1)


def _days_until(weekday: str, today: date) -> int:
    return (_WEEKDAY_NUMBERS[weekday[:3]] - today.weekday()) % 7


def _weekday(parts: _Parts, today: date) -> Period:
    ahead, step = _days_until(parts["weekday"], today), _STEPS[parts["step"]]
    return _days(today + timedelta(ahead - 7 if step < 0 else ahead or 7 * step))


def _weekday_ahead(parts: _Parts, today: date) -> Period:
    """People disagree about "next Friday". This takes the later one, so that nothing ends too soon."""
    return _days(today + timedelta((_days_until(parts["weekday"], today) or 7) + 7 * bool(parts["next"])))


def _rules(*rules: tuple[str, _Read]) -> _Rules:
    return [(re.compile(pattern), read) for pattern, read in rules]


_LOOKING_BACK = _rules(
    (_YEAR_FIRST, _calendar),
    (rf"\b(?P<day>[0-3]?[0-9])\.(?P<month>[01]?[0-9])\.{_YEAR}\b", _calendar),
    (rf"{_YEAR}[年년] ?(?P<month>[01]?[0-9])[月월] ?(?:(?P<day>[0-3]?[0-9])[日일])?", _calendar),
    (_DAY_FIRST, _calendar),
    (_MONTH_FIRST, _calendar),
    (rf"\b{_MONTH},? (?:of )?{_YEAR}\b", _calendar),
    (rf"\b(?:in|during|of|since|last|early|late|mid)[ -]{_MONTH}", _calendar),
    (rf"\b{_SEASON} (?:of )?{_YEAR}\b", _season),
    (rf"\b{_STEP} {_SEASON}\b", _season),
    (rf"\b(?:in|during|of|since|year) {_YEAR}\b", lambda parts, _: _months(int(parts["year"]), 1, 12)),
    (rf"\b{_COUNT} {_UNIT}s? ago\b", lambda parts, today: _shifted(parts["unit"], -_count(parts), today)),
    (rf"\bthe (?:last|past) (?:{_COUNT} )?{_UNIT}s?\b(?! of)", _trailing),
    (rf"\b{_STEP} {_UNIT}\b(?! of)", _stepped),
    (rf"\b{_STEP} (?P<weekday>{'|'.join(WEEKDAYS)})\b", _weekday),
    (_NEAR_DAY, _near_day),
)
_DATES_AHEAD = _rules(
    (_YEAR_FIRST, _calendar),
    (_DAY_FIRST, _calendar_ahead),
    (_MONTH_FIRST, _calendar_ahead),
    (rf"\b{_MONTH} the {_DAY}", _calendar_ahead),
)
# These count only where no date has both its day and its month: "the 5th of May" is not also all of May.
_VAGUE_DATES_AHEAD = _rules(
    (rf"\b(?:{UNTIL}|of|for|all|in|mid|early|late)[ -]{_MONTH}", _calendar_ahead),
    (r"\bthe (?P<day>[0-3]?[0-9])(?:st|nd|rd|th)\b", _day_of_month_ahead),
)
_RELATIVE_AHEAD = _rules(
    (DURATION, _duration),
    (rf"\b(?P<next>next )?(?P<weekday>{ANY_WEEKDAY})\b", _weekday_ahead),
    (r"\b(?P<step>this|the|all|next) (?P<unit>weekend|wkend|week|wk|month)\b", _stepped),
    (_NEAR_DAY, _near_day),
    (r"\bthis (?:morning|afternoon|evening)\b", lambda _, today: _shifted("day", 0, today)),
    (r"\btmrw\b", lambda _, today: _shifted("day", 1, today)),
    (r"\bday after tomorrow\b", lambda _, today: _shifted("day", 2, today)),
    (r"\b(?:christmas|new year|end of (?:the )?year)\b", lambda _, today: _shifted("year", 0, today)),
)
