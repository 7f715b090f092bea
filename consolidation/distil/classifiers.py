"""The distiller's small classifiers. `python -m benchmarks.fit_distiller` fits them, and writes weights.npz."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from consolidation.distil.reading import Features, Reading
from memories.index.embedders import Vectors
from memories.index.topics import by_topic, topic_map

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")


class SentenceTypes(NamedTuple):
    """The probability that a person's sentence is of each type."""

    fact: float
    # A preference or a standing instruction.
    rule: float
    temporary: float
    # Something that happened, and changes nothing.
    event: float
    # A greeting, a question, or a request for now.
    chatter: float
    # Supposed, joked about, quoted or rejected.
    unreal: float

    @property
    def lasting(self) -> float:
        return self.fact + self.rule

    @property
    def worth_keeping(self) -> float:
        return self.lasting + self.temporary


class Classifiers:
    """The fitted classifiers, by name. Each is a matrix of weights whose last row is the bias."""

    def __init__(self, weights: Mapping[str, Vectors]) -> None:
        self.weights = weights

    def sort(self, reading: Reading) -> SentenceTypes:
        return SentenceTypes(*self.probabilities("sort", reading.features).tolist())

    def probability(self, name: str, features: Features) -> float:
        """The probability of yes, for a binary classifier."""
        return float(self.probabilities(name, features)[1])

    def probabilities(self, name: str, features: Features) -> Vectors:
        weights = self.weights[name]
        return _softmax(features.values @ weights[features.places] + weights[-1])

    def topic(self, reading: Reading) -> Vectors:
        return by_topic(reading.vector, self.weights["topic"])

    def relations(self, rows: Vectors) -> Vectors:
        return _softmax(self._dense("relation.output", self._dense("relation.hidden", rows).clip(min=0)))

    def _dense(self, name: str, rows: Vectors) -> Vectors:
        return rows @ self.weights[name][:-1] + self.weights[name][-1]


def _softmax(scores: Vectors) -> Vectors:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@cache
def fitted() -> Classifiers:
    with np.load(WEIGHTS_FILE) as stored:
        return Classifiers({name: stored[name].astype(np.float32) for name in stored.files} | {"topic": topic_map()})
