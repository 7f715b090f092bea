"""Moves the default model's vectors so that a question lies near its answers, and the answers near each other.

"Which card do we charge?" shares little with "put it all on the Amex", and that little with "direct debit from here".
`python -m benchmarks.fit_distiller` fits the map, and writes topics.npy.
"""

from functools import cache
from pathlib import Path

import numpy as np

from memories.index.embedders import Vectors

TOPICS_FILE = Path(__file__).with_name("topics.npy")


@cache
def topic_map() -> Vectors:
    """A matrix whose last row is its bias."""
    return np.load(TOPICS_FILE).astype(np.float32)


def by_topic(vectors: Vectors, weights: Vectors) -> Vectors:
    moved = vectors @ weights[:-1] + weights[-1]
    return moved / np.linalg.norm(moved, axis=-1, keepdims=True)
