"""Lifts a correction over the earlier memory that it overrides, when the writer did not say `supersedes`.

The earlier memory usually matches a question better, since a correction speaks of the change and not of the rule.
"""

import numpy as np

from memories.models import Kind
from memories.recall.matching import QueryMatch
from memories.recall.pool import Numbers

LEADERS = 2
CONTENDERS = 10
# Two memories are about the same thing from this cosine, on a scale where 0 is unrelated.
SAME_SUBJECT = 0.45
MARGIN = 0.5
GREATEST_LIFT = 10.0


def correction_lift(match: QueryMatch, scores: Numbers) -> Numbers:
    pool, lift = match.pool, np.zeros(match.pool.size)
    order = np.argsort(-scores)[:CONTENDERS].tolist()
    kinds, days = pool.column("kind"), pool.days
    corrections = [memory for memory in order if kinds[memory] == Kind.CORRECTION]
    for leader in order[:LEADERS]:
        later = [memory for memory in corrections if (days[memory], memory) > (days[leader], leader)]
        likeness = {memory: match.similarity(leader, memory) for memory in later}
        if later and likeness[closest := max(later, key=likeness.__getitem__)] >= SAME_SUBJECT:
            lift[closest] = max(lift[closest], scores[leader] + MARGIN - scores[closest])
    return lift.clip(max=GREATEST_LIFT)
