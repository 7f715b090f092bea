"""Merges the steps of several successful episodes of one task into one ordered list."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import mean

import numpy as np

from consolidation.distil.episode import MOST_STEPS, Episode
from consolidation.distil.language import content_stems, is_identifier, overlap, words
from consolidation.distil.tool_calls import EDITED

FEWEST_STEPS = 2
SAME_STEP = 0.5
SAME_TASK = 0.58

# What changes from run to run, and the placeholder that stands for it. Ports, limits and the like stay.
_PLACEHOLDERS = [
    (re.compile(pattern), placeholder)
    for pattern, placeholder in (
        (r"\b\d{4}-\d\d-\d\d\b", "<date>"),
        (r"(?<![\d.])(?:\bv\d+(?:\.\d+)+|\d+\.\d+\.\d+)(?!\.?\d)", "<version>"),
        (r"(?i)(?:(?<=release )|(?<=version )|(?<=release/)|(?<=release-))\d+(?:\.\d+)+", "<version>"),
        (r"\b(?!(?:SHA|UTF|ISO|AES|RSA|RFC|PEP)-)[A-Z]{2,10}-\d{2,}\b", "<ticket>"),
        (r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b", "<commit>"),
        (r"(?<=#)\d+\b", "<number>"),
        (
            r"(?i)\b((?:pr|mr|pull|request|issue|ticket|order|invoice|build|run|job)"
            r"(?: (?:merge|view|checkout|close))?[ /])\d+\b(?! \w+s\b)",
            r"\1<number>",
        ),
    )
]

# Unit vectors, one row per text.
Embed = Callable[[list[str]], np.ndarray]


@dataclass
class _MergedStep:
    wordings: list[str]
    positions: list[float] = field(default_factory=list)


class Similarity:
    """Compares wordings by meaning, and by shared words, which embeddings undervalue in commands."""

    def __init__(self, embed: Embed, episodes: Sequence[Episode], *, unrelated: float = 0.0) -> None:
        """`unrelated` is the cosine that the model gives texts with nothing in common."""
        self._unrelated = unrelated
        texts = list(dict.fromkeys(text for episode in episodes for text in (episode.task, *episode.steps)))
        self._vectors = dict(zip(texts, embed(texts), strict=True))

    def of_texts(self, first: str, second: str) -> float:
        meaning = (float(self._vectors[first] @ self._vectors[second]) - self._unrelated) / (1 - self._unrelated)
        shared = overlap(content_stems(first), content_stems(second))
        # To an embedder, all edits look alike, whichever files they touch.
        are_edits = first.startswith(EDITED) and second.startswith(EDITED)
        return max(min(meaning, SAME_STEP) if are_edits else meaning, shared)

    def of_episodes(self, first: Episode, second: Episode) -> float:
        """How alike two episodes are. At `SAME_TASK` or above, they did the same job in the same way."""
        task = self.of_texts(first.task, second.task)
        if not first.steps or not second.steps:
            return task - 0.2
        fewer, more = sorted((first.steps, second.steps), key=len)
        steps = mean(max(self.of_texts(step, other) for other in more) for step in fewer)
        return (task + steps) / 2


def merge_steps(episodes: Sequence[Episode], similarity: Similarity) -> list[str]:
    """The steps that at least half of the episodes took, in their usual order, each in its first exact wording."""
    merged: list[_MergedStep] = []
    for episode in episodes:
        pairs = [
            (max(similarity.of_texts(text, wording) for wording in step.wordings), index, known)
            for index, text in enumerate(episode.steps)
            for known, step in enumerate(merged)
        ]
        matches: dict[int, int] = {}
        for score, index, known in sorted(pairs, reverse=True):
            if score >= SAME_STEP and index not in matches and known not in matches.values():
                matches[index] = known
        for index, text in enumerate(episode.steps):
            if index not in matches:
                merged.append(_MergedStep([]))
            step = merged[matches.get(index, -1)]
            step.wordings.append(text)
            step.positions.append((index + 0.5) / len(episode.steps))
    usual = [step for step in merged if len(step.wordings) * 2 >= len(episodes)]
    if len(usual) < FEWEST_STEPS:
        return list(episodes[0].steps)
    return [_most_exact(step.wordings) for step in sorted(usual, key=lambda step: mean(step.positions))]


def _most_exact(wordings: list[str]) -> str:
    return max(wordings, key=lambda wording: "`" in wording or any(map(is_identifier, words(wording))))


def can_be_followed(episode: Episode) -> bool:
    """Whether the steps are complete.

    An episode at `MOST_STEPS` may have dropped some, and a truncated step is of no use.
    """
    return FEWEST_STEPS <= len(episode.steps) < MOST_STEPS and not any(step.endswith("…") for step in episode.steps)


def procedure_text(task: str, steps: Sequence[str]) -> str:
    text = "\n".join([f"Procedure for: {task}", *(f"{number}. {step}" for number, step in enumerate(steps, 1))])
    for pattern, placeholder in _PLACEHOLDERS:
        text = pattern.sub(placeholder, text)
    return text


def parse_procedure(text: str) -> Episode:
    heading, *steps = text.split("\n")
    return Episode(heading.partition(": ")[2], tuple(step.partition(". ")[2] for step in steps))
