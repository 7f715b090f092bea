"""Finds the stored memories that are nearest to some others, by their words and by their meaning."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from memories.index.sql import array, fetch
from memories.index.terms import hashes, terms
from memories.models import Memory
from memories.models.index import NO_ONE
from memories.queries.lookups import FIRST_VECTORS, LATEST_HOLDERS
from memories.recall.pool import Numbers, from_halfvecs
from tenants.actor import Actor

# Only this many of the latest postings of a term are read, so the work does not grow with the workspace.
HOLDERS_PER_TERM = 300
# Older memories are compared by meaning only if they share a telling word.
LATEST_COMPARED = 500


def nearest(actor: Actor, among: QuerySet[Memory], counts: Mapping[Memory, int]) -> dict[Memory, list[Memory]]:
    """For each saved memory, up to so many others about the same person (or about no one), nearest first."""
    found = {}
    for subject_id in {memory.subject_id for memory in counts}:
        own = [memory for memory in counts if memory.subject_id == subject_id]
        by_words = sharing_words(actor, among, [memory.text for memory in own], subject_id=subject_id, each=10)
        latest = among.filter(Q(subject_id=subject_id)).order_by("-recorded_at")
        # Many applications share the facts about no one, and those of one must not crowd out another's.
        places = {None} if subject_id else {memory.application_id for memory in own}
        recent = (
            each
            for place in places
            for each in (latest.filter(application_id=place) if place else latest)[:LATEST_COMPARED]
        )
        others = list(dict.fromkeys([*by_words, *recent]))
        cosines = _cosines(own, others)
        for memory, row in zip(own, cosines, strict=True):
            in_order = (others[place] for place in np.argsort(-row, kind="stable"))
            in_reach = (other for other in in_order if other != memory and _share_a_place(memory, other))
            found[memory] = list(islice(in_reach, counts[memory]))
    return found


def _share_a_place(first: Memory, second: Memory) -> bool:
    return len({first.application_id, second.application_id} - {None}) <= 1


def _cosines(first: Sequence[Memory], second: Sequence[Memory]) -> Numbers:
    """Cosine similarities from the index's vectors. A pair that was not embedded by the same model gets 0."""
    rows = fetch(
        FIRST_VECTORS,
        {"ids": array({memory.id for memory in (*first, *second)})},
    )
    cosines = np.zeros((len(first), len(second)))
    for model in {model for _, model, _ in rows}:
        ids, stored = zip(*((memory_id, vector) for memory_id, own, vector in rows if own == model), strict=True)
        vectors = dict(zip(ids, from_halfvecs(stored), strict=True))
        missing = np.zeros_like(vectors[ids[0]])
        left, right = ([vectors.get(memory.id, missing) for memory in side] for side in (first, second))
        cosines += np.array(left) @ np.array(right).reshape(-1, len(missing)).T
    return cosines


def sharing_words(
    actor: Actor, among: QuerySet[Memory], texts: Sequence[str], *, subject_id: UUID | None, each: int
) -> list[Memory]:
    """Up to `each` memories for each text, all about this person (or about no one)."""
    wanted = [set(hashes(terms(text)).tolist()) for text in texts]
    postings = fetch(
        LATEST_HOLDERS,
        {
            "terms": array(set().union(*wanted)),
            "workspace": actor.workspace_id,
            "subject": subject_id or NO_ONE,
            "most": HOLDERS_PER_TERM,
        },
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
