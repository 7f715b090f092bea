"""When a temporary state stops being true. A past event or a habit has no end, whatever days it names."""

import re
from datetime import datetime, time, timedelta

from consolidation.distil.classifiers import SentenceTypes
from consolidation.distil.language import cue, spelled_out
from consolidation.distil.reading import Reading
from memories.index.dates import ANY_MONTH, ANY_WEEKDAY, DURATION, UNTIL, WEEKDAYS, last_day_ahead

# A time given in UTC says nothing of the speaker's zone, where the day can end this much later.
ZONE_ALLOWANCE = timedelta(hours=12)
# Thresholds on the classifier's probability that a statement is temporary. Clearer grammar and time words need a lower
# one.
POSSIBLE, PLAUSIBLE, LIKELY = 0.03, 0.12, 0.5

_NAMES_END = cue(
    rf"""{UNTIL}(?: (?:the|at least|about|end of|start of|middle of|mid|early|late|next|this))*
    [ -](?:\d\w*|{ANY_WEEKDAY}|{ANY_MONTH}|tomorrow|tonight|week|weekend|month|christmas|new year|year)
    |for (?:the )?(?:next|rest of|coming)|for another"""
)
_LASTING = cue(
    r"from (?:now|here) on|going f(?:orward|wd)|as of|for good|permanent\w*|every|each|always|birthday|anniversary"
)
_UNTIL_SOMETHING = cue(r"until|till?")
_WEEKLY = cue(rf"\w+day {UNTIL} \w+day|{UNTIL} \d\d?(?::\d\d)? ?(?:[ap]m)? (?:on \w+days|every)")
_NEAR_DAY = cue(r"tomorrow|tmrw|tonight|this (?:week|weekend|month)")
_STARTS = cue(
    r"(?:from|starting|starts?|effective|since|beginning)(?: on| in)? (?:today|tomorrow|next|this|the \d|\w+day|\d)"
)


def end_of_validity(statement: Reading, sort: SentenceTypes, said_at: datetime) -> datetime | None:
    """None unless the statement is about a passing state, and says when it is over: "away until Friday"."""
    text = spelled_out(statement.text).casefold()
    names_end = _NAMES_END.search(text)
    if _WEEKLY.search(text) or not ((names_end and not _LASTING.search(text)) or _is_passing(statement, text, sort)):
        return None
    today = said_at.date()
    try:
        last_day = last_day_ahead(text[names_end.start() :] if names_end else text, today)
        if last_day is None or last_day < today:
            return None
        midnight = datetime.combine(last_day + timedelta(1), time(), said_at.tzinfo)
        return midnight if said_at.utcoffset() else midnight + ZONE_ALLOWANCE
    except OverflowError:  # Past the end of the calendar.
        return None


def _is_passing(statement: Reading, text: str, sort: SentenceTypes) -> bool:
    if _UNTIL_SOMETHING.search(text):
        return sort.temporary >= PLAUSIBLE
    if _LASTING.search(text) or _STARTS.search(text):
        return False
    # "I have an exam" and "I'm on leave" tell of a state; "we keep logs" tells of what is always done.
    is_state = any(word.lemma in ("be", "have", "need") for word in statement.roots)
    is_routine = not is_state and any(word.tag in ("VBP", "VBZ") for word in statement.roots)
    if re.search(DURATION, text):
        has_lasted = any(word.text in ("been", "had") for word in statement.words)
        return sort.temporary >= (LIKELY if is_routine else PLAUSIBLE) and not has_lasted
    least = (POSSIBLE if is_state else PLAUSIBLE) if _NEAR_DAY.search(text) else LIKELY
    return sort.temporary >= least and not _is_past_or_habit(statement)


def _is_past_or_habit(statement: Reading) -> bool:
    is_past = any(word.tag == "VBD" for word in statement.roots)
    return is_past or any(word.text[:-1] in WEEKDAYS for word in statement.words)
