"""Queries that write the search index."""

# The columns that `INSERT_PASSAGES` takes, each as an array of this type.
PASSAGE_COLUMNS = {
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
    "terms_version": "smallint",
    "terms": "bytea",
    "entities": "bytea",
    "periods": "bytea",
    "model": "int",
    "sketch": "text",
    "vector": "halfvec",
}
_NAMES = ", ".join(f'"{name}"' for name in PASSAGE_COLUMNS)

# The postings of each `passage`: its words, from the arrays `hashes` and `weights`, and its memory's labels.
_INSERT_POSTINGS = """
    INSERT INTO memories_term (passage_id, hash, weight, workspace_id, subject_id)
    SELECT passage.id, posting.hash, posting.weight, passage.workspace_id, passage.subject_id
    FROM passage,
        LATERAL (SELECT kind, topic, tags, metadata FROM memories_memory WHERE id = passage.memory_id OFFSET 0) memory,
        LATERAL (
            SELECT hash, max(weight) FROM (
                SELECT * FROM unnest(passage.hashes::int[], passage.weights::smallint[])
                UNION ALL SELECT label, 0 FROM memories_labels(kind, topic, tags, metadata) label
            ) every (hash, weight) GROUP BY hash
        ) posting (hash, weight)
"""

INSERT_PASSAGES = f"""/* INSERT_PASSAGES */
    WITH passage AS MATERIALIZED (
        SELECT nextval((SELECT pg_get_serial_sequence('memories_passage', 'id')::regclass)) AS id, *
        FROM unnest(
            {", ".join(f"%({name})b::{type_}[]" for name, type_ in PASSAGE_COLUMNS.items())},
            %(hashes)b::text[], %(weights)b::text[]
        ) new ({_NAMES}, hashes, weights)
    ), saved AS (
        INSERT INTO memories_passage (id, {_NAMES})
        SELECT id, {_NAMES.replace('"sketch"', "sketch::varbit")} FROM passage
    )
    {_INSERT_POSTINGS}
"""

INSERT_POSTINGS = f"""/* INSERT_POSTINGS */
    WITH passage AS (
        SELECT * FROM unnest(%(ids)s::bigint[], %(hashes)s::text[], %(weights)s::text[]) new (id, hashes, weights),
            LATERAL (SELECT memory_id, workspace_id, subject_id FROM memories_passage WHERE id = new.id OFFSET 0) saved
    )
    {_INSERT_POSTINGS}
"""

INSERT_MENTIONS = """/* INSERT_MENTIONS */
    INSERT INTO memories_mention (memory_id, workspace_id, subject_id, key, name)
    SELECT * FROM unnest(
        %(memory_id)b::uuid[], %(workspace_id)b::uuid[], %(subject_id)b::uuid[], %(key)b::text[], %(name)b::text[]
    )
"""

INSERT_MODEL = """/* INSERT_MODEL */
    INSERT INTO memories_embeddingmodel (number, spec, dimensions) VALUES (%(number)s, %(spec)s::jsonb, %(size)s)
    ON CONFLICT DO NOTHING
"""

LATEST_TURNS = """/* LATEST_TURNS */
    SELECT given, coalesce((SELECT max(turn) FROM memories_passage WHERE conversation = given), 0)
    FROM unnest(%(conversations)s::bigint[]) given
"""

SET_VECTORS = """/* SET_VECTORS */
    UPDATE memories_passage SET model = %(model)s, sketch = new.sketch::varbit, vector = new.vector
    FROM unnest(%(ids)s::bigint[], %(sketch)b::text[], %(vector)b::halfvec[]) new (id, sketch, vector)
    WHERE memories_passage.id = new.id AND memories_passage.id = ANY(%(ids)s::bigint[])
"""

# The graph reads anew each memory that stays.
UNINDEX = """/* UNINDEX */
    WITH passages AS (DELETE FROM memories_passage WHERE memory_id = ANY(%(ids)s::uuid[]) RETURNING id, model),
        terms AS (DELETE FROM memories_term WHERE passage_id = ANY(ARRAY(SELECT id FROM passages)) RETURNING 1),
        mentions AS (DELETE FROM memories_mention WHERE memory_id = ANY(%(ids)s::uuid[]) RETURNING 1),
        triples AS (DELETE FROM memories_triple WHERE memory_id = ANY(%(ids)s::uuid[]) RETURNING 1),
        unread AS (
            UPDATE memories_memory SET is_graphed = false
            WHERE id = ANY(%(ids)s::uuid[]) AND is_graphed AND status <> 'erased'
        )
    SELECT coalesce(array_agg(id), '{}'), count(model), (SELECT count(*) FROM terms), (SELECT count(*) FROM mentions),
        (SELECT count(*) FROM triples)
    FROM passages
"""
