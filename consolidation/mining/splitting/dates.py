"""Finds the date that a document, or a section such as a release in a changelog, gives itself."""

import re
from datetime import UTC, date, datetime, time

from django.utils import timezone

from memories.index.dates import full_dates

_LABEL = re.compile(r"\W*(?:(?:release date|released|dated?|published|(?:last )?updated)(?: on)?\W+)?", re.IGNORECASE)


def date_in_heading(heading: str) -> datetime | None:
    return next((_unless_future(day) for _, day in full_dates(heading)), None)


def dateline(paragraph: str) -> datetime | None:
    """From a line that holds only a date, with or without a label: "Released 2024-04-07"."""
    for line in paragraph[:500].splitlines():
        for (start, end), day in full_dates(line):
            if _LABEL.fullmatch(line[:start]) and not re.search(r"\w", line[end:]):
                return _unless_future(day)
    return None


def _unless_future(day: date) -> datetime | None:
    """A day to come is a plan, and not when something was written."""
    midnight = datetime.combine(day, time(), UTC)
    return midnight if midnight <= timezone.now() else None
