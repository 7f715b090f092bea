"""Puts memories into the index and takes them out."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from memories.graph.triples import store_given
from memories.index import analysis
from memories.index.analysis import ReadPassage
from memories.index.cache import Removal, announce_removal
from memories.index.embedders import Embedder, EmbedderError, EmbedderSpec
from memories.index.embedding import circuit_breaker, current_embedder, model_number
from memories.index.sql import array, fetch
from memories.index.terms import TERMS_VERSION, hashes, words
from memories.index.vectors import embed_later, note_model, vector_columns
from memories.models import Memory, Passage
from memories.models.index import NO_ONE
from memories.queries import indexing as queries
from tenants.context import after_commit, current_tenant_id

logger = logging.getLogger(__name__)

TYPICAL_LENGTH = 20
_PASSAGES_A_STATEMENT = 500


@dataclass
class Prepared:
    passages: list[ReadPassage]
    # The embedder of the passages' vectors; None if it was down.
    spec: EmbedderSpec | None = None

    @property
    def model(self) -> int | None:
        vector = self.passages[0].vector
        return None if self.spec is None or vector is None else model_number(self.spec, len(vector))


def unembedded(memory: Memory) -> Prepared:
    return Prepared(analysis.read_passages(memory))


def prepare(memories: Sequence[Memory], embedder: Embedder | None = None) -> list[Prepared]:
    """Split, tokenise and embed. Call it outside any transaction. If the embedder is down, the vectors come later."""
    prepared = [unembedded(memory) for memory in memories]
    passages = [passage for one in prepared for passage in one.passages]
    if not passages:
        return prepared
    embedder = embedder or current_embedder()
    try:
        with circuit_breaker(embedder):
            vectors = embedder.embed_passages([passage.embedded_text for passage in passages])
    except EmbedderError as error:
        logger.warning("Embedding is left for later: %s", error)
        return prepared
    for passage, vector in zip(passages, vectors, strict=True):
        passage.vector = vector
    for one in prepared:
        one.spec = embedder.spec
    return prepared


def store(memories: Sequence[Memory], prepared: Sequence[Prepared], turns: Sequence[int] = ()) -> None:
    """Index saved memories, inside the transaction that saved them. Unless `turns` places them, turns come last."""
    turns = turns or _number_turns(memories)
    rows: list[tuple[dict[str, Any], dict[int, int]]] = []
    for memory, one, turn in zip(memories, prepared, turns, strict=True):
        shared = memory_columns(memory, one) | {"turn": turn, "terms_version": TERMS_VERSION}
        for passage in one.passages:
            rows.append((shared | passage_columns(passage) | vector_columns(passage.vector), postings(memory, passage)))
    for start in range(0, len(rows), _PASSAGES_A_STATEMENT):
        _insert_passages(rows[start : start + _PASSAGES_A_STATEMENT])
    insert_mentions(memories, prepared)
    store_given(memories)
    for spec, dimensions in {
        (one.spec, len(v)) for one in prepared if one.spec and (v := one.passages[0].vector) is not None
    }:
        note_model(spec, dimensions)
    if any(one.spec is None for one in prepared):
        embed_later.enqueue()


def reindex(memories: Sequence[Memory]) -> None:
    """Index memories whose text has changed. They are found by their words at once, and a worker embeds them."""
    if memories:
        ids = [memory.id for memory in memories]
        turns = dict(Passage.objects.filter(memory__any=ids).values_list("memory_id", "turn"))
        unindex(ids)
        store(memories, list(map(unembedded, memories)), [turns.get(memory_id, 0) for memory_id in ids])


def unindex(memory_ids: Iterable[UUID]) -> dict[str, int]:
    """Delete all that the index holds of these memories, and count it by store. The graph reads what stays anew."""
    ((passage_ids, *counts),) = fetch(queries.UNINDEX, {"ids": array(memory_ids)})
    if passage_ids:
        after_commit(partial(announce_removal, current_tenant_id(), Removal(passage_ids=passage_ids)))
    return dict(
        zip(("passages", "embeddings", "terms", "entities", "triples"), (len(passage_ids), *counts), strict=True)
    )


def memory_columns(memory: Memory, prepared: Prepared) -> dict[str, Any]:
    return {
        "memory_id": memory.id,
        "workspace_id": memory.workspace_id,
        "subject_id": memory.subject_id or NO_ONE,
        "conversation": _conversation(memory),
        "likeness": analysis.likeness_of(memory),
        "day": analysis.day_of(memory),
        "memory_length": sum(len(passage.terms) for passage in prepared.passages),
        "model": prepared.model,
    }


def passage_columns(passage: ReadPassage) -> dict[str, Any]:
    return {
        "start": passage.start,
        "end": passage.end,
        "traits": int(passage.traits),
        "lot": passage.sample_bucket,
        "terms": passage.terms.tobytes(),
        "entities": hashes(passage.entities).tobytes(),
        "periods": passage.periods.tobytes(),
    }


def postings(memory: Memory, passage: ReadPassage) -> dict[int, int]:
    """Each term's weight, by its hash. The speaker and the key are looked up like terms."""
    labels = [analysis.speaker_term(stem) for stem in words(memory.speaker)]
    if memory.key and passage.start == 0:
        labels.append(analysis.key_term(memory.key))
    damping = 1.2 * (0.4 + 0.6 * len(passage.terms) / TYPICAL_LENGTH)
    counts = Counter(passage.terms.tolist() + hashes(labels).tolist())
    return {term: round(220 * count / (count + damping)) for term, count in counts.items()}


def insert_postings(rows: Sequence[tuple[int, dict[int, int]]]) -> None:
    """`rows` pairs a saved passage's id with its postings."""
    if rows:
        fetch(queries.INSERT_POSTINGS, {"ids": array(passage_id for passage_id, _ in rows), **_posting_arrays(rows)})


def insert_mentions(memories: Sequence[Memory], prepared: Sequence[Prepared]) -> None:
    flat = [
        (memory.id, memory.workspace_id, memory.subject_id or NO_ONE, key, name)
        for memory, one in zip(memories, prepared, strict=True)
        for key, name in {key: name for passage in one.passages for key, name in passage.entities.items()}.items()
    ]
    if flat:
        names = ("memory_id", "workspace_id", "subject_id", "key", "name")
        columns = dict(zip(names, map(list, zip(*flat, strict=True)), strict=True))
        fetch(queries.INSERT_MENTIONS, columns, prepare=True)


def _insert_passages(rows: Sequence[tuple[dict[str, Any], dict[int, int]]]) -> None:
    columns = {name: [passage[name] for passage, _ in rows] for name in queries.PASSAGE_COLUMNS}
    fetch(queries.INSERT_PASSAGES, columns | _posting_arrays(rows), prepare=True)


def _posting_arrays(rows: Sequence[tuple[Any, dict[int, int]]]) -> dict[str, list[str]]:
    return {"hashes": [array(found) for _, found in rows], "weights": [array(found.values()) for _, found in rows]}


def _conversation(memory: Memory) -> int | None:
    return memory.run_id.int % 2**63 if memory.run_id and analysis.is_turn(memory) else None


def _number_turns(memories: Sequence[Memory]) -> list[int]:
    """Each memory's place in its conversation, from 1; 0 if it stands alone."""
    conversations = [_conversation(memory) for memory in memories]
    if not any(conversations):
        return [0] * len(memories)
    latest = dict(fetch(queries.LATEST_TURNS, {"conversations": array(set(conversations) - {None})}))
    turns = []
    for conversation in conversations:
        if conversation:
            latest[conversation] += 1
        turns.append(latest.get(conversation, 0))
    return turns
