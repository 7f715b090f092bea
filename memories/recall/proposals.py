"""Guesses which of a large scope's passages will rank first, from what the index knows without reading them.

The guess is the ranking's own weighted sum, over the signals that a sketch, a day, the traits and the postings tell.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memories.index.sketches import REMOVED, Sketches, sketches_of
from memories.index.traits import Trait
from memories.recall.matching import PRIOR_SPREAD
from memories.recall.pool import Numbers, Pool
from memories.recall.postings import WordScores
from memories.recall.query import Query
from memories.recall.scope import SearchScope
from memories.recall.signals import freshness, nearness_in_time
from memories.recall.weights import WEIGHTS
from memories.visibility import About

# What a passage's score gains from its meaning, in all the signals that use it.
_MEANING_WEIGHT = WEIGHTS["meaning"] + WEIGHTS["run_meaning"] + WEIGHTS["window_meaning"] / 2
# Counting signs is noisy, so its differences are believed only this far.
_TRUST_IN_ROUGH = 0.8
# A guess can be wrong, so these shares of the proposals go by one measure alone. The last is for the team's own
# memories, which a mined manual would otherwise crowd out.
BY_COSINE, BY_WORDS, BY_GUESS_AMONG_OWN = 0.5, 0.15, 0.25
# Beyond so many days from a period, being said near it counts for nothing.
_DAYS_AROUND = 60


class _Shortlist(NamedTuple):
    passage_ids: Numbers
    guesses: Numbers
    cosines: Numbers
    is_mined: Numbers


def propose(
    scope: SearchScope, query: Query, words: WordScores, sample: Pool | None, among: Numbers | None, most: int
) -> list[int]:
    """Up to `most` passages, the likeliest first; only of `among`, if those are given. Some may be hidden or gone."""
    if among is not None:
        is_among = np.isin(words.passage_ids, among, assume_unique=True)
        words = words._replace(passage_ids=words.passage_ids[is_among], scores=words.scores[is_among])
    # Among equals, the newest.
    by_words = words.passage_ids[::-1][_best(words.scores[::-1], most)]
    parts = list(_shortlists(scope, query, words, sample, among, most))
    if not parts:
        return list(by_words.tolist())
    ids, guesses, cosines, is_mined = (np.concatenate(column) for column in zip(*parts, strict=True))
    by_guess = np.lexsort((-ids, -guesses))
    lists = [(ids[by_guess], 1.0), (ids[np.argsort(-cosines)], BY_COSINE), (by_words, BY_WORDS)]
    if is_mined.any():
        lists.append((ids[by_guess[~is_mined[by_guess]]], BY_GUESS_AMONG_OWN))
    turns = np.concatenate([np.arange(len(listed)) / share for listed, share in lists])
    in_turn = np.concatenate([listed for listed, _ in lists])[np.argsort(turns, kind="stable")]
    return list(dict.fromkeys(in_turn.tolist()))[:most]


def _shortlists(
    scope: SearchScope, query: Query, words: WordScores, sample: Pool | None, among: Numbers | None, most: int
) -> Iterator[_Shortlist]:
    people = [None] if scope.about is About.EVERYONE else scope.subject_ids
    for model, query_vector in query.vectors.items():
        vector = query_vector.values
        # As the ranking does, take off what all the scope's passages share, and count in standard deviations.
        centred, spread = vector, PRIOR_SPREAD
        if sample and len(typical := sample.vectors(model)[1]) > 1:
            centred = vector - sample.centre(model)
            centred /= max(float(np.linalg.norm(centred)), 1e-6)
            spread = max(float((typical @ centred).std()), PRIOR_SPREAD / 10)
        worth = _MEANING_WEIGHT * query_vector.fluency / spread
        of_model = {"model": model, "revision": scope.revisions.get(model, 0), "dimensions": len(vector)}
        for home, person in ((home, person) for home in scope.workspace_ids for person in people):
            with sketches_of(home, person, **of_model) as every:
                sketches = every if among is None else every.part(every.places_of(among)[0])
                if not len(sketches.ids):
                    continue
                rough, others = sketches.rough_cosines(centred), _other_signals(sketches, query, words)
                places = _shortlisted(sketches, rough, _TRUST_IN_ROUGH * worth * rough + others, most)
                few = sketches.part(places)
            closeness, cosines = few.cosines(np.stack([centred, vector]))
            recency = WEIGHTS["recency"] * freshness(np.abs(few.days), query) / (1 if query.wants_latest else 3)
            yield _Shortlist(few.ids, worth * closeness + others[places] + recency, cosines, few.days < 0)


def _shortlisted(sketches: Sketches, rough: Numbers, guesses: Numbers, most: int) -> Numbers:
    lists = [_highest(guesses, most), _highest(rough, most // 2)]
    if sketches.days.min() < 0:
        own = np.flatnonzero(sketches.days > 0)
        lists.append(own[_highest(guesses[own], most // 2)])
    places = np.unique(np.concatenate(lists))
    return places[sketches.days[places] != REMOVED]


def _other_signals(sketches: Sketches, query: Query, words: WordScores) -> Numbers:
    """What all but its meaning will add to each passage's score."""
    scores = np.zeros(len(sketches.ids), np.float32)
    if query.wants_time or query.wants_name:
        wanted = Trait.TELLS_TIME if query.wants_time else Trait.HAS_NAME
        scores += (sketches.traits & int(wanted)) * np.float32(WEIGHTS["answer_type"] / wanted)
    if query.periods:
        first = min(period.start for period in query.periods).toordinal() - _DAYS_AROUND
        last = max(period.end for period in query.periods).toordinal() + _DAYS_AROUND
        by_day = nearness_in_time(np.arange(first, last + 1), query).astype(np.float32)
        # One that tells a time may also name those days, which the index does not know.
        may_name = (sketches.traits & int(Trait.TELLS_TIME)) * np.float32(WEIGHTS["about_then"] / 2 / Trait.TELLS_TIME)
        scores += by_day.take(np.abs(sketches.days) - first, mode="clip") * (WEIGHTS["said_then"] + may_name)
    places, is_here = sketches.places_of(words.passage_ids)
    scores[places] += words.scores[is_here]
    return scores


def _highest(values: Numbers, count: int) -> Numbers:
    """The places of the highest values, in no order. Among very many, a bar found from a few saves a full partition."""
    if len(values) <= count:
        return np.arange(len(values))
    if (step := len(values) // (16 * count)) > 1:
        few = values[::step]
        rank = min(2 * count // step + 16, len(few))
        above = np.flatnonzero(values >= np.partition(few, -rank)[-rank])
        if len(above) >= count:
            return above[np.argpartition(values[above], -count)[-count:]]
    return np.argpartition(values, -count)[-count:]


def _best(values: Numbers, count: int) -> Numbers:
    """The places of the highest values, best first."""
    places = np.sort(_highest(values, count))
    return places[np.argsort(-values[places], kind="stable")]
