"""Looks up the memories that hold all the words of a text."""

from collections import defaultdict
from collections.abc import Mapping
from uuid import UUID

from memories.index.sql import array, fetch
from memories.index.terms import hashes, words
from memories.models import Memory
from memories.models.index import NO_ONE
from memories.queries.lookups import HOLDERS

MOST_TERMS = 12
# A term with this many postings counts as common, and is not counted further.
COMMON = 100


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
            "common": COMMON,
        }
        for memory_id, holder_id in fetch(HOLDERS, parameters):
            if holder_id != memory_id:
                found[memory_id].add(holder_id)
    return found
