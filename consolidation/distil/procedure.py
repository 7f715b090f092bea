"""Merges the steps of several successful episodes of one task into one ordered list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import mean

import numpy as np

from consolidation.distil.episode import Episode
from consolidation.distil.language import content_stems, is_identifier, overlap, words

FEWEST_STEPS = 2
SAME_STEP = 0.5
SAME_TASK = 0.58

# Unit vectors, one row per text.
Embed = Callable[[list[str]], np.ndarray]


@dataclass
class _Step:
    wordings: list[str]
    positions: list[float] = field(default_factory=list)


class Likeness:
    """Compares wordings by meaning, and by shared words, which embeddings undervalue in commands."""

    def __init__(self, embed: Embed, episodes: Sequence[Episode], *, unrelated: float = 0.0) -> None:
        """`unrelated` is the cosine that the model gives texts with nothing in common."""
        self._unrelated = unrelated
        texts = list(dict.fromkeys(text for episode in episodes for text in (episode.task, *episode.steps)))
        self._vectors = dict(zip(texts, embed(texts), strict=True))

    def of_texts(self, first: str, second: str) -> float:
        meaning = (float(self._vectors[first] @ self._vectors[second]) - self._unrelated) / (1 - self._unrelated)
        return max(meaning, overlap(content_stems(first), content_stems(second)))

    def of_episodes(self, first: Episode, second: Episode) -> float:
        """From `SAME_TASK` up, two episodes did the same job in the same way."""
        task = self.of_texts(first.task, second.task)
        if not first.steps or not second.steps:
            return task - 0.2
        fewer, more = sorted((first.steps, second.steps), key=len)
        steps = mean(max(self.of_texts(step, other) for other in more) for step in fewer)
        return (task + steps) / 2


def merge_steps(episodes: Sequence[Episode], likeness: Likeness) -> list[str]:
    """The steps that at least half of the episodes took, in their usual order, each in its first exact wording."""
    merged: list[_Step] = []
    for episode in episodes:
        pairs = [
            (max(likeness.of_texts(text, wording) for wording in step.wordings), index, known)
            for index, text in enumerate(episode.steps)
            for known, step in enumerate(merged)
        ]
        matches: dict[int, int] = {}
        for score, index, known in sorted(pairs, reverse=True):
            if score >= SAME_STEP and index not in matches and known not in matches.values():
                matches[index] = known
        for index, text in enumerate(episode.steps):
            if index not in matches:
                merged.append(_Step([]))
            step = merged[matches.get(index, -1)]
            step.wordings.append(text)
            step.positions.append((index + 0.5) / len(episode.steps))
    usual = [step for step in merged if len(step.wordings) * 2 >= len(episodes)]
    if len(usual) < FEWEST_STEPS:
        return list(episodes[0].steps)
    return [_most_exact(step.wordings) for step in sorted(usual, key=lambda step: mean(step.positions))]


def _most_exact(wordings: list[str]) -> str:
    return max(wordings, key=lambda wording: "`" in wording or any(map(is_identifier, words(wording))))


def procedure_text(task: str, steps: Sequence[str]) -> str:
    return "\n".join([f"Procedure for: {task}", *(f"{number}. {step}" for number, step in enumerate(steps, 1))])


def parse_procedure(text: str) -> Episode:
    heading, *steps = text.split("\n")
    return Episode(heading.partition(": ")[2], tuple(step.partition(". ")[2] for step in steps))
