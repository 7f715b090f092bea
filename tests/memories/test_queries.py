"""The hand-written queries go by indexes, and a recall makes few of them."""

import re
from importlib import import_module
from itertools import product
from pkgutil import iter_modules

import psycopg
import pytest
from django.db import connections

from memories import queries
from memories.index.reembedding import Reembedding
from memories.models import EmbeddingModel, Memory, Passage
from memories.recall import candidates, scope
from tenants.databases import admin_url
from tests.support import ALL_SCOPES, succeeded

EXPLAIN = "EXPLAIN (FORMAT JSON)"
PREPARED = "SELECT name, cardinality(parameter_types) FROM pg_prepared_statements WHERE starts_with(statement, %s)"
# In the others, a tenant has so few rows here that PostgreSQL may rightly read them all.
LARGE_TABLES = {"memories_memory", "memories_passage", "memories_term", "memories_mention"}
# Each holds only the few rows that its query wants.
PARTIAL_INDEXES = {"memory_tenant_wide"}
# The last resort of a filter, which reads the whole workspace by design.
SCANS_BY_DESIGN = {"ALL_RECALLABLE"}


def name_of(statement):
    named = isinstance(statement, str) and re.match(r"/\* (\w+) \*/", statement)
    return named and named[1]


NAMES = {
    name
    for module in iter_modules(queries.__path__)
    for value in vars(import_module(f"{queries.__name__}.{module.name}")).values()
    if (name := name_of(value))
}


@pytest.fixture
def statistics(team, api):
    """Rows in the large tables. In an empty one, any index looks as good as the right one."""
    names = ["".join(parts).title() for parts in product("bdklmrst", "aeiou", ("rnik", "lvan", "sko", "mbert", "ndra"))]
    for people in (names[:100], names[100:]):
        items = [{"text": f"Ann {name} works at {name}soft.", "userId": name, "runId": name} for name in people]
        succeeded(api.post("/v1/memories/batch", items=items))
    with team.context():
        Memory.objects.update(is_graphed=True)
    with psycopg.connect(admin_url(), autocommit=True) as connection:
        connection.execute("ANALYZE")


@pytest.fixture
def plans(statistics, monkeypatch):
    """Collects each named query's plans. The tables are still small, so whole scans are ruled out by hand."""
    found, execute = [], psycopg.Cursor.execute

    def keep(statement, explained):
        found.append((name_of(statement), explained.fetchone()[0][0]["Plan"]))

    def explaining(cursor, statement, parameters=None, **options):
        if not name_of(statement):
            return execute(cursor, statement, parameters, **options)
        other = psycopg.ClientCursor(cursor.connection)
        execute(other, "SET LOCAL enable_seqscan = off")
        if not options.get("prepare"):
            keep(statement, execute(cursor, f"{EXPLAIN} {statement}", parameters))
            return execute(cursor, statement, parameters, **options)
        result = execute(cursor, statement, parameters, **options)
        for name, count in execute(other, PREPARED, [f"/* {name_of(statement)} */"]).fetchall():
            keep(
                statement,
                execute(other, f"{EXPLAIN} EXECUTE {name}" + f"({', '.join(['NULL'] * count)})" * (count > 0)),
            )
        return result

    connections.close_all()
    monkeypatch.setattr(psycopg.Cursor, "execute", explaining)
    yield found
    connections.close_all()


def whole_scans(plan, table=None):
    """The tables that it reads without an index, and the large ones that it reads for a whole tenant."""
    table = plan.get("Relation Name", table)
    columns = set(re.findall(r"(\w+) (?:=|<|>|<=|>=) ", plan.get("Index Cond", ""))) - {"tenant_id"}
    is_unbounded = "Index Name" in plan and plan["Index Name"] not in PARTIAL_INDEXES and not columns
    if plan["Node Type"] == "Seq Scan" or (is_unbounded and table in LARGE_TABLES):
        yield table
    for part in plan.get("Plans", ()):
        yield from whole_scans(part, table)


def use_every_query(team, api, monkeypatch):
    first = api.remember("Dana Reyes works at Fernhill.", userId="dana", tags=["work"])
    for text in ("I live in Porto.", "I moved to Lisbon last week."):
        succeeded(api.post("/v1/runs/r/entries", text=text, speaker="user", userId="dana"))
        succeeded(api.post("/v1/runs/r/consolidate"))
        team.run_jobs()
    team.client("ada", workspace="other", scopes=ALL_SCOPES).remember("Fernhill closes in August.", visibility="tenant")
    with team.context():
        Passage.objects.filter(memory=first).update(model=None, sketch=None, vector=None, terms_version=0)
    list(Reembedding().run(team.tenant_id))
    rival = api.remember("Dana Reyes works at Oakmere.", userId="dana")
    succeeded(api.post("/v1/conflicts", memoryIds=[first, rival]))
    api.search("Who is the manager of Dana Reyes?", userId="dana")
    api.search("Where does Dana Reyes work?", userId="dana")
    api.search("Where did Dana live?", userId="dana", includeSuperseded=True, kinds=["message"])

    monkeypatch.setattr(scope, "SMALL_SCOPE", 1)
    api.search("Where does Dana work?", userId="dana", tags=["work"])
    monkeypatch.setattr(scope, "FEW_SHARED", 0)
    monkeypatch.setattr(candidates, "MOST_OF_A_TERM", 1)
    api.search("Where does Dana live?", userId="dana")
    team.client("ada", scopes=["read", "govern"]).search("Where does Dana live?", allUsers=True)
    succeeded(api.delete(f"/v1/memories/{first}"))
    team.run_jobs()


@pytest.mark.slow
def test_every_named_query_goes_by_an_index(team, api, plans, monkeypatch):
    use_every_query(team, api, monkeypatch)

    assert {name for name, _ in plans} == NAMES
    scans = {(name, table) for name, plan in plans for table in whole_scans(plan) if name not in SCANS_BY_DESIGN}
    assert {(name, table) for name, table in scans if table != EmbeddingModel._meta.db_table} == set()


@pytest.mark.parametrize(("most_passages", "round_trips"), [(1_200, 13), (1, 17)], ids=["small", "large"])
def test_a_recall_makes_few_round_trips_however_much_it_delivers(api, monkeypatch, most_passages, round_trips):
    """From the key to the receipt, apart from each transaction's BEGIN and COMMIT."""
    notes = [{"text": f"The backup of server {number} runs at {number} o'clock."} for number in range(20)]
    succeeded(api.post("/v1/memories/batch", items=notes))
    monkeypatch.setattr(scope, "SMALL_SCOPE", most_passages)
    api.search("When do backups run?")
    sent, execute = [], psycopg.Cursor.execute

    def counting(cursor, statement, *arguments, **options):
        sent.append(name_of(statement) or statement)
        return execute(cursor, statement, *arguments, **options)

    monkeypatch.setattr(psycopg.Cursor, "execute", counting)
    for limit in (1, 20):
        sent.clear()
        assert len(api.found("When do backups run?", limit=limit)) == limit
        assert "INSERT_RECEIPT" in sent and len(sent) <= round_trips, sent
