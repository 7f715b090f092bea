"""Queries by which writing and consolidation find memories."""

# The idempotency records and the memories that these keyed hashes have been seen with.
EARLIER_WRITES = """/* EARLIER_WRITES */
    SELECT ARRAY(
        SELECT known.id FROM unnest(%(keys)s::text[]) given,
            LATERAL (SELECT id FROM memories_idempotencyrecord WHERE digest = given OFFSET 0) known
    ), ARRAY(
        SELECT known.id FROM unnest(%(requests)s::text[]) given,
            LATERAL (SELECT id FROM memories_memory WHERE fingerprint = given AND fingerprint <> '' OFFSET 0) known
    )
"""

# Reads the postings of each text's rarest term, and keeps the passages that have its other terms too. A term with
# `common` postings is not counted further.
HOLDERS = """/* HOLDERS */
    SELECT wanted.id, passage.memory_id
    FROM unnest(%(ids)s::uuid[], %(workspaces)s::uuid[], %(subjects)s::uuid[], %(terms)s::text[])
        wanted (id, workspace, subject, terms),
    LATERAL (
        SELECT term FROM unnest(wanted.terms::int[]) term ORDER BY (
            SELECT count(*) FROM (
                SELECT FROM memories_term
                WHERE workspace_id = wanted.workspace AND hash = term AND subject_id = wanted.subject LIMIT %(common)s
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

# `+ 0` keeps PostgreSQL from walking the primary key, through every tenant's postings.
LATEST_HOLDERS = """/* LATEST_HOLDERS */
    SELECT wanted, passage.memory_id FROM unnest(%(terms)s::int[]) wanted,
        LATERAL (
            SELECT passage_id FROM memories_term
            WHERE workspace_id = %(workspace)s AND hash = wanted AND subject_id = %(subject)s
            ORDER BY passage_id + 0 DESC LIMIT %(most)s
        ) term,
        LATERAL (SELECT memory_id FROM memories_passage WHERE id = term.passage_id OFFSET 0) passage
"""

FIRST_VECTORS = """/* FIRST_VECTORS */
    SELECT wanted, model, halfvec_send(vector) FROM unnest(%(ids)s::uuid[]) wanted,
        LATERAL (SELECT model, vector FROM memories_passage WHERE memory_id = wanted ORDER BY start LIMIT 1) passage
    WHERE model IS NOT NULL
"""
