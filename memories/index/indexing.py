"""Puts memories into the index and takes them out."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from memories.graph.triples import store_given
from memories.index import analysis
from memories.index.analysis import ReadPassage
from memories.index.embedders import Embedder, EmbedderError, EmbedderSpec
from memories.index.embedding import current_embedder, model_number, unless_resting
from memories.index.sql import array, fetch
from memories.index.terms import TERMS_VERSION, hashes, words
from memories.index.vectors import embed_later, note_changed_vectors, note_model, vector_columns
from memories.models import Memory, Passage
from memories.models.index import NO_ONE

logger = logging.getLogger(__name__)

TYPICAL_LENGTH = 20
_PASSAGES_A_STATEMENT = 500

_PASSAGE_COLUMNS = {
    "memory_id": "uuid",
    "workspace_id": "uuid",
    "subject_id": "uuid",
    "conversation": "bigint",
    "turn": "int",
    "likeness": "bigint",
    "day": "int",
    "memory_length": "int",
    "start": "int",
    "end": "int",
    "traits": "smallint",
    "lot": "smallint",
    "terms": "bytea",
    "entities": "bytea",
    "periods": "bytea",
    "model": "int",
    "sketch": "text",
    "vector": "halfvec",
}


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
        with unless_resting(embedder):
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
        shared = memory_columns(memory, one) | {"turn": turn}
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
    note_changed_vectors()
    ((passages, embeddings, terms, entities, triples),) = fetch(
        """
        WITH passages AS (DELETE FROM memories_passage WHERE memory_id = ANY(%(ids)s::uuid[]) RETURNING id, model),
             terms AS (DELETE FROM memories_term WHERE passage_id = ANY(ARRAY(SELECT id FROM passages)) RETURNING 1),
             mentions AS (DELETE FROM memories_mention WHERE memory_id = ANY(%(ids)s::uuid[]) RETURNING 1),
             triples AS (DELETE FROM memories_triple WHERE memory_id = ANY(%(ids)s::uuid[]) RETURNING 1),
             unread AS (
                 UPDATE memories_memory SET is_graphed = false
                 WHERE id = ANY(%(ids)s::uuid[]) AND is_graphed AND status <> 'erased'
             )
        SELECT count(*), count(model), (SELECT count(*) FROM terms), (SELECT count(*) FROM mentions),
            (SELECT count(*) FROM triples)
        FROM passages
        """,
        {"ids": array(memory_ids)},
    )
    return {"passages": passages, "embeddings": embeddings, "terms": terms, "entities": entities, "triples": triples}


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
        "lot": passage.lot,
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


def insert_postings(rows: Iterable[tuple[int, dict[int, int]]]) -> None:
    """`rows` pairs a saved passage's id with its postings."""
    if rows := list(rows):
        fetch(
            """
            INSERT INTO memories_term (passage_id, hash, weight, workspace_id, subject_id)
            SELECT passage.id, posting.hash, posting.weight, passage.workspace_id, passage.subject_id
            FROM unnest(%(passages)s::bigint[], %(hashes)s::text[], %(weights)s::text[]) new (id, hashes, weights),
                LATERAL (SELECT id, memory_id, workspace_id, subject_id FROM memories_passage WHERE id = new.id OFFSET 0) passage,
                LATERAL (SELECT kind, topic, tags, metadata FROM memories_memory WHERE id = passage.memory_id OFFSET 0) memory,
                LATERAL (
                    SELECT * FROM unnest(new.hashes::int[], new.weights::smallint[])
                    UNION ALL SELECT memories_labels(kind, topic, tags, metadata), 0
                ) posting (hash, weight)
            ON CONFLICT DO NOTHING
            """,
            {
                "passages": array(passage_id for passage_id, _ in rows),
                "hashes": [array(found) for _, found in rows],
                "weights": [array(found.values()) for _, found in rows],
            },
            prepare=True,
        )


def insert_mentions(memories: Sequence[Memory], prepared: Sequence[Prepared]) -> None:
    flat = [
        (memory.id, memory.workspace_id, memory.subject_id or NO_ONE, key, name)
        for memory, one in zip(memories, prepared, strict=True)
        for key, name in {key: name for passage in one.passages for key, name in passage.entities.items()}.items()
    ]
    if flat:
        fetch(
            """
            INSERT INTO memories_mention (memory_id, workspace_id, subject_id, key, name)
            SELECT * FROM unnest(%(0)b::uuid[], %(1)b::uuid[], %(2)b::uuid[], %(3)b::text[], %(4)b::text[])
            """,
            {str(place): list(column) for place, column in enumerate(zip(*flat, strict=True))},
            prepare=True,
        )


def _insert_passages(rows: Sequence[tuple[dict[str, Any], dict[int, int]]]) -> None:
    casts = {"sketch": "::varbit"}
    names = ", ".join(f'"{name}"' for name in _PASSAGE_COLUMNS)
    saved = fetch(
        f"""
        INSERT INTO memories_passage (terms_version, {names})
        SELECT {TERMS_VERSION}, {", ".join(f'"{name}"{casts.get(name, "")}' for name in _PASSAGE_COLUMNS)}
        FROM unnest({", ".join(f"%({name})s::{type_}[]" for name, type_ in _PASSAGE_COLUMNS.items())}) new ({names})
        RETURNING memory_id, start, id
        """,
        {name: [columns[name] for columns, _ in rows] for name in _PASSAGE_COLUMNS},
        prepare=True,
    )
    ids = {(memory_id, start): passage_id for memory_id, start, passage_id in saved}
    insert_postings((ids[columns["memory_id"], columns["start"]], found) for columns, found in rows)


def _conversation(memory: Memory) -> int | None:
    return memory.run_id.int % 2**63 if memory.run_id and analysis.is_turn(memory) else None


def _number_turns(memories: Sequence[Memory]) -> list[int]:
    """Each memory's place in its conversation, from 1; 0 if it stands alone."""
    conversations = [_conversation(memory) for memory in memories]
    if not any(conversations):
        return [0] * len(memories)
    latest = dict(
        fetch(
            """
            SELECT given, coalesce((SELECT max(turn) FROM memories_passage WHERE conversation = given), 0)
            FROM unnest(%(conversations)s::bigint[]) given
            """,
            {"conversations": array(set(conversations) - {None})},
        )
    )
    turns = []
    for conversation in conversations:
        if conversation:
            latest[conversation] += 1
        turns.append(latest.get(conversation, 0))
    return turns
