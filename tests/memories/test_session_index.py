"""The index of session entries, and a run's version."""

import sqlite3
from contextlib import closing
from uuid import UUID

import pytest

from memories.models import Status
from memories.sessions import index, store
from tenants.redis import redis_client, tenant_key
from tests.erasure.support import hold, release, request_erasure, say, status
from tests.support import ALL_SCOPES, eventually, succeeded


@pytest.fixture
def officer(team):
    return team.client("officer", scopes=ALL_SCOPES)


def stored(team, entry_id):
    return store.find_entry(team.tenant_id, UUID(entry_id))


def key_of(team, entry_id):
    return tenant_key(team.tenant_id, store.ENTRY_KEYS, entry_id)


def index_keys(team):
    return list(redis_client().scan_iter(tenant_key(team.tenant_id, index.INDEX_KEYS, "*")))


def as_the_first_release_left_it(team):
    redis_client().delete(store.INDEX_BUILT_KEY, *index_keys(team))


def test_erasing_and_holding_a_person_decodes_no_other_run(team, api, officer, monkeypatch):
    own = {say(api, "Kim said hello", userId="kim"), say(api, "Hello, Kim", speaker="assistant")}
    say(api, "Lee likes tea", run="other", userId="lee")
    store.indexed_ids(team.tenant_id)
    decoded, decode = set(), store.Entry.model_validate_json

    def noting(text):
        decoded.add(str(decode(text).id))
        return decode(text)

    monkeypatch.setattr(store.Entry, "model_validate_json", noting)
    placed = hold(officer, userId="kim")
    team.run_periodic_tasks()
    release(officer, placed)
    erasure_id = request_erasure(officer, userId="kim")
    team.run_jobs()
    assert (status(officer, erasure_id), decoded) == ("complete", own)


def test_entries_of_the_first_release_are_exported_held_and_erased(team, api, officer, tmp_path):
    kims, lees = say(api, "Kim said hello", userId="kim"), say(api, "Lee likes tea", run="other", userId="lee")
    as_the_first_release_left_it(team)
    (tmp_path / "export").write_bytes(officer.export())
    with closing(sqlite3.connect(tmp_path / "export")) as export:
        assert sorted(export.execute("SELECT text FROM session_entries")) == [("Kim said hello",), ("Lee likes tea",)]

    as_the_first_release_left_it(team)
    hold(officer, userId="lee")
    assert redis_client().ttl(key_of(team, lees)) == -1

    as_the_first_release_left_it(team)
    erasure_id = request_erasure(officer, userId="kim")
    assert api.found("Kim said hello", userId="kim", runId="r") == []
    team.run_jobs()
    assert (status(officer, erasure_id), stored(team, kims)) == ("complete", None)
    assert stored(team, lees).text == "Lee likes tea"


def test_an_erasure_takes_an_entry_that_the_index_lost(team, api, officer):
    api.remember("Kim likes tea", userId="kim")
    entry = say(api, "Kim said hello", userId="kim")
    store.indexed_ids(team.tenant_id)
    redis_client().delete(*index_keys(team))
    erasure_id = request_erasure(officer, userId="kim")
    team.run_jobs()
    assert (status(officer, erasure_id), stored(team, entry)) == ("complete", None)


def test_the_index_lasts_as_long_as_its_entries(team, api, officer):
    def lifetimes():
        return [redis_client().ttl(key) for key in index_keys(team)]

    entry = say(api, "Kim said hello", userId="kim", application="shop")
    assert lifetimes() == [pytest.approx(48 * 3600, abs=60)] * 6
    placed = hold(officer, userId="kim")
    assert lifetimes() == [-1] * 6
    release(officer, placed)
    assert lifetimes() == [pytest.approx(48 * 3600, abs=60)] * 6
    store.remove_entries(team.tenant_id, [stored(team, entry)])
    assert lifetimes() == []


def test_an_expired_entry_leaves_the_index(team, api):
    old, kept = say(api, "An old step", run="old"), say(api, "A later step")
    run_id = stored(team, kept).run_id
    redis_client().pexpire(key_of(team, old), 500)
    store.add_to_index(team.tenant_id, [old])
    eventually(lambda: store.runs_with(team.tenant_id) == {run_id})
    say(api, "A new step")
    assert {redis_client().zcard(key) for key in index_keys(team)} == {2}


def test_a_turn_is_found_by_the_person_that_it_is_later_given(team, api):
    named, reply = say(api, "Kim said hello", userId="kim"), say(api, "Hello, Kim", speaker="assistant")
    succeeded(api.post("/v1/runs/r/consolidate"))
    team.run_jobs()
    entries = store.tenant_entries(team.tenant_id, subject_id=stored(team, named).subject_id)
    assert [str(entry.id) for entry in entries] == [named, reply]


def test_the_version_of_a_run_changes_with_its_entries_and_only_then(team, api):
    first, second, third, fourth = (stored(team, say(api, f"Step {number}")) for number in range(4))
    tenant_id, seen = team.tenant_id, []
    changes = [
        lambda: as_the_first_release_left_it(team),
        lambda: say(api, "One more step"),
        lambda: store.set_status(tenant_id, [third], Status.QUARANTINED),
        lambda: store.replace_entries(tenant_id, [third.model_copy(update={"text": "Changed"})]),
        lambda: store.remove_entries(tenant_id, [fourth]),
        lambda: redis_client().pexpireat(key_of(team, first.id), 1),
        lambda: redis_client().pexpireat(key_of(team, second.id), 1),
        lambda: store.remove_entries(tenant_id, store.run_entries(tenant_id, first.run_id)),
    ]
    for change in changes:
        change()
        version = store.version(tenant_id, first.run_id)
        say(api, "A step of another run", run="other")
        assert version == store.version(tenant_id, first.run_id)
        assert version not in seen
        seen.append(version)
    assert seen[-1] is None
