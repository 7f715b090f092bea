"""Splits long text into passages that fit an embedder's window."""

import re
from typing import NamedTuple

from memories.index.tokens import longest_prefix

PASSAGE_TOKENS = 240
_MOST_CHARACTERS = PASSAGE_TOKENS * 7
# Places to cut, best first: a paragraph, a sentence or line, a word.
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.!?؟][\"')\]]*\s+|[。！？\n]"), re.compile(r"\s+|[，、；]"))
_VISIBLE = re.compile(r"\S")
_OVERLAP = 30


class Span(NamedTuple):
    start: int
    end: int


def split(text: str) -> list[Span]:
    """Spans that cover all but the white space between them. Short text is one span, whole."""
    spans: list[Span] = []
    start = 0
    while True:
        window = text[start : start + _MOST_CHARACTERS]
        room = longest_prefix(window, PASSAGE_TOKENS)
        if start + room >= len(text):
            return [*spans, Span(start, len(text))]
        cut = _last_break(window[:room])
        if piece := window[: cut or room].rstrip():
            spans.append(Span(start, start + len(piece)))
        # With nowhere to cut, the next passage steps back, so that the word that was cut is whole in it.
        following = _VISIBLE.search(text, start + (cut or room - _OVERLAP))
        if following is None:
            return spans or [Span(0, len(text))]
        start = following.start()


def _last_break(window: str) -> int | None:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(window, len(window) // 2)]:
            return ends[-1]
    return None
