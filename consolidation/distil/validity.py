"""When a plainly temporary statement stops being true."""

import calendar
import re
from datetime import datetime, timedelta

from consolidation.distil.language import MONTHS, NUMBER_WORDS, WEEKDAYS, cue, spelled_out

# A time given in UTC says nothing of the speaker's zone, where the day can end this much later.
ZONE_ALLOWANCE = timedelta(hours=12)

_LASTING = cue(
    r"""from now on|starting|starts?|as of|effective|since|every|each|always|never|usually|from (?:today|tomorrow|next)
    |birthday|anniversary|decided|moved|moving|was|were|had|did|went|got|last|ago|(?:i|we|he|she|they) (?:have |just )?\w+ed"""
)
_UPCOMING = cue(r"will|going to|ha(?:ve|s) an?|due|booked|scheduled|deadline|until|till|through|by|away|off|on leave")
_WEEKDAY = re.compile(rf"\b(this|next|on|by|until|till|through) ({'|'.join(WEEKDAYS)})\b")
_SPAN = re.compile(r"\b(?:in|for the next|for another) (\w+) (day|week)s?\b")
_MONTH = "|".join(MONTHS)
_DAY_OF_MONTH = re.compile(
    rf"\b(\d{{1,2}})(?:st|nd|rd|th)? (?:of )?({_MONTH})\b|\b({_MONTH}) (\d{{1,2}})(?:st|nd|rd|th)?\b"
)


def end_of_validity(statement: str, said_at: datetime) -> datetime | None:
    """None unless the statement is about a passing moment: "exam tomorrow", "away until Friday"."""
    text = spelled_out(statement).casefold()
    if _LASTING.search(text):
        return None
    today = said_at.replace(hour=0, minute=0, second=0, microsecond=0)
    try:
        days = max(_days_ahead(text, today), default=None)
        start = today if said_at.utcoffset() else max(today + ZONE_ALLOWANCE, said_at)
        return None if days is None else start + timedelta(days=days + 1)
    except (OverflowError, ValueError):  # "31 February", or past the calendar's end
        return None


def _days_ahead(text: str, today: datetime) -> list[int]:
    to_sunday = 6 - today.weekday()
    phrases = {
        r"today|tonight|this (?:morning|afternoon|evening)": 0,
        r"tomorrow": 1,
        r"day after tomorrow": 2,
        r"this week(?:end)?": to_sunday,
        r"next week(?:end)?": to_sunday + 7,
        r"this month": calendar.monthrange(today.year, today.month)[1] - today.day,
    }
    days = [ahead for phrase, ahead in phrases.items() if re.search(rf"\b(?:{phrase})\b", text)]
    for count, unit in _SPAN.findall(text):
        number = "1" if count == "a" else NUMBER_WORDS.get(count, count)
        if number.isdecimal() and _UPCOMING.search(text):
            days.append(int(number) * (7 if unit == "week" else 1))
    for word, weekday in _WEEKDAY.findall(text):
        if word != "on" or _UPCOMING.search(text):
            days.append((WEEKDAYS.index(weekday) - today.weekday() - 1) % 7 + 1 + (7 if word == "next" else 0))
    if _UPCOMING.search(text):
        year = re.search(r"\b20\d\d\b", text)
        for day, month, month_first, day_second in _DAY_OF_MONTH.findall(text):
            date = today.replace(month=MONTHS.index(month or month_first) + 1, day=int(day or day_second))
            date = date.replace(year=int(year[0]) if year else today.year + (date < today))
            if date >= today:
                days.append((date - today).days)
    return days
