"""The hand-written SQL of recall and of the search index. `memories.index.sql.fetch` runs it.

Each query opens with its name, which `pg_stat_activity` then shows. tests/memories/test_queries.py checks every plan.

Two habits recur. `LATERAL (… OFFSET 0)` makes PostgreSQL look each row up by its id, where statistics would mislead it
for a new or unusual tenant. `string_agg(int8send(…), '')` sends many numbers as one value, which numpy reads at once.
"""
