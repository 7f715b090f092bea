import pytest

from memories.sessions import store
from tenants.redis import redis_client, tenant_key
from tests.support import succeeded

QUERY = "Which port does staging listen on?"
NOTE = "Staging listens on port 8443."


def add(api, text=NOTE, run="r", **fields):
    return succeeded(api.post(f"/v1/runs/{run}/entries", text=text, **fields))["id"]


def listed(api, **query):
    return succeeded(api.get("/v1/runs/r/entries", **query))


def test_an_entry_joins_recall_for_its_run_alone(api, new_team):
    fact, entry = api.remember("Production listens on port 443."), add(api)
    recalled = api.search(QUERY, runId="r")
    assert [(item["id"], item["inSession"]) for item in recalled["items"]] == [(entry, True), (fact, False)]
    assert [line for line in recalled["context"].splitlines() if line[0] == "#"] == ["## This run", "## Facts"]
    assert entry not in api.found(QUERY) + api.found(QUERY, runId="other")
    assert new_team().client().found(QUERY, runId="r") == []


def test_an_entry_lasts_48_hours(api, team):
    key = tenant_key(team.tenant_id, store.ENTRY_KEYS, add(api))
    assert redis_client().ttl(key) == pytest.approx(48 * 3600, abs=60)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "agent", "asked", "is_seen"),
    [
        ({}, "bob", {}, True),
        ({"visibility": "agent"}, "bob", {}, False),
        ({"visibility": "agent"}, "ada", {}, True),
        ({"userId": "kim"}, "ada", {}, False),
        ({"userId": "kim"}, "ada", {"userId": "lee"}, False),
        ({"userId": "kim"}, "bob", {"allUsers": True}, True),
        ({"userId": "kim", "visibility": "user"}, "bob", {"allUsers": True}, False),
        ({"userId": "kim", "visibility": "user"}, "bob", {"userId": "kim"}, True),
        ({"userId": "kim", "visibility": "private"}, "bob", {"userId": "kim"}, False),
        ({"application": "shop"}, "ada", {"application": "blog"}, False),
        ({}, "ada", {"kinds": ["decision"]}, False),
        ({}, "ada", {"asOf": "2020-01-01"}, False),
    ],
)
def test_entries_follow_the_rules_for_memories(api, team, fields, agent, asked, is_seen):
    entry = add(api, **fields)
    assert team.client(agent).found(QUERY, runId="r", **asked) == [entry] * is_seen


def test_a_run_of_hidden_entries_does_not_exist_for_another_agent(api, team):
    add(api, visibility="agent")
    other = team.client("bob")
    assert listed(other)["items"] == [] and other.get("/v1/runs/r").status_code == 404


def test_the_end_of_a_long_entry_is_found(api):
    text = "The build printed another ordinary line of output. " * 600 + "The spare key is under the blue planter."
    add(api, text)
    item = api.search("where is the extra key kept", runId="r")["items"][0]
    assert "blue planter" in item["text"] == text[item["start"] : item["end"]]


def test_entries_are_listed_in_order_a_page_at_a_time(api):
    ids = [add(api, f"Step {number}") for number in range(3)]
    first = listed(api, limit=2)
    rest = listed(api, limit=2, cursor=first["nextCursor"])
    assert [entry["id"] for entry in first["items"] + rest["items"]] == ids and rest["nextCursor"] is None


def test_without_redis_only_session_writes_fail(api, settings, tmp_path):
    add(api)
    settings.REDIS_URL = f"unix://{tmp_path}/stopped.sock"
    refused = api.post("/v1/runs/r/entries", text=NOTE)
    assert (refused.status_code, refused.json()["code"]) == (503, "sessions_unavailable")
    fact = api.remember(NOTE, runId="r")
    recalled = api.search(QUERY, runId="r")
    assert [item["id"] for item in recalled["items"]] == [fact] and "Session memory" in recalled["warnings"][0]
    assert succeeded(api.post("/v1/outcomes", runId="r", testsPassed=True))["credited"][0]["id"] == fact
    assert api.post("/v1/runs/r/consolidate").status_code == 202
