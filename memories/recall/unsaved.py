"""Pool rows for memories that are not in the index: session entries, and an evaluation's turns."""

from collections import Counter
from collections.abc import Sequence

from pgvector import HalfVector

from memories.index.indexing import Prepared, memory_columns, passage_columns
from memories.models import Memory
from memories.recall.pool import PoolRow


def rows_of(memories: Sequence[Memory], prepared: Sequence[Prepared]) -> list[PoolRow]:
    rows: list[PoolRow] = []
    turns: Counter[int] = Counter()
    for memory, one in zip(memories, prepared, strict=True):
        shared = memory_columns(memory, one)
        conversation = shared["conversation"] or 0
        turns[conversation] += bool(conversation)
        shared |= {
            "memory_id": memory.id.bytes,
            "conversation": conversation,
            "turn": turns[conversation],
            "model": -1 if one.model is None else one.model,
            "kind": str(memory.kind),
            "speaker": memory.speaker,
            "key": memory.key,
            "is_derived": memory.method != Memory.VERBATIM,
            "is_personal": bool(memory.subject_id),
        }
        for passage in one.passages:
            vector = None if passage.vector is None else HalfVector(passage.vector).to_binary()
            columns = shared | passage_columns(passage) | {"id": len(rows), "vector": vector}
            rows.append(PoolRow._make(columns[name] for name in PoolRow._fields))
    return rows
