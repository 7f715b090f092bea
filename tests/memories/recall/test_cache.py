"""What a process keeps between recalls never outlives an erasure, and never decides what is delivered."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memories.index import cache, indexing
from memories.index.sketches import REMOVED
from memories.models import Memory, Passage
from memories.recall import sample
from tests.support import ALL_SCOPES, eventually, succeeded

QUERY = "Which port does the VPN use?"
NOTE = "The VPN port is 1194."


def kept_passage_ids(team):
    found = set()
    for copy in cache.copies_of(team.tenant_id):
        if hasattr(copy, "sketches"):
            found.update(copy.sketches.ids[copy.sketches.days != REMOVED].tolist())
        elif copy.pool:
            found.update(copy.pool.passages["id"])
    return found


def passage_of(team, memory_id):
    with team.context():
        return Passage.objects.get(memory=memory_id).id


def test_erasing_a_person_reaches_the_kept_passages_without_another_recall(team, api, office, any_size, monkeypatch):
    monkeypatch.setattr(sample, "SECONDS_FOR_EACH_PASSAGE", 1_000)
    note = api.remember(NOTE, userId="kim")
    passage = passage_of(team, note)
    assert api.found(QUERY, userId="kim")[0] == note
    assert passage in kept_passage_ids(team)

    succeeded(team.client("ada", scopes=ALL_SCOPES).post("/v1/erasures", userId="kim"))
    team.run_jobs()

    eventually(lambda: passage not in kept_passage_ids(team), seconds=20)
    assert passage_of(team, office[0]) in kept_passage_ids(team)


def test_erasing_an_entry_reaches_the_kept_session(team, api):
    entry = succeeded(api.post("/v1/runs/r/entries", text=NOTE))["id"]
    assert api.found(QUERY, runId="r") == [entry]
    (session,) = cache.copies_of(team.tenant_id)
    assert entry in session.decoded and NOTE not in repr(session.decoded)

    succeeded(api.delete(f"/v1/memories/{entry}"))
    team.run_jobs()

    eventually(lambda: not (session.decoded or session.pool), seconds=20)


def test_kept_session_takes_in_new_entries_and_shows_each_agent_its_own(team, api):
    def add(text, **fields):
        return succeeded(api.post("/v1/runs/r/entries", text=text, **fields))["id"]

    shared, bob = add(NOTE), team.client("bob")
    assert api.found(QUERY, runId="r") == [shared]
    own = add("My own VPN port for tests is 4500.", visibility="agent")
    for _ in range(2):
        assert set(api.found(QUERY, runId="r")) == {shared, own}
        assert bob.found(QUERY, runId="r") == [shared]


@pytest.mark.parametrize(
    "change",
    [{"visibility": "agent"}, {"status": "quarantined"}, {"expires_at": timezone.now() - timedelta(1)}],
    ids=lambda change: next(iter(change)),
)
def test_a_kept_passage_is_not_even_ranked_once_the_rule_refuses_it(team, api, office, any_size, change):
    bob, note = team.client("bob"), api.remember(NOTE)
    before = bob.search(QUERY, explain=True)
    assert before["items"][0]["id"] == note

    with team.context():
        Memory.objects.filter(id=note).update(**change)

    after = bob.search(QUERY, explain=True, nearest=True)
    assert note not in [item["id"] for item in after["items"]]
    assert after["explain"]["compared"] == before["explain"]["compared"] - 1


def test_an_erased_memory_is_not_delivered_though_no_process_was_told(team, api, office, any_size, monkeypatch):
    monkeypatch.setattr(indexing, "announce_removal", lambda *_: None)
    note = api.remember(NOTE)
    assert api.found(QUERY)[0] == note

    succeeded(api.delete(f"/v1/memories/{note}"))
    team.run_jobs()

    assert note not in api.found(QUERY, nearest=True)


def test_copies_that_no_removal_reached_end_with_their_lifetime(team, api, office):
    api.search(QUERY)
    assert kept_passage_ids(team)

    with cache._lock:
        cache._copies.expire(cache._copies.timer() + cache.LIFETIME_SECONDS + 1)

    assert cache.copies_of(team.tenant_id) == []
