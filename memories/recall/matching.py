"""How a query matches a pool by words and by meaning: the measurements that signals are made from."""

from functools import cached_property

import numpy as np

from memories.index.embedders import Vectors
from memories.index.terms import hashes, words
from memories.index.topics import by_topic, topic_map
from memories.index.traits import Trait
from memories.recall.pool import PRIOR_PASSAGES, Numbers, Pool, from_halfvecs
from memories.recall.query import Query

SATURATION = 1.2
LENGTH_SHARE = 0.6
# The usual standard deviation of cosines, with which a small scope's own is blended.
PRIOR_SPREAD = 0.1


def inverse_frequency(holders: Numbers, among: float) -> Numbers:
    return np.log1p((np.maximum(among - holders, 0) + 0.5) / (holders + 0.5))


def bm25(counts: Numbers, relative_lengths: Numbers, weights: Numbers) -> Numbers:
    """Scaled so that the best is 1."""
    damping = SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * relative_lengths)
    scores = (counts / (counts + damping[:, None])) @ weights
    return scores / max(scores.max(), 1e-9)


def _centred_cosines(vectors: Vectors, cosines: Numbers, query: Vectors, centre: Vectors) -> Numbers:
    """Of unit vectors to the query, with `centre` taken off both sides, from their plain `cosines`."""
    centrality = vectors @ centre
    lengths = np.sqrt(np.maximum(1 - 2 * centrality + centre @ centre, 1e-6))
    return (cosines - centrality - centre @ (query - centre)) / (lengths * max(np.linalg.norm(query - centre), 1e-6))


class QueryMatch:
    def __init__(self, query: Query, pool: Pool) -> None:
        self.query, self.pool = query, pool
        self.passage_counts, self.passage_phrases = self._count_terms()
        self.counts = pool.sum_of_passages(self.passage_counts)
        self.passage_meaning, self.passage_cosine = self._compare_vectors()
        self.meaning = pool.best_of_passages(self.passage_meaning)

    def _count_terms(self) -> tuple[Numbers, Numbers]:
        """How often each passage holds each query term, and how many of the query's word pairs it holds."""
        terms, owners = self.pool.passage_terms
        wanted, passages = self.query.hashes, len(self.pool.rows)
        places = np.flatnonzero(np.isin(terms, wanted, kind="sort"))
        order = np.argsort(wanted)
        which, holder = order[np.searchsorted(wanted[order], terms[places])], owners[places]
        counts = np.bincount(holder * len(wanted) + which, minlength=passages * len(wanted))
        in_a_row = (np.diff(places) == 1) & (np.diff(which) == 1) & (np.diff(holder) == 0)
        pairs = np.unique((holder * len(wanted) + which)[1:][in_a_row]) // max(len(wanted), 1)
        return counts.reshape(passages, len(wanted)).astype(float), np.bincount(pairs, minlength=passages)

    def _compare_vectors(self) -> tuple[Numbers, Numbers]:
        """Each passage's standard score among the scope's, and its plain cosine with 0 meaning unrelated.

        The scope's mean vector is taken off both sides first: what all its memories share tells none of them apart.
        """
        scores, cosines = np.zeros(len(self.pool.rows)), np.zeros(len(self.pool.rows))
        for model, query in self.query.vectors.items():
            passages, vectors = self.pool.vectors(model)
            if not len(passages):
                continue
            typical = self.pool.typical if len(self.pool.typical.vectors(model)[0]) else self.pool
            centre, cosine = typical.centre(model), vectors @ query.values
            centred = usual = _centred_cosines(vectors, cosine, query.values, centre)
            if typical is not self.pool:
                others = typical.vectors(model)[1]
                usual = _centred_cosines(others, others @ query.values, query.values, centre)
            count = len(usual) + PRIOR_PASSAGES
            mean = usual.sum() / count
            variance = (((usual - mean) ** 2).sum() + PRIOR_SPREAD**2 * PRIOR_PASSAGES) / count
            scores[passages] = query.fluency * (centred - mean) / np.sqrt(variance)
            cosines[passages] = query.fluency * (cosine - query.unrelated) / (1 - query.unrelated)
        return scores, cosines

    @cached_property
    def topic(self) -> Numbers:
        """Of each distilled statement, its cosine to the query by topic; its plain one under another model."""
        pool = self.pool
        cosines = self.passage_cosine[pool.first_passage]
        for model, query in self.query.vectors.items():
            if query.has_topics and len(pool.topics(model)[0]):
                own, vectors = pool.topics(model)
                cosines[own] = query.fluency * vectors @ by_topic(query.values, topic_map())
        return cosines * pool.is_distilled

    @cached_property
    def weights(self) -> Numbers:
        """How much each query term tells: BM25's inverse document frequency."""
        holders, census = (self.passage_counts > 0).sum(axis=0), self.pool.census
        if census is None:
            return inverse_frequency(holders, len(self.pool.rows))
        counted = [census.frequencies.get(term, 0) for term in self.query.hashes.tolist()]
        return inverse_frequency(np.maximum(holders, counted), census.size)

    @cached_property
    def passage_lengths(self) -> Numbers:
        """As a multiple of the scope's usual length."""
        return self.pool.passage_lengths / self.pool.typical.passage_lengths.mean()

    @cached_property
    def lengths(self) -> Numbers:
        return self.pool.sum_of_passages(self.passage_lengths)

    @cached_property
    def passage_words(self) -> Numbers:
        return bm25(self.passage_counts, self.passage_lengths, self.weights)

    @cached_property
    def words(self) -> Numbers:
        return self.pool.best_of_passages(self.passage_words)

    @cached_property
    def coverage(self) -> Numbers:
        """The share of the query, by weight, that each memory's best passage holds."""
        return self.pool.best_of_passages((self.passage_counts > 0) @ self.weights) / max(self.weights.sum(), 1e-9)

    @cached_property
    def best_passage(self) -> Numbers:
        fit = self.passage_meaning + 4 * self.passage_words
        return np.lexsort((-fit, self.pool.passage_owner))[self.pool.first_passage]

    @cached_property
    def closeness(self) -> Numbers:
        """A first guess from words and meaning alone, 1 for the best, for signals that follow the leaders."""
        guess = 0.7 * self.meaning + 2 * self.words
        return np.exp(guess - guess.max())

    def similarity(self, one: int, other: int) -> float:
        """The cosine of two memories' best passages, with 0 meaning unrelated; 0 too if they cannot be compared."""
        first, second = (self.pool.row(self.best_passage[memory]) for memory in (one, other))
        query = self.query.vectors.get(first.model)
        if not (query and first.vector and second.vector and first.model == second.model):
            return 0.0
        vectors = from_halfvecs([first.vector, second.vector])
        return query.fluency * float(vectors[0] @ vectors[1] - query.unrelated) / (1 - query.unrelated)

    def has(self, trait: Trait) -> Numbers:
        return self.pool.passage_traits[self.best_passage] & int(trait) > 0

    def holds(self, stems: list[str]) -> Numbers:
        terms, owners = self.pool.passage_terms
        holders = self.pool.passage_owner[owners[np.isin(terms, hashes(stems), kind="sort")]]
        return np.bincount(holders, minlength=self.pool.size) > 0

    def spoken_by(self, stems: set[str]) -> Numbers:
        names, places = self.pool.speakers
        return np.array([not stems.isdisjoint(words(name)) for name in names], bool)[places]
