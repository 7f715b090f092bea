import unicodedata
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.index.dates import periods
from memories.index.embedding import current_embedder
from memories.index.passages import PASSAGE_TOKENS, split
from memories.index.terms import words
from memories.index.tokens import count_tokens, longest_prefix

long_texts = st.lists(st.tuples(st.text(max_size=20), st.integers(1, 60)), max_size=8).map(
    lambda parts: "".join(text * times for text, times in parts)
)


@given(long_texts.filter(str.strip))
def test_passages_fit_the_window_and_lose_only_white_space(text):
    spans = split(text)
    covered = {place for start, end in spans for place in range(start, end)}
    assert all(character.isspace() for place, character in enumerate(text) if place not in covered)
    assert all(count_tokens(text[start:end]) <= PASSAGE_TOKENS + 1 for start, end in spans)


@given(st.text(alphabet="aäÄßéÉñçøØİйЙёЁжΣσςأحمد备份がガ서울 ", max_size=20))
def test_words_are_the_same_in_either_case_and_any_normal_form(text):
    forms = [text.upper(), text.lower(), *(unicodedata.normalize(form, text) for form in ("NFD", "NFKC"))]
    assert all(words(form) == words(text) for form in forms)


@given(st.text(max_size=80), st.integers(0, 40))
def test_a_prefix_fits_its_tokens(text, tokens):
    assert count_tokens(text[: longest_prefix(text, tokens)]) <= tokens


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("in May 2023", "2023-05-01", "2023-05-31"),
        ("on 3 June", "2023-06-03", "2023-06-03"),
        ("last week", "2023-11-06", "2023-11-12"),
        ("two months ago", "2023-09-01", "2023-09-30"),
        ("last Friday", "2023-11-10", "2023-11-10"),
        ("am 24.12.2022", "2022-12-24", "2022-12-24"),
        ("2023年5月8日", "2023-05-08", "2023-05-08"),
    ],
)
def test_a_date_is_read_against_the_day_on_which_it_was_said(text, first, last):
    ((start, end),) = periods(text, date(2023, 11, 15))
    assert (start.isoformat(), date.fromordinal(end.toordinal() - 1).isoformat()) == (first, last)


def test_a_text_embeds_alike_alone_and_in_company():
    texts = ["Invoices go out on the third.", "A much longer text about something else. " * 9]
    assert np.array_equal(current_embedder().embed_passages(texts)[0], current_embedder().embed_passages(texts[:1])[0])
