"""Reads times as people and spreadsheets spell them, and never guesses between day and month."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil import parser

from erasure.imports.shapes import ImportOptions
from tenants.problems import Invalid

_NUMERIC = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAY = re.compile(r"\d{5}(?:[.,]\d+)?")
_UNIX = re.compile(r"\d{9,10}(?:\.\d+)?|\d{12,13}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# Parsing against two defaults shows which parts the text left out.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001


class Times:
    def __init__(self, options: ImportOptions) -> None:
        self._zone = ZoneInfo(options.timezone)
        self._order: str | None = options.date_order
        self._shown: set[str] = set()
        self._doubt: tuple[int, str] | None = None

    def observe(self, line: int, value: object) -> None:
        """Look at every time in the file before reading one: a 25/03/2025 settles how 01/02/2025 is meant."""
        if isinstance(value, str) and (found := _NUMERIC.search(value)):
            first, second = int(found[1]), int(found[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                self._shown.add("dmy" if first > 12 else "mdy")
            elif first != second and max(first, second) <= 12 and found[2] != ".":
                self._doubt = self._doubt or (line, found[0])

    def settle(self) -> str | None:
        if self._order is None and len(self._shown) == 1:
            (self._order,) = self._shown
        if self._order is None and self._doubt:
            line, value = self._doubt
            message = f"line {line} has {value}, which may be day first or month first; set dateOrder to dmy or mdy"
            raise Invalid.field(
                "dateOrder", f"{message} (--date-order), or write dates as 2025-03-01", code="ambiguous_date"
            )
        return self._order

    def read(self, field: str, value: object) -> str | None:
        """As RFC 3339."""
        if value is None or not (text := str(value).strip()):
            return None
        try:
            moment = self._parse(text[:100])
            return (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).isoformat()
        except (ValueError, ArithmeticError):
            message = (
                f"{text[:40]!r} is not a whole date with a known zone; write it as 2025-03-01 or 2025-03-01T09:00:00Z"
            )
            raise Invalid.field(field, message) from None

    def read_inclusive_end(self, field: str, value: object) -> str | None:
        """MemPalace's end times include their last day or second. Ours are exclusive, so return the moment after."""
        if not (end := self.read(field, value)):
            return None
        step = timedelta(seconds=1) if ":" in str(value) else timedelta(days=1)
        return (datetime.fromisoformat(end) + step).isoformat() if end < "9998" else None

    def read_last_second(self, field: str, value: object) -> str | None:
        end = self.read_inclusive_end(field, value)
        return end and (datetime.fromisoformat(end) - timedelta(seconds=1)).isoformat()

    def _parse(self, text: str) -> datetime:
        if _SPREADSHEET_DAY.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        if _UNIX.fullmatch(text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        text = re.sub(r"(\d{4})[年.] ?(\d\d?)[月.] ?(\d\d?)日?", r"\1-\2-\3 ", " ".join(text.split()))
        # dateutil would read UTC+2 as POSIX does, two hours behind.
        text = re.sub(r"(?:UTC|GMT)(?=[+-])", "", _NUMERIC.sub(self._year_first, text, count=1))
        first, second = (parser.parse(text, default=default, tzinfos=_known_zone) for default in _DEFAULTS)
        if first != second:
            raise ValueError
        return first

    def _year_first(self, found: re.Match[str]) -> str:
        # Those who write dates with dots put the day first.
        is_day_first = (
            self._order == "dmy" if self._order else int(found[1]) > 12 or (found[2] == "." and int(found[3]) <= 12)
        )
        day, month = (found[1], found[3]) if is_day_first else (found[3], found[1])
        year = parser.parserinfo().convertyear(int(found[4]))
        return datetime(year, int(month), int(day), tzinfo=UTC).date().isoformat()


def _known_zone(name: str | None, offset: int | None) -> int | None:
    """Refuse an abbreviation such as CST or IST, which stands for several zones."""
    if name and offset is None:
        raise ValueError
    return offset
