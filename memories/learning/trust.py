"""The arithmetic of trust: from credits to a bounded number, overall and for the task at hand."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from hashlib import shake_128
from math import cos, exp, hypot, pi
from typing import NamedTuple

import numpy as np

NEUTRAL = 0.5
# All that one agent says of a memory adds up to less than this, so it alone keeps trust between 0.25 and 0.75.
MOST_PER_AGENT = 4.0
HALF_LIFE_SECONDS = 90 * 24 * 3600
# A tally is capped, so that a long good record cannot hide that a memory has gone bad.
MOST_PER_TASK = 8.0
# An agent's first few credits count nearly in full, and later ones less and less.
TELLING_CREDITS = 3.0
MOST_TALLIES_PER_AGENT = 24

SIGNATURE_BITS = 256
SAME_TASK = 0.9
# A tally counts about a third as much for each step of this size by which the queries' cosine falls.
TASK_WIDTH = 0.1
# What a tally from a quite different task, and from an unknown one, still counts.
OTHER_TASK = 0.03
UNKNOWN_TASK = 0.5

VERDICT_WEIGHTS = {"helpful": 1.0, "unhelpful": -0.5, "wrong": -1.5, "outdated": -1.0}
SIGNAL_WEIGHTS = {"buildSuccess": 0.5, "testsPassed": 1.0, "deploySuccess": 1.0, "userVerdict": 1.0}


class Tally(NamedTuple):
    """One agent's net credit to a memory for one task, as of a Unix time. An empty `task` is an unknown one."""

    agent: str
    task: str
    net: float
    at: float

    def faded(self, now: float) -> float:
        return self.net * 0.5 ** (max(now - self.at, 0) / HALF_LIFE_SECONDS)


def shares(delivered: Sequence[Hashable], used: Iterable[Hashable] | None) -> list[float]:
    """Each delivered memory's share in an outcome. Agents act on what comes first, unless they say what they used."""
    if used is None:
        return [1 / rank**3 for rank in range(1, len(delivered) + 1)]
    named = set(used)
    ranks = {memory: rank for rank, memory in enumerate((each for each in delivered if each in named), 1)}
    return [ranks[memory] ** -0.5 if memory in ranks else 0.0 for memory in delivered]


def tallied(tallies: Sequence[Tally], credit: Tally) -> list[Tally]:
    """The tallies with one more credit in them."""
    own = [tally for tally in tallies if tally.agent == credit.agent]
    same = max(own, key=lambda tally: _task_similarity(tally.task, credit.task), default=None)
    if same and _task_similarity(same.task, credit.task) >= SAME_TASK:
        own.remove(same)
        net = same.faded(credit.at) + credit.net
        credit = credit._replace(task=same.task, net=max(-MOST_PER_TASK, min(net, MOST_PER_TASK)))
    own.sort(key=lambda tally: -abs(tally.faded(credit.at)))
    return [*(tally for tally in tallies if tally.agent != credit.agent), *own[: MOST_TALLIES_PER_AGENT - 1], credit]


def trust(tallies: Iterable[Tally], now: float, task: str = "") -> float:
    """Between 0 and 1. With a `task`, tallies count by how like it their own task was."""
    by_agent: dict[str, float] = defaultdict(float)
    for tally in tallies:
        by_agent[tally.agent] += tally.faded(now) * _weight(task, tally.task)
    total = sum(MOST_PER_AGENT * net / hypot(net, TELLING_CREDITS) for net in by_agent.values())
    # Unlike a clamp, this keeps the order of any two totals, so that learning never stalls at the bound.
    return NEUTRAL + total / (abs(total) + MOST_PER_AGENT) / 2


def _weight(task: str, tallied_task: str) -> float:
    if not task:
        return 1.0
    return (
        max(exp((_task_similarity(task, tallied_task) - 1) / TASK_WIDTH), OTHER_TASK) if tallied_task else UNKNOWN_TASK
    )


def _task_similarity(first: str, second: str) -> float:
    """An estimate of the cosine of the two queries."""
    if not first or not second:
        return float(first == second)
    return cos(pi * (int(first, 16) ^ int(second, 16)).bit_count() / SIGNATURE_BITS)


def task_signature(query_vector: np.ndarray) -> str:
    """A SimHash of the query: it tells like tasks from unlike ones in 32 bytes, and holds no words."""
    return np.packbits(_planes(len(query_vector)) @ np.asarray(query_vector, np.float32) > 0).tobytes().hex()


@cache
def _planes(dimension: int) -> np.ndarray:
    # From a hash, because stored signatures must outlive any change to a library's random numbers.
    stream = np.frombuffer(shake_128(b"task signature").digest(SIGNATURE_BITS * dimension), np.uint8)
    return stream.reshape(SIGNATURE_BITS, dimension).astype(np.float32) - 127.5
