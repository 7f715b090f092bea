"""The queries of one recall, in the order in which it makes them. `SearchScope.fetch` fills their slots:

`{rule}`        true of a row of `memories_memory` that this search may recall. It alone decides.
`{unfiltered}`  the same, less the filters on labels.
`{visible}`     the same, by visibility alone.
`{near}`        true of the index rows that may belong to such a memory. It only narrows the search.
"""

from memories.models import FACT_KINDS, Kind, Link, Memory, Visibility
from memories.models.index import SAMPLED_BUCKETS
from memories.models.memory import PARTLY_CORRECTED


def _passage(passage_id: str) -> str:
    return f"CROSS JOIN LATERAL (SELECT *, xmin FROM memories_passage WHERE id = {passage_id} OFFSET 0) passage"


def _memory(memory_id: str, condition: str = "{rule}") -> str:
    """A join that drops the row unless the condition holds of this memory."""
    found = f"SELECT *, xmin FROM memories_memory WHERE id = {memory_id} OFFSET 0"
    return f"JOIN LATERAL ({found}) memories_memory ON {condition}"


_IF_RECALLABLE = _memory("passage.memory_id")
_SHARED_MEMORIES = f"memories_memory WHERE visibility = '{Visibility.TENANT}' AND workspace_id <> %(workspace)s"
_SHARED_PASSAGES = """
    SELECT passage.* FROM unnest(%(shared)s::uuid[]) shared,
        LATERAL (SELECT id, memory_id, xmin FROM memories_passage WHERE memory_id = shared OFFSET 0) passage
"""
# In the order of `PoolRow`.
_POOL_ROW = """
    passage.id, uuid_send(passage.memory_id), passage.start, passage."end", passage.terms, passage.entities,
    passage.periods, passage.traits, passage.memory_length, passage.day, coalesce(passage.conversation, 0), passage.turn,
    passage.likeness, coalesce(passage.model, -1), halfvec_send(passage.vector),
    memories_memory.kind, memories_memory.speaker, memories_memory.key, memories_memory.method <> 'verbatim',
    memories_memory.subject_id IS NOT NULL
"""
_POOL_ROW_NAMES = """
    id, memory_id, start, "end", terms, entities, periods, traits, memory_length, day, conversation, turn, likeness, model,
    vector, kind, speaker, key, is_derived, is_personal
"""
_FACT_KINDS = ", ".join(f"'{kind}'" for kind in FACT_KINDS)
# Sixteen bytes that change whenever the passage or its memory does: `xmin` is the transaction that last wrote a row.
_STAMP = "int8send(passage.id) || xidsend(passage.xmin) || xidsend(memories_memory.xmin)"

PERSON = """/* PERSON */
    SELECT id FROM tenants_subject WHERE user_id = %(user_id)s
"""

# For the rest of the transaction, go by indexes. A scan of a whole table would cost a small tenant
# all that the large ones hold.
PIN_PLANS = """/* PIN_PLANS */
    SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
        set_config('enable_memoize', 'off', true), set_config('max_parallel_workers_per_gather', '0', true)
"""

# The scope's size up to a limit, the query's terms that name a speaker, the embedding models in use, what other
# workspaces share, and whether there are blocks.
SURVEY = f"""/* SURVEY */
    SELECT
        (SELECT count(*) FROM (SELECT FROM memories_passage WHERE {{near}} LIMIT %(most_passages)s) few),
        ARRAY(
            SELECT wanted FROM unnest(%(speakers)s::int[]) wanted WHERE EXISTS (
                SELECT FROM (SELECT passage_id FROM memories_term WHERE {{near}} AND hash = wanted LIMIT 500) term
                {_passage("term.passage_id")} {_IF_RECALLABLE} OFFSET 0
            )
        ),
        (SELECT jsonb_object_agg(number, jsonb_build_array(spec, revision)) FROM memories_embeddingmodel),
        ARRAY(SELECT id FROM {_SHARED_MEMORIES} LIMIT %(most_shared)s),
        EXISTS (SELECT FROM memories_memory WHERE workspace_id = %(workspace)s AND kind = '{Kind.BLOCK}')
"""

SHARING_WORKSPACES = f"""/* SHARING_WORKSPACES */
    SELECT workspace_id FROM {_SHARED_MEMORIES} UNION SELECT %(workspace)s
"""


def _begins_with_wanted(column: str) -> str:
    """`ORDER BY` holds PostgreSQL to that column's index, even where it expects the tenant to have few triples."""
    in_range = f"{column} >= wanted AND {column} < wanted || '!'"
    return f"EXISTS (SELECT FROM memories_triple WHERE {in_range} ORDER BY {column} OFFSET 0)"


NAMES_AN_ENTITY = f"""/* NAMES_AN_ENTITY */
    SELECT true FROM unnest(%(keys)s::text[]) wanted
    WHERE {_begins_with_wanted("subject_key")} OR {_begins_with_wanted("object_key")} LIMIT 1
"""

# For each of a filter's demands, the passages that have one of the labels which meet it.
LABELLED = """/* LABELLED */
    SELECT (
        SELECT string_agg(int8send(passage_id), '') FROM (
            SELECT passage_id
            FROM (SELECT memories_label(pair ->> 0, pair -> 1) FROM jsonb_array_elements(demand) pair OFFSET 0) label (wanted),
                LATERAL (SELECT passage_id FROM memories_term WHERE {near} AND hash = wanted OFFSET 0) posting
            LIMIT %(most)s
        ) few
    ) FROM jsonb_array_elements(%(demands)s::jsonb) demand
"""

# A small scope

SCOPE_STAMPS = f"""/* SCOPE_STAMPS */
    SELECT string_agg({_STAMP}, '')
    FROM (SELECT id, memory_id, xmin FROM memories_passage WHERE {{near}} UNION ALL {_SHARED_PASSAGES}) passage {_IF_RECALLABLE}
"""

# For the few passages of a large scope that a filter keeps.
CHOSEN_STAMPS = f"""/* CHOSEN_STAMPS */
    SELECT string_agg({_STAMP}, '') FROM (
        SELECT id, memory_id, xmin FROM unnest(%(ids)s::bigint[]) chosen {_passage("chosen")} UNION ALL {_SHARED_PASSAGES}
    ) passage {_IF_RECALLABLE}
"""

STAMPED_ROWS = f"""/* STAMPED_ROWS */
    SELECT {_STAMP}, {_POOL_ROW} FROM unnest(%(ids)s::bigint[]) chosen {_passage("chosen")} {_IF_RECALLABLE}
"""

# A large scope

# Up to `most` postings of each term: a passage's id, and in the low byte the term's weight there.
POSTINGS = """/* POSTINGS */
    SELECT (
        SELECT string_agg(int8send(passage_id << 8 | weight), '') FROM (
            SELECT passage_id, weight FROM memories_term WHERE {near} AND hash = wanted LIMIT %(most)s
        ) few
    ) FROM unnest(%(terms)s::int[]) wanted
"""

# Every passage falls into one bucket by chance, so this count tells the scope's size.
SAMPLED_COUNT = f"""/* SAMPLED_COUNT */
    SELECT count(*) FROM memories_passage WHERE {{near}} AND lot < {SAMPLED_BUCKETS}
"""

SAMPLE = f"""/* SAMPLE */
    SELECT {_POOL_ROW} FROM (
        SELECT id FROM memories_passage WHERE {{near}} AND lot < {SAMPLED_BUCKETS} ORDER BY lot LIMIT %(most)s
    ) sampled {_passage("sampled.id")} {_memory("passage.memory_id", "{visible}")}
"""


def _sketches(name: str, of_whom: str, order: str) -> str:
    """Of the next passages after an id: how many, the last, the first that lacks this model's vector, and the sketches."""
    return f"""/* {name} */
    SELECT count(*), max(id), min(id) FILTER (WHERE model IS DISTINCT FROM %(model)s::int),
        string_agg(int8send(id) || int4send(day) || int2send(traits) || varbit_send(sketch), '')
            FILTER (WHERE model = %(model)s::int)
    FROM (
        SELECT id, day, traits, model, sketch FROM memories_passage
        WHERE workspace_id = %(workspace)s {of_whom} AND id > %(after)s::bigint ORDER BY {order} LIMIT %(most)s
    ) newer
    """


SKETCHES_OF_PERSON = _sketches("SKETCHES_OF_PERSON", "AND subject_id = %(subject)s", "id")
# `+ 0` keeps PostgreSQL from walking the primary key, through every tenant's passages.
SKETCHES_OF_EVERYONE = _sketches("SKETCHES_OF_EVERYONE", "", "id + 0")

# The first `most` of the `proposed` passages that may be recalled, marked as such, and what they lead to: the turns
# around the first of them, and memories that share a name with the very first. Then the holders of the rare `terms`,
# the passages of `memories`, and what other workspaces share.
CANDIDATES = f"""/* CANDIDATES */
    WITH kept ({_POOL_ROW_NAMES}, memory) AS MATERIALIZED (
        SELECT {_POOL_ROW}, passage.memory_id
        FROM unnest(%(proposed)s::bigint[]) proposed {_passage("proposed")} {_IF_RECALLABLE} LIMIT %(most)s
    )
    SELECT {_POOL_ROW_NAMES}, true FROM kept
    UNION ALL SELECT {_POOL_ROW}, false FROM (
        (
            SELECT turn.id FROM (SELECT conversation, turn FROM kept LIMIT %(with_neighbours)s) seed, LATERAL (
                SELECT id FROM memories_passage
                WHERE conversation = seed.conversation AND turn BETWEEN seed.turn - 2 AND seed.turn + 2 LIMIT 20
            ) turn WHERE seed.conversation <> 0
            UNION ALL SELECT linked.id FROM (SELECT memory FROM kept LIMIT %(leaders)s) seed,
                LATERAL (SELECT key FROM memories_mention WHERE memory_id = seed.memory LIMIT 6) name,
                LATERAL (
                    SELECT memory_id FROM memories_mention WHERE {{near}} AND key = name.key LIMIT %(most_holders)s
                ) mention,
                LATERAL (SELECT id FROM memories_passage WHERE memory_id = mention.memory_id LIMIT 1) linked
            UNION ALL SELECT term.passage_id FROM unnest(%(terms)s::int[]) wanted, LATERAL (
                SELECT passage_id FROM memories_term WHERE {{near}} AND hash = wanted
                ORDER BY passage_id + 0 DESC LIMIT %(most_of_term)s
            ) term
            UNION ALL SELECT own.id FROM unnest(%(memories)s::uuid[] || %(shared)s::uuid[]) wanted,
                LATERAL (SELECT id FROM memories_passage WHERE memory_id = wanted OFFSET 0) own
        ) EXCEPT SELECT id FROM kept
    ) found (id) {_passage("found.id")} {_IF_RECALLABLE}
"""

# When too few of the index's proposals pass the rule, the rule goes first. This reads all of the workspace's memories.
ALL_RECALLABLE = """/* ALL_RECALLABLE */
    SELECT string_agg(int8send(passage.id), '')
    FROM (SELECT id FROM memories_memory WHERE workspace_id = ANY(%(workspaces)s::uuid[]) AND {rule} OFFSET 0) memory,
        LATERAL (SELECT id FROM memories_passage WHERE memory_id = memory.id OFFSET 0) passage
"""

# Delivery

# In the order of `TrackRecord`, for each memory of which there is anything to tell.
TRACK_RECORDS = f"""/* TRACK_RECORDS */
    SELECT wanted, stale_at IS NOT NULL, support, coalesce(details ->> 'outcome' <> 'unknown', false), tallies,
        coalesce(links_out.sources, ARRAY[]::uuid[]), ARRAY[]::uuid[] || links_out.rivals || links_in.rivals,
        coalesce(links_in.facts, ARRAY[]::uuid[]), details ? 'turn',
        links_in.has_later IS TRUE, links_in.is_updated IS TRUE, full_text <> '',
        CASE WHEN kind = '{Kind.EPISODE}' THEN cardinality(string_to_array(text, E'\\nDid: ')) - 1 ELSE 0 END,
        coalesce(links_out.replaced, ARRAY[]::uuid[]), details ? '{PARTLY_CORRECTED}'
    FROM unnest(%(ids)s::uuid[]) wanted,
        LATERAL (SELECT * FROM memories_memory WHERE id = wanted OFFSET 0) memory,
        LATERAL (SELECT (SELECT tallies FROM memories_reputation WHERE memory_id = wanted) OFFSET 0) reputation (tallies),
        LATERAL (
            SELECT array_agg(target_id) FILTER (WHERE type = '{Link.Type.DERIVED_FROM}' AND revoked_at IS NULL) sources,
                array_agg(target_id) FILTER (WHERE type = '{Link.Type.CONTRADICTS}' AND revoked_at IS NULL) rivals,
                array_agg(target_id) FILTER (WHERE type = '{Link.Type.UPDATES}' AND revoked_at IS NULL) replaced
            FROM memories_link WHERE source_id = wanted
        ) links_out,
        LATERAL (
            SELECT array_agg(source_id) FILTER (WHERE type = '{Link.Type.CONTRADICTS}' AND stands) rivals,
                array_agg(source_id) FILTER (
                    WHERE type = '{Link.Type.DERIVED_FROM}' AND stands AND memory.kind = '{Kind.MESSAGE}'
                        AND (SELECT kind FROM memories_memory WHERE id = source_id) IN ({_FACT_KINDS})
                ) facts,
                bool_or(type <> '{Link.Type.DERIVED_FROM}') has_later,
                bool_or(type = '{Link.Type.UPDATES}' AND stands) is_updated
            FROM (
                SELECT *, revoked_at IS NULL AND source_id IS NOT NULL AS stands FROM memories_link WHERE target_id = wanted
            ) link
        ) links_in
    WHERE stale_at IS NOT NULL OR support <> 1 OR details ?| ARRAY['outcome', 'turn'] OR full_text <> ''
        OR kind = '{Kind.EPISODE}'
        OR num_nonnulls(tallies, links_out.sources, links_out.rivals, links_out.replaced, links_in.has_later) > 0
"""

UNFILTERED_AMONG = f"""/* UNFILTERED_AMONG */
    SELECT wanted FROM unnest(%(ids)s::uuid[]) wanted {_memory("wanted", "{unfiltered}")}
"""

# By the names of `Item`'s fields.
ITEM_COLUMNS = {
    **{name: name for name in ("kind", "occurred_at", "valid_from", "valid_to", "superseded_from")},
    **{name: name for name in ("source_kind", "tags", "metadata")},
    **{name: f"nullif({name}, '')" for name in ("speaker", "topic", "source", "key")},
    "text": 'substr(text, part.start + 1, part."end" - part.start)',
    "headings": "ARRAY(SELECT jsonb_array_elements_text(details -> 'headings'))",
    "undated": "details ? 'undated'",
    "agent": "(SELECT name FROM tenants_agent WHERE id = agent_id)",
    "user_id": "(SELECT user_id FROM tenants_subject WHERE id = subject_id)",
    "run_id": "(SELECT name FROM memories_run WHERE id = run_id)",
    "application": "(SELECT name FROM memories_application WHERE id = application_id)",
}

ITEMS = f"""/* ITEMS */
    SELECT part.place, length(text), utc_offset, {", ".join(ITEM_COLUMNS.values())}
    FROM unnest(%(ids)s::uuid[], %(starts)s::int[], %(ends)s::int[]) WITH ORDINALITY part (id, start, "end", place)
    {_memory("part.id")} ORDER BY part.place
"""

_READ_OF_A_FACT = {"id", "text", "model", "status", "superseded_from", "expires_at", "valid_to", "stale_at"}
# In the model's order, as `from_db` needs them.
FACT_COLUMNS = [field.attname for field in Memory._meta.concrete_fields if field.attname in _READ_OF_A_FACT]

# Whether or not they are in force.
FACTS = f"""/* FACTS */
    SELECT {", ".join(FACT_COLUMNS)} FROM unnest(%(ids)s::uuid[]) wanted {_memory("wanted", "{visible}")}
"""

# What updates, restates or follows these memories, the latest first. A link counts only while the caller could recall
# its later statement too.
LATER_STATEMENTS = f"""/* LATER_STATEMENTS */
    SELECT link.type, wanted, link.later_id FROM unnest(%(ids)s::uuid[]) wanted, LATERAL (
        SELECT type, source_id AS later_id FROM memories_link
        WHERE target_id = wanted AND type IN ('{Link.Type.UPDATES}', '{Link.Type.RESTATES}', '{Link.Type.FOLLOWS}')
            AND created_at <= %(known_at)s AND (revoked_at IS NULL OR revoked_at > %(known_at)s) OFFSET 0
    ) link {_memory("link.later_id", "{unfiltered}")} ORDER BY memories_memory.occurred_at DESC
"""

# An erasure may have removed the person or the run since they were looked up.
INSERT_RECEIPT = """/* INSERT_RECEIPT */
    WITH receipt AS (
        INSERT INTO memories_receipt (
            id, workspace_id, agent_id, credential_id, subject_id, run_id, created_at, request, task,
            is_person_unknown, is_empty, tokens, milliseconds
        ) VALUES (
            %(id)s, %(workspace)s, %(agent)s, %(credential)s,
            (SELECT id FROM tenants_subject WHERE id = %(subject)s FOR KEY SHARE),
            (SELECT id FROM memories_run WHERE id = %(run)s FOR KEY SHARE),
            %(now)s, %(request)s::jsonb, %(task)s, %(is_person_unknown)s, %(is_empty)s, %(tokens)s, %(milliseconds)s
        )
    )
    INSERT INTO memories_delivery (receipt_id, memory_id, score, start, "end", duplicates, rank)
    SELECT %(id)s, id, score, start, "end", duplicates::uuid[], rank
    FROM unnest(%(ids)s::uuid[], %(scores)s::float8[], %(starts)s::int[], %(ends)s::int[], %(duplicates)s::text[])
        WITH ORDINALITY item (id, score, start, "end", duplicates, rank)
"""
