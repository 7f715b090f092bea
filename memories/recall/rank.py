"""Scores a pool, judges whether anything in it is relevant, and folds duplicates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

import numpy as np

from memories.recall.corrections import correction_lift
from memories.recall.matching import QueryMatch
from memories.recall.own_word import own_word_lift
from memories.recall.pool import Numbers, Pool, PoolRow
from memories.recall.query import Query
from memories.recall.signals import SIGNALS
from memories.recall.weights import PRECEDENCE, WEIGHTS

# A match is relevant when its cosine, plus this much for holding all of the query's terms, reaches the floor.
RELEVANCE_FLOOR = 0.26
COVERAGE_WORTH = 0.4
# People state things in other words than they are asked about. The more statements there are, the likelier one is to
# come close by chance, so the allowance for that shrinks with their number.
DISTILLED_ALLOWANCE, LESS_FOR_EACH_DOUBLING, STANDING_ALLOWANCE = 0.11, 0.018, 0.05
# Relevance has fallen away at this far below the best score, or at these shares of the best fit. A statement's is
# low, since people seldom state a thing in the words that they are later asked in. Raw text is turns and mined passages.
GREATEST_SCORE_GAP = 11.0
LEAST_SHARE_OF_FIT, LEAST_SHARE_FOR_RAW_TEXT = 0.15, 0.45


@dataclass
class Hit:
    memory_id: UUID
    # Its best passage.
    passage: PoolRow
    score: float
    # What each signal added to the score.
    signals: dict[str, float]
    fit: float
    # The cosine, and its share for the query's terms, that `fit` is made from.
    closeness: float = 0.0
    is_distilled: bool = False
    # Its place in the pool.
    place: int | None = None
    duplicates: list[UUID] = field(default_factory=list)
    # Of a turn: one of its facts fits the query about as well as it does.
    is_spoken_for: bool = False

    @classmethod
    def unranked(cls, memory_id: UUID) -> "Hit":
        """A short memory that is delivered for another's sake."""
        passage = PoolRow._make([0] * len(PoolRow._fields))
        return cls(memory_id, passage, score=0.0, signals={}, fit=0.0)

    @property
    def relevance(self) -> float:
        return round(min(self.fit * RELEVANCE_FLOOR, 1.0), 3)


class Ranking:
    def __init__(self, query: Query, pool: Pool, weights: Mapping[str, float] = WEIGHTS) -> None:
        self.pool, self.match = pool, QueryMatch(query, pool)
        self.values = {name: np.asarray(measure(self.match), dtype=float) for name, measure in SIGNALS.items()}
        self.weigh(weights)

    def weigh(self, weights: Mapping[str, float]) -> None:
        self.names = list(weights)
        plain = np.sum([self.values[name] * weights[name] for name in SIGNALS], axis=0)
        self.values["own_word"] = own_word_lift(self.match, plain, self.closeness)
        self.values["correction"] = correction_lift(self.match, plain + self.values["own_word"])
        self.contributions = np.column_stack([self.values[name] * weight for name, weight in weights.items()])
        self._sum()
        # Taken before experience is added, and without regard to who spoke: both reorder matches, and hide none.
        matching = self.scores - sum(self.values[name] * weights[name] for name in PRECEDENCE)
        self._is_near_best = matching >= matching.max() - GREATEST_SCORE_GAP

    def add(self, contributions: Mapping[str, Numbers]) -> None:
        """Take in signals that are weighted already."""
        self.names += contributions
        self.contributions = np.column_stack([self.contributions, *contributions.values()])
        self._sum()

    def _sum(self) -> None:
        self.scores = self.contributions.sum(axis=1)
        # Of equals, the one written last comes first.
        self.order: Numbers = np.lexsort((-np.arange(self.pool.size), -self.scores.round(4)))

    @property
    def relevance(self) -> float:
        return float(self.fits.max())

    @cached_property
    def fits(self) -> Numbers:
        """How well each memory fits, on a scale where 1 is just enough. Scores are relative; this is not."""
        match, pool, values = self.match, self.pool, self.values
        named = np.maximum.reduce([values["key"], values["fact_path"], values["identifier"] > 0])
        if match.query.asks_about_periods:
            named = np.maximum.reduce([named, values["about_then"], values["said_then"] > 0.8])
        if match.query.speakers:
            named = np.maximum(named, values["speaker"] * match.query.names_only_speakers)
        # Without a vector to go by, any shared term must do.
        fluent = [model for model, vector in match.query.vectors.items() if vector.fluency > 0.5]
        unembedded = ~np.isin(pool.column("model"), fluent)
        named = np.maximum(named, unembedded & (match.coverage > 0))
        for_each = max(DISTILLED_ALLOWANCE - LESS_FOR_EACH_DOUBLING * np.log2(max(values["distilled"].sum(), 1)), 0)
        allowance = for_each * values["distilled"] + STANDING_ALLOWANCE * values["standing"]
        by_topic = match.topic + COVERAGE_WORTH * match.coverage
        fit = np.maximum((np.maximum(self.closeness, by_topic) + allowance) / RELEVANCE_FLOOR, named)
        return values["key"] if match.query.is_small_talk else fit

    @cached_property
    def closeness(self) -> Numbers:
        return self.pool.best_of_passages(self.match.passage_cosine).clip(min=0) + COVERAGE_WORTH * self.match.coverage

    @property
    def is_relevant(self) -> Numbers:
        """A turn may be wanted for the talk around it, so its own fit counts only where statements speak for that talk."""
        pool = self.pool
        stands_alone = ~pool.is_turn & (self.values["entity_hop"] == 0)
        least_fit = min(LEAST_SHARE_OF_FIT * self.relevance, 1.0) * stands_alone
        least_of_raw_text = min(LEAST_SHARE_FOR_RAW_TEXT * self.relevance, 1)
        least_fit[stands_alone & pool.is_mined] = least_of_raw_text
        if pool.is_distilled_chat:
            least_fit[pool.is_turn] = least_of_raw_text
            least_fit[pool.is_remark] = 1
        return self._is_near_best & (self.fits >= least_fit)

    def hit(self, memory: int) -> Hit:
        added = zip(self.names, self.contributions[memory].round(3).tolist(), strict=True)
        return Hit(
            self.pool.memory_id(memory),
            self.pool.row(self.match.best_passage[memory]),
            round(float(self.scores[memory]), 3),
            {name: value for name, value in added if value},
            float(self.fits[memory]),
            float(self.closeness[memory]),
            bool(self.pool.is_distilled[memory]),
            memory,
        )

    def hit_of(self, memory_id: UUID) -> Hit | None:
        place = self.pool.places.get(memory_id.bytes)
        return None if place is None else self.hit(place)

    def best(self, count: int, *, fold: bool = True, only_relevant: bool = True) -> list[Hit]:
        """The first `count` memories, each standing also for those that say the same."""
        likeness = self.pool.column("likeness").tolist()
        hits: dict[int, Hit] = {}
        for memory in (self.order[self.is_relevant[self.order]] if only_relevant else self.order).tolist():
            gist = likeness[memory] if fold else memory
            if gist in hits:
                hits[gist].duplicates.append(self.pool.memory_id(memory))
            elif len(hits) < count:
                hits[gist] = self.hit(memory)
        return list(hits.values())
