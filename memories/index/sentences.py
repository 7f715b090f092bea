"""Finds the sentences of a text, by position."""

import re

from memories.index.passages import Span

_ABBREVIATIONS = "".join(rf"(?<!\b{re.escape(each)}\.)" for each in ("e.g", "i.e", "Dr", "Mr", "Ms", "Mrs", "St", "vs"))
_BOUNDARY = re.compile(rf"(?<=[.!?]){_ABBREVIATIONS}[^\S\n]+|(?<=[。！？])|\n")
_LIST_MARK = re.compile(r"^[^\S\n]*(?:[-*•]|#{1,6}|\d{1,2}[.)])[^\S\n]+", re.MULTILINE)


def sentence_spans(text: str) -> list[Span]:
    """No sentence crosses a line break. List marks and the space around a sentence are left out."""
    plain = _LIST_MARK.sub(lambda mark: " " * len(mark[0]), text)
    spans, start = [], 0
    for end, following in [*(found.span() for found in _BOUNDARY.finditer(plain)), (len(plain), len(plain))]:
        if sentence := plain[start:end].strip():
            first = plain.index(sentence, start)
            spans.append(Span(first, first + len(sentence)))
        start = following
    return spans


def line_spans(text: str) -> list[Span]:
    return [Span(*found.span()) for found in re.finditer(r".+", text)]
