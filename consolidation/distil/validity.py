"""When a temporary state stops being true. A past event or a habit has no end, whatever days it names."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from dateutil.relativedelta import SU, relativedelta, weekday

from consolidation.distil.classifiers import Sort
from consolidation.distil.language import MONTHS, NUMBER_WORDS, WEEKDAYS, cue, spelled_out
from consolidation.distil.reading import Reading

# A time given in UTC says nothing of the speaker's zone, where the day can end this much later.
ZONE_ALLOWANCE = timedelta(hours=12)
# How likely a statement must be to be temporary. The more its grammar and its words of time say so, the less.
POSSIBLE, PLAUSIBLE, LIKELY = 0.03, 0.12, 0.5

_UNTIL = r"(?:until|till?|thru|through|up to)"
_NAMES_END = cue(
    rf"""{_UNTIL}(?: (?:the|at least|about|end of|start of|middle of|mid|early|late|next|this))*
    [ -](?:\d\w*|{"|".join(each[:3] + f"(?:{each[3:]})?" for each in (*WEEKDAYS, *MONTHS))}|tues|weds|thurs?|sept
    |tomorrow|tonight|week|weekend|month|christmas|new year|year)
    |for (?:the )?(?:next|rest of|coming)|for another"""
)
_LASTING = cue(
    r"from (?:now|here) on|going f(?:orward|wd)|as of|for good|permanent\w*|every|each|always|birthday|anniversary"
)
_UNTIL_SOMETHING = cue(r"until|till?")
_WEEKLY = cue(rf"\w+day {_UNTIL} \w+day|{_UNTIL} \d\d?(?::\d\d)? ?(?:[ap]m)? (?:on \w+days|every)")
_NEAR_DAY = cue(r"tomorrow|tmrw|tonight|this (?:week|weekend|month)")
_STARTS = cue(
    r"(?:from|starting|starts?|effective|since|beginning)(?: on| in)? (?:today|tomorrow|next|this|the \d|\w+day|\d)"
)
_COUNTS = {"a": 1, "an": 1, "another": 1, "next": 1, "couple": 2, "few": 3, "fourteen": 14, "thirty": 30}
_LENGTH = re.compile(
    r"\b(?:for|in|next|another|on an?|have|got)(?: (?:the|next|another|about|like|coming|just|a|at least))* "
    r"(?:(\w+)(?: of| more)?[ -])?(day|night|week|wk|fortnight|month)s?\b(?! (?:ago|now|a |per|old|after|before))"
)
_DAYS_IN = {"day": 1, "night": 1, "week": 7, "wk": 7, "fortnight": 14, "month": 31}
_WEEKDAY = re.compile(r"\b(next )?(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|(?:s|nes|rs|ur)?day)?\b")
_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_DATE = re.compile(rf"\b{_DAY} (?:of )?({_MONTH})\b|\b({_MONTH})\.? (?:the )?{_DAY}\b")
_WHOLE_MONTH = re.compile(rf"\b(?:{_UNTIL}|of|for|all|in|mid|early|late)[ -]({_MONTH})\b")
_DAY_OF_THIS_MONTH = re.compile(r"\bthe (\d{1,2})(?:st|nd|rd|th)\b")
_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_NAMED_DAYS = {
    r"today|tonight|this (?:morning|afternoon|evening)": relativedelta(),
    r"tomorrow|tmrw": relativedelta(days=1),
    r"day after tomorrow": relativedelta(days=2),
    r"(?:this|the|all) w(?:ee)?k(?:end)?": relativedelta(weekday=SU),
    r"next w(?:ee)?k(?:end)?": relativedelta(weeks=1, weekday=SU),
    r"(?:this|the|all) month": relativedelta(day=31),
    r"next month": relativedelta(months=1, day=31),
    r"christmas|new year|end of (?:the )?year": relativedelta(month=12, day=31),
}


def end_of_validity(statement: Reading, sort: Sort, said_at: datetime) -> datetime | None:
    """None unless the statement is about a passing state, and says when it is over: "away until Friday"."""
    text = spelled_out(statement.text).casefold()
    names_end = _NAMES_END.search(text)
    if _WEEKLY.search(text) or not ((names_end and not _LASTING.search(text)) or _is_passing(statement, text, sort)):
        return None
    today = said_at.date()
    try:
        last_day = max(_days_named(text[names_end.start() :] if names_end else text, today), default=None)
        if last_day is None or last_day < today:
            return None
        midnight = datetime.combine(last_day + timedelta(1), time(), said_at.tzinfo)
        return midnight if said_at.utcoffset() else midnight + ZONE_ALLOWANCE
    except (OverflowError, ValueError):  # "31 February", or past the calendar's end
        return None


def _is_passing(statement: Reading, text: str, sort: Sort) -> bool:
    if _UNTIL_SOMETHING.search(text):
        return sort.temporary >= PLAUSIBLE
    if _LASTING.search(text) or _STARTS.search(text):
        return False
    # "I have an exam" and "I'm on leave" tell of a state; "we keep logs" tells of what is always done.
    is_state = any(word.lemma in ("be", "have", "need") for word in statement.roots)
    is_routine = not is_state and any(word.tag in ("VBP", "VBZ") for word in statement.roots)
    if _LENGTH.search(text):
        has_lasted = any(word.text in ("been", "had") for word in statement.words)
        return sort.temporary >= (LIKELY if is_routine else PLAUSIBLE) and not has_lasted
    least = (POSSIBLE if is_state else PLAUSIBLE) if _NEAR_DAY.search(text) else LIKELY
    return sort.temporary >= least and not _is_past_or_habit(statement)


def _is_past_or_habit(statement: Reading) -> bool:
    is_past = any(word.tag == "VBD" for word in statement.roots)
    return is_past or any(word.text[:-1] in WEEKDAYS for word in statement.words)


def _days_named(text: str, today: date) -> Iterator[date]:
    """The last day of each period that the text names, read as lying ahead."""
    yield from map(date.fromisoformat, _ISO_DATE.findall(text))
    yield from (today + ahead for phrase, ahead in _NAMED_DAYS.items() if re.search(rf"\b(?:{phrase})\b", text))
    for count, unit in _LENGTH.findall(text):
        digits = str(_COUNTS.get(count) or NUMBER_WORDS.get(count, count) or 1)
        if digits.isdecimal():
            yield today + timedelta(int(digits) * _DAYS_IN[unit])
    for is_next, name in _WEEKDAY.findall(text):
        number = [each[:3] for each in WEEKDAYS].index(name)
        yield today + relativedelta(days=8 if is_next else 1, weekday=weekday(number))
    year = re.search(r"\b20\d\d\b", text)
    dates = [(day or later_day, month or first_month) for day, month, first_month, later_day in _DATE.findall(text)]
    for day, month in dates or [("", month) for month in _WHOLE_MONTH.findall(text)]:
        first = date(int(year[0]) if year else today.year, [each[:3] for each in MONTHS].index(month[:3]) + 1, 1)
        named = first.replace(day=int(day)) if day else first + relativedelta(day=31)
        yield named + relativedelta(years=int(named < today and not year))
    for day in [] if dates else _DAY_OF_THIS_MONTH.findall(text):
        yield today + relativedelta(months=int(int(day) < today.day), day=int(day))
