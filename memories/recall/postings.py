"""Scores a large scope's passages by their words, from the postings of the query's terms."""

import math
from typing import NamedTuple

import numpy as np

from memories.index.analysis import speaker_term
from memories.index.sql import array
from memories.index.terms import hashes
from memories.queries import recall as queries
from memories.recall.pool import Numbers
from memories.recall.query import Query
from memories.recall.scope import SearchScope
from memories.recall.weights import WEIGHTS

# What a passage's score gains from BM25, in all the signals that use it.
_BM25_WEIGHT = WEIGHTS["window_words"] + WEIGHTS["run_words"]


class WordScores(NamedTuple):
    # In rising order.
    passage_ids: Numbers
    # About what words and speaker will add to each one's score.
    scores: Numbers
    # By term, how many postings were read.
    holders: dict[int, int]


def score_words(scope: SearchScope, query: Query, *, scope_size: int, most: int) -> WordScores:
    """It reads up to `most` postings of each term."""
    terms, speakers = query.hashes.tolist(), hashes(map(speaker_term, query.speakers)).tolist()
    packed = scope.fetch(queries.POSTINGS, terms=array(terms + speakers), most=most)
    postings = [np.frombuffer(each or b"", ">i8").astype(np.int64) for (each,) in packed]
    counts = np.array([len(own) for own in postings], int)
    is_word = np.arange(len(postings)) < len(terms)
    rarity = np.array([math.log1p(scope_size / max(count, 1)) for count in counts]) * is_word
    # A term whose postings were cut short is too common to tell much, unless the query has no other.
    is_used = (counts < most) | (is_word & ~(is_word & (counts > 0) & (counts < most)).any())
    holders = dict(zip(terms, counts.tolist(), strict=False))
    if not (counts := counts * is_used).any():
        return WordScores(np.empty(0, np.int64), np.empty(0), holders)
    every = np.concatenate([own for own, count in zip(postings, counts, strict=True) if count])
    passage_ids, place = np.unique(every >> 8, return_inverse=True)
    rarities = np.repeat(rarity, counts)
    bm25, coverage = (
        np.bincount(place, rarities * (every & 0xFF)),
        np.bincount(place, rarities) / max(rarity.sum(), 1e-9),
    )
    scores = _BM25_WEIGHT * coverage.max() * bm25 / max(bm25.max(), 1e-9) + WEIGHTS["words"] * coverage
    scores[place[np.repeat(~is_word, counts)]] += WEIGHTS["speaker"]
    return WordScores(passage_ids, scores, holders)
