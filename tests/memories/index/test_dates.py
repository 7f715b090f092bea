from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from consolidation.mining.splitting.dates import date_in_heading, dateline
from memories.index.dates import full_dates, last_day_ahead, periods

WEDNESDAY = date(2025, 10, 15)


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("The lift is out of order till Thurs", "2025-10-16"),
        ("covering reception through Wednesday", "2025-10-22"),
        ("no parking until next Friday", "2025-10-24"),
        ("on crutches for another couple of weeks", "2025-10-29"),
        ("sublet for several months", "2026-02-16"),
        ("the kitchen is shut all weekend", "2025-10-19"),
        ("seconded to Lyon until Feb", "2026-02-28"),
        ("frozen until Jan the 9th", "2026-01-09"),
        ("frozen until the 2nd of November", "2025-11-02"),
        ("frozen until the 2nd", "2025-11-02"),
        ("frozen until 15 October", "2025-10-15"),
        ("the permit runs from 1 May to 30 June 2027", "2027-06-30"),
        ("the permit runs to 2026/3/1", "2026-03-01"),
        ("the plumber comes the day after tomorrow", "2025-10-17"),
    ],
)
def test_what_lies_ahead_ends_on_the_last_day_named(text, last_day):
    assert last_day_ahead(text, WEDNESDAY) == date.fromisoformat(last_day)


@pytest.mark.parametrize("text", ["until further notice", "until 31 November", "for many weeks", "since March"])
def test_what_names_no_day_ahead_has_no_last_day(text):
    assert last_day_ahead(text, WEDNESDAY) is None


def test_a_date_without_a_year_is_the_last_such_day_or_the_next_as_the_caller_asks():
    assert periods("Feb 3rd", WEDNESDAY) == [(date(2025, 2, 3), date(2025, 2, 4))]
    assert last_day_ahead("Feb 3rd", WEDNESDAY) == date(2026, 2, 3)


@pytest.mark.parametrize("text", ["on Friday", "for two weeks", "the 28th", "tmrw", "all week", "until Christmas"])
def test_the_index_dates_nothing_by_words_that_only_make_sense_looking_ahead(text):
    assert periods(text, WEDNESDAY) == []
    assert last_day_ahead(text, WEDNESDAY) > WEDNESDAY


@pytest.mark.parametrize("written", ["2021-09-04", "2021/09/04", "4th Sept. 2021", "SEPTEMBER 4, 2021"])
def test_every_reader_knows_the_same_spellings_of_a_full_date(written):
    day = date(2021, 9, 4)
    assert periods(written, WEDNESDAY)[0].start == last_day_ahead(written, WEDNESDAY) == day
    assert date_in_heading(f"Minutes ({written})").date() == day
    assert dateline(f"By the clerk\n*Published on {written}*").date() == day


@pytest.mark.parametrize("text", ["04/09/2021", "Release 4.9.2021", "4 September", "September 2021", "2021-02-30"])
def test_a_document_is_not_dated_by_what_is_ambiguous_or_incomplete(text):
    assert date_in_heading(text) is None


@pytest.mark.parametrize("line", ["We met on 2021-09-04", "2021-09-04 was wet", "Updated 2099-01-01"])
def test_a_dateline_holds_nothing_but_a_past_date(line):
    assert dateline(line) is None


WORDS = "until for next the 0 29 31 0th 99999999999 feb May 2024 9999 weeks month fri of ago ſept İ ²"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join), st.dates())
def test_no_words_and_no_day_make_a_reader_fail(text, today):
    assert all(start < end for start, end in periods(text, today))
    assert isinstance(last_day_ahead(text, today), date | None)
    assert all(str(day.year) in text[start:end] for (start, end), day in full_dates(text))
