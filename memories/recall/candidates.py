"""Gathers the pool: all of a small scope, or the index's candidates from a large one with the turns around them."""

import json
from functools import reduce
from typing import Any

import numpy as np

from memories.index.sql import array
from memories.queries import recall as queries
from memories.recall.pool import Census, Numbers, Pool
from memories.recall.postings import WordScores, score_words
from memories.recall.proposals import propose
from memories.recall.query import Query
from memories.recall.sample import roughly, sample_of
from memories.recall.scope import SMALL_SCOPE, SearchScope, is_small
from memories.recall.signals import HOP_LEADERS, HOP_MOST_HOLDERS
from memories.recall.whole import whole_pool

# A larger scope has more near misses, and gets more: twice as many at 100,000 passages, three times at a million.
FEWEST_CANDIDATES = 90
# The index proposes so many times more than are wanted, since some will be hidden, outdated or filtered out.
PROPOSED_FOR_EACH = 5
# So many of the first candidates bring the turns around them.
WITH_NEIGHBOURS = 40
# Every passage that holds a term this rare is a candidate, so its frequency counts visible memories alone.
RARE = 16
# The most postings read at first for one term of the query, and for one demand of its filter.
MOST_OF_A_TERM, MOST_OF_A_LABEL = 4_000, 20_000
_ALL = 2**31 - 1


class Gathering:
    """Works in two steps, each in the tenant context. Making it needs no vector, so the query can be embedded meanwhile."""

    def __init__(self, scope: SearchScope, query: Query, *, is_small_scope: bool, wanted: int) -> None:
        self._scope, self._query, self._wanted = scope, query, wanted
        # The passages to which the filter narrows a large scope, if the index can tell.
        self._among = None if is_small_scope else _labelled(scope, MOST_OF_A_LABEL)
        self._is_whole = is_small_scope or (self._among is not None and is_small(len(self._among)))
        if self._is_whole:
            self._whole = whole_pool(scope, self._among)
        else:
            self._size, self._sample = sample_of(scope)
            self._words = score_words(scope, query, scope_size=self._size, most=MOST_OF_A_TERM)

    def pool(self) -> Pool | None:
        if self._is_whole:
            return self._whole
        scope = self._scope
        rows, are_enough = self._candidates(self._words, self._among)
        if not are_enough and self._among is None and (labelled := _labelled(scope, _ALL)) is not None:
            rows, are_enough = self._candidates(self._words, labelled)
        if not are_enough:
            # Most of what the index proposes does not pass the rule, so the rule goes first.
            recallable = all_recallable(scope)
            if is_small(len(recallable)):
                return whole_pool(scope, recallable)
            rows, _ = self._candidates(score_words(scope, self._query, scope_size=self._size, most=_ALL), recallable)
        return Pool(rows, self._census()) if rows else None

    def _candidates(self, words: WordScores, among: Numbers | None) -> tuple[list[tuple[Any, ...]], bool]:
        """Their rows, and whether those are enough, or else all that the index has to propose."""
        query = self._query
        count = max(2 * self._wanted, round(FEWEST_CANDIDATES * (self._size / SMALL_SCOPE) ** (1 / 6)))
        proposed = propose(self._scope, query, words, self._sample, among, PROPOSED_FOR_EACH * count)
        rare = [term for term, holders in words.holders.items() if 0 < holders <= RARE]
        found = self._scope.fetch(
            queries.CANDIDATES,
            proposed=array(proposed),
            most=count,
            with_neighbours=WITH_NEIGHBOURS,
            leaders=2 * HOP_LEADERS,
            most_holders=HOP_MOST_HOLDERS + 1,
            terms=array(rare + query.key_hashes.tolist()),
            most_of_term=SMALL_SCOPE,
            memories=array(query.path_ids),
        )
        may_be_more = len(proposed) == PROPOSED_FOR_EACH * count or MOST_OF_A_TERM in words.holders.values()
        return [row[:-1] for row in found], not may_be_more or 2 * sum(row[-1] for row in found) >= count

    def _census(self) -> Census:
        frequencies = {term: holders for term, holders in self._words.holders.items() if holders > RARE}
        for term, holders in frequencies.items():
            if holders == MOST_OF_A_TERM and self._sample:
                frequencies[term] = max(holders, round(self._size * self._sample.share_holding(term)))
        return Census(self._size, self._sample, {term: roughly(holders) for term, holders in frequencies.items()})


def all_recallable(scope: SearchScope) -> Numbers:
    ((packed,),) = scope.fetch(queries.ALL_RECALLABLE)
    return np.unique(_ids(packed))


def _labelled(scope: SearchScope, most: int) -> Numbers | None:
    """The passages that meet those of the filter's demands which fewer than `most` meet; None if there is no such demand."""
    if not scope.demands:
        return None
    meeting = (
        _ids(packed) for (packed,) in scope.fetch(queries.LABELLED, demands=json.dumps(scope.demands), most=most)
    )
    whole = [np.unique(ids) for ids in meeting if len(ids) < most]
    return reduce(np.intersect1d, whole) if whole else None


def _ids(packed: bytes | None) -> Numbers:
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)
