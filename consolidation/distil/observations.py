"""Compresses a long run to its most telling sentences, in order, under their dates."""

import heapq
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from math import log

from consolidation.distil.language import content_stems, specifics, without_lead_in
from consolidation.distil.material import SourceText
from consolidation.distil.own_words import own_sentences

COMPRESSION = 5
LONG_RUN_CHARACTERS = 2_000
LINES_PER_PAGE = 12
_HEADING_CHARACTERS = len("2000-01-01\n")


@dataclass(frozen=True)
class Line:
    text: str
    source_id: str
    at: datetime


@dataclass(frozen=True)
class ObservationPage:
    """Lines of one day, few enough to be recalled whole."""

    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return "\n".join([self.lines[0].at.date().isoformat(), *(line.text for line in self.lines)])


def observe(sources: Sequence[SourceText], facts: Collection[str] = ()) -> list[ObservationPage]:
    """Pages that together are at most a fifth as long as the sources; none for a short run. `facts` are the run's."""
    length = sum(len(source.text) for source in sources)
    if length < LONG_RUN_CHARACTERS:
        return []
    pages = []
    for _, of_one_day in groupby(_choose(sources, facts, length // COMPRESSION), key=lambda line: line.at.date()):
        lines = tuple(of_one_day)
        pages += [
            ObservationPage(lines[start : start + LINES_PER_PAGE]) for start in range(0, len(lines), LINES_PER_PAGE)
        ]
    return pages


def _choose(sources: Sequence[SourceText], facts: Collection[str], room: int) -> list[Line]:
    """Greedily takes the sentence that adds the most unsaid, rare words per character, favouring facts."""
    said = [(source, source.text[start:end]) for source in sources for start, end in own_sentences(source.text)]
    lines = [
        Line(f"- {source.speaker + ': ' if source.speaker else ''}{without_lead_in(sentence)}", source.id, source.at)
        for source, sentence in said
    ]
    stems = [content_stems(sentence) for _, sentence in said]
    stated = "\n".join(facts)
    weights = [_weight(source, sentence, without_lead_in(sentence) in stated) for source, sentence in said]
    frequency = Counter(word for sentence_stems in stems for word in sentence_stems)
    covered: set[str] = set()

    def gain(index: int) -> float:
        news = sum(log(1 + len(said) / frequency[word]) for word in stems[index] - covered)
        return weights[index] * news / len(lines[index].text)

    # Lazy greedy selection: gains only fall, so a sentence that still leads once its gain is recomputed is the best.
    queue = [(-gain(index), index) for index in range(len(said))]
    heapq.heapify(queue)
    chosen: list[int] = []
    lines_of_day: Counter[object] = Counter()
    while queue:
        _, index = heapq.heappop(queue)
        line, fresh = lines[index], gain(index)
        opens_page = lines_of_day[line.at.date()] % LINES_PER_PAGE == 0
        cost = len(line.text) + 1 + opens_page * _HEADING_CHARACTERS
        if cost > room or fresh == 0:
            continue
        if queue and fresh < -queue[0][0]:
            heapq.heappush(queue, (-fresh, index))
            continue
        chosen.append(index)
        covered |= stems[index]
        lines_of_day[line.at.date()] += 1
        room -= cost
    return [lines[index] for index in sorted(chosen)]


def _weight(source: SourceText, sentence: str, is_fact: bool) -> float:
    if source.by_tool or sentence.endswith("?") or len(content_stems(sentence)) < 3:
        return 0.2
    return (1 + 2 * (is_fact or source.is_tagged)) * (1 + bool(specifics(sentence)))
