"""Finds the stored memories that share the most telling words with some texts."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from memories.index.sql import array, fetch
from memories.index.terms import hashes, terms
from memories.models import Memory
from memories.models.index import NO_ONE
from tenants.actor import Actor

# Of a commoner term only the latest holders are read, so the work does not grow with the workspace.
HOLDERS_PER_TERM = 300


def sharing_words(
    actor: Actor, among: QuerySet[Memory], texts: Sequence[str], *, subject_id: UUID | None, each: int
) -> list[Memory]:
    """Up to `each` memories for each text, all about this person (or about no one)."""
    wanted = [set(hashes(terms(text)).tolist()) for text in texts]
    postings = fetch(
        f"""
        SELECT wanted, passage.memory_id FROM unnest(%(terms)s::int[]) wanted,
            LATERAL (
                SELECT passage_id FROM memories_term
                WHERE workspace_id = %(workspace)s AND hash = wanted AND subject_id = %(subject)s
                ORDER BY passage_id + 0 DESC LIMIT {HOLDERS_PER_TERM}
            ) term,
            LATERAL (SELECT memory_id FROM memories_passage WHERE id = term.passage_id OFFSET 0) passage
        """,
        {"terms": array(set().union(*wanted)), "workspace": actor.workspace_id, "subject": subject_id or NO_ONE},
    )
    eligible = list(among.filter(id__any={memory_id for _, memory_id in postings}).values_list("id", flat=True))
    places = {memory_id: place for place, memory_id in enumerate(eligible)}
    holders: dict[int, list[int]] = defaultdict(list)
    for term, memory_id in postings:
        if memory_id in places:
            holders[term].append(places[memory_id])
    chosen: set[UUID] = set()
    for own_terms in wanted:
        closeness = np.zeros(len(eligible))
        for term in own_terms & holders.keys():
            closeness[holders[term]] += 1 / len(holders[term])
        chosen.update(eligible[place] for place in np.argsort(-closeness)[:each] if closeness[place])
    return list(Memory.objects.filter(id__any=chosen).order_by("recorded_at"))
