"""Finds a stored passage's text in pieces that were split at other points, and removes it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from consolidation.mining.pieces import Piece
from memories.index.passages import Span

# A shorter sentence counts only where the passage has it as a whole sentence or line.
DISTINCTIVE_WORDS = 5
_BOUNDARY = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=\s*(?:[-*+|]|\d+[.)]) )")
_COLUMN_NAME = re.compile(r"(?:^|; )[^;:\n]{1,60}: ")


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


class Overlap:
    """An index of passages' texts, which the caller keys however it likes."""

    def __init__(self, texts: Mapping[Any, str]) -> None:
        self._whole = {key: f" {' '.join(words_of(text))} " for key, text in texts.items()}
        self._parts: dict[str, set[Any]] = defaultdict(set)
        self._openings: dict[str, set[Any]] = defaultdict(set)
        for key, text in texts.items():
            for part in (*_BOUNDARY.split(text), *text.split("\n")):
                self._parts[" ".join(words_of(part))].add(key)
            words = words_of(text)
            for start in range(len(words) - DISTINCTIVE_WORDS + 1):
                self._openings[" ".join(words[start : start + DISTINCTIVE_WORDS])].add(key)

    def found_in(self, piece: Piece) -> Iterator[tuple[Span, set[Any]]]:
        """Each of the piece's sentences and lines that passages hold, with those passages."""
        lines = (Span(*line.span()) for line in re.finditer(r".+", piece.text))
        for span in {*_sentences(piece.text), *lines} if self._whole else ():
            text = piece.text[span.start : span.end]
            # A table's row was stored without its column names.
            forms = [words_of(text), *([words_of(_COLUMN_NAME.sub(" ", text))] if "; " in text else [])]
            if holders := set().union(*map(self._holders, filter(None, forms))):
                yield span, holders

    def _holders(self, words: list[str]) -> set[Any]:
        phrase, candidates = " ".join(words), self._openings.get(" ".join(words[:DISTINCTIVE_WORDS]), ())
        return self._parts.get(phrase, set()) | {key for key in candidates if f" {phrase} " in self._whole[key]}


def without(piece: Piece, spans: Iterable[Span]) -> Piece:
    """The piece without these spans. Its text is empty if no word is left, or only a lead-in."""
    kept, done = [], 0
    for start, end in sorted(spans):
        kept.append(piece.text[done:start] if start > done else "")
        done = max(done, end)
    if not kept:
        return piece
    text = re.sub(r"\n\s*\n\s*\n", "\n\n", "".join([*kept, piece.text[done:]])).strip()
    return replace(piece, text=text if words_of(text) and not text.rstrip("`\n ").endswith(":") else "")


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for end, following in [*(found.span() for found in _BOUNDARY.finditer(text)), (len(text), len(text))]:
        yield Span(start, end)
        start = following
