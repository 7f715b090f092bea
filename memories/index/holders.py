"""Looks up the memories that hold all the words of a text."""

from collections import defaultdict
from collections.abc import Mapping
from uuid import UUID

from memories.index.sql import array, fetch
from memories.index.terms import hashes, words
from memories.models import Memory
from memories.models.index import NO_ONE

MOST_TERMS = 12
# A term with this many postings counts as common, and is not counted further.
COMMON = 100

# Reads the postings of each text's rarest term, and keeps the passages that have its other terms too.
HOLDERS = f"""
    SELECT wanted.id, passage.memory_id
    FROM unnest(%(ids)s::uuid[], %(workspaces)s::uuid[], %(subjects)s::uuid[], %(terms)s::text[])
        wanted (id, workspace, subject, terms),
    LATERAL (
        SELECT term FROM unnest(wanted.terms::int[]) term ORDER BY (
            SELECT count(*) FROM (
                SELECT FROM memories_term
                WHERE workspace_id = wanted.workspace AND hash = term AND subject_id = wanted.subject LIMIT {COMMON}
            ) few
        ) LIMIT 1
    ) rarest,
    LATERAL (
        SELECT passage_id FROM memories_term
        WHERE workspace_id = wanted.workspace AND hash = rarest.term AND subject_id = wanted.subject OFFSET 0
    ) posting,
    LATERAL (
        SELECT memory_id FROM memories_passage WHERE id = posting.passage_id AND cardinality(wanted.terms::int[]) = (
            SELECT count(*) FROM memories_term WHERE passage_id = posting.passage_id AND hash = ANY(wanted.terms::int[])
        ) OFFSET 0
    ) passage
"""


def holders_of(texts: Mapping[Memory, str]) -> dict[UUID, set[UUID]]:
    """For each memory, the others about the same person in its workspace that hold the words of the given text."""
    terms = {memory: set(hashes(words(text)[:MOST_TERMS]).tolist()) for memory, text in texts.items()}
    found: dict[UUID, set[UUID]] = defaultdict(set)
    if wanted := [memory for memory in terms if terms[memory]]:
        parameters = {
            "ids": array(memory.id for memory in wanted),
            "workspaces": array(memory.workspace_id for memory in wanted),
            "subjects": array(memory.subject_id or NO_ONE for memory in wanted),
            "terms": [array(terms[memory]) for memory in wanted],
        }
        for memory_id, holder_id in fetch(HOLDERS, parameters):
            if holder_id != memory_id:
                found[memory_id].add(holder_id)
    return found
