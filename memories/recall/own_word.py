"""Lifts what the team itself wrote over mined passages on the same subject.

A manual has hundreds of passages on any subject, and some always match a question better than the one note that says
what the team decided.
"""

import numpy as np

from memories.models import FACT_KINDS
from memories.recall.matching import QueryMatch
from memories.recall.pool import Numbers

MOST_LIFTED = 2
# A note is on the subject if it is this close to the query, however much closer the passages are.
LEAST_CLOSENESS = 0.5
MARGIN = 0.5


def own_word_lift(match: QueryMatch, scores: Numbers, closeness: Numbers) -> Numbers:
    pool, lift = match.pool, np.zeros(match.pool.size)
    if not pool.is_mined.any():
        return lift
    is_own = (
        ~pool.is_mined & np.isin(pool.column("kind"), FACT_KINDS) & (~pool.column("is_derived") | pool.is_distilled)
    )
    notes = np.flatnonzero(is_own & (closeness >= LEAST_CLOSENESS))
    if len(lifted := notes[np.argsort(-scores[notes])[:MOST_LIFTED]]):
        # All by as much, so that they keep their order.
        lift[lifted] = max(scores[pool.is_mined].max() + MARGIN - scores[lifted].min(), 0)
    return lift
