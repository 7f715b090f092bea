"""Fits the map of `memories.index.topics`, by pulling each topic's statements and questions together."""

from collections.abc import Sequence

import numpy as np

from benchmarks.labelled import Story
from consolidation.distil.reading import DIMENSIONS, Reader
from memories.index.embedders import Vectors

EPOCHS, STORIES_PER_STEP = 5, 4
STEP_SIZE, TEMPERATURE, DROPOUT = 5e-4, 0.08, 0.3


def fit_topics(stories: Sequence[Story], read: Reader) -> Vectors:
    rows = []
    for number, story in enumerate(stories):
        slots = {unit.slot for unit in story.units if unit.slot}
        rows += [(number, unit.slot or unit.text, True, unit.text) for unit in story.units if unit.label in "frt"]
        rows += [(number, slot, False, question) for slot, question, _ in story.questions]
        rows += [(number, slot, False, slot.replace("_", " ")) for slot in sorted(slots)]
    story_of, slot_of, is_statement, texts = map(np.array, zip(*rows, strict=True))
    slot_of = np.unique(np.char.replace(slot_of, "_", " "), return_inverse=True)[1]
    vectors = read.vectors(texts.tolist())
    mean = vectors.mean(axis=0)
    random, weights = np.random.default_rng(0), np.eye(DIMENSIONS, dtype=np.float32)
    momentum, scale = np.zeros_like(weights), 0.0
    batches = (
        np.array_split(random.permutation(len(stories)), len(stories) // STORIES_PER_STEP) for _ in range(EPOCHS)
    )
    for step, chosen in enumerate((batch for epoch in batches for batch in epoch), 1):
        at = np.flatnonzero(np.isin(story_of, chosen))
        given = (vectors[at] - mean) * (random.random((len(at), DIMENSIONS)) > DROPOUT) / (1 - DROPOUT)
        same_slot, has_statement = slot_of[at, None] == slot_of[at], is_statement[at, None] | is_statement[at]
        together = same_slot & (story_of[at, None] == story_of[at]) & has_statement & ~np.eye(len(at), dtype=bool)
        gradient = given.T @ _contrastive_gradient(given @ weights, together, ~same_slot & has_statement)
        # Adam, with one scale for the whole matrix.
        momentum, scale = 0.9 * momentum + 0.1 * gradient, 0.99 * scale + 0.01 * (gradient**2).mean()
        weights -= STEP_SIZE * momentum / (1 - 0.9**step) / np.sqrt(scale / (1 - 0.99**step))
    return np.vstack([weights, -mean @ weights])


def _contrastive_gradient(moved: Vectors, together: np.ndarray, apart: np.ndarray) -> Vectors:
    """Of the cross-entropy with which each row picks its partners from among them and its strangers."""
    lengths = np.linalg.norm(moved, axis=1, keepdims=True)
    units = moved / lengths
    odds = np.exp((units @ units.T - 1) / TEMPERATURE) * (together | apart)
    partners = together.sum(axis=1, keepdims=True)
    error = (odds / odds.sum(axis=1, keepdims=True) - together / partners.clip(min=1)) * (partners > 0)
    pull = (error + error.T) @ units / len(moved)
    return (pull - units * (pull * units).sum(axis=1, keepdims=True)) / lengths
