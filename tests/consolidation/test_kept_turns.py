"""The policy `keep_turns`."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from memories.sessions import store
from tenants.redis import redis_client, tenant_key
from tests.support import ALL_SCOPES, succeeded

LINES = ("user: The heron came back to the pond today.", "tool: heron_count=1", "assistant: What a fine sight.")


def turns(api, **filters):
    return succeeded(api.get("/v1/memories", kinds="message", **filters))["items"][::-1]


def test_new_workspace_keeps_what_was_said_beyond_its_entries_and_no_tool_output(team, api, runs):
    runs.consolidate("walk", *LINES, userId="kim")
    store.remove_entries(team.tenant_id, store.tenant_entries(team.tenant_id))
    assert [f"{turn['speaker']}: {turn['text']}" for turn in turns(api)] == [LINES[0], LINES[2]]
    assert "heron came back" in api.search("Did the heron come back to the pond?", userId="kim")["context"]


def test_workspace_that_has_it_off_keeps_no_turn(team, api, runs):
    team.set_policy(keep_turns=False)
    assert runs.consolidate("walk", *LINES)["episodeId"]
    assert not turns(api)


def test_changing_another_setting_leaves_it_on(team):
    team.set_policy(idle_minutes=5)
    assert team.workspace("main").policy.keep_turns


def test_consolidating_again_keeps_each_turn_once(api, runs):
    runs.consolidate("walk", *LINES)
    runs.consolidate("walk")
    runs.consolidate("walk", "user: It caught a fish.")
    assert len(turns(api)) == 3


def test_kept_turn_has_the_audience_of_its_entry(team, api, runs):
    runs.consolidate("walk", LINES[0], userId="kim", visibility="private")
    assert len(turns(api, userId="kim")) == 1
    assert not turns(team.client("bob"), userId="kim")


def test_reply_that_names_no_one_is_kept_as_about_the_person_whom_it_answers(api, runs):
    runs.say("walk", LINES[0], userId="kim")
    runs.consolidate("walk", LINES[2])
    assert [turn["userId"] for turn in turns(api)] == ["kim", "kim"]


def test_deleted_turn_is_not_kept_again(team, api, runs):
    runs.consolidate("walk", *LINES)
    succeeded(api.delete(f"/v1/memories/{turns(api)[0]['id']}"))
    team.run_jobs()
    runs.consolidate("walk", "user: It caught a fish.")
    assert "pond" not in str([turns(api), succeeded(api.get("/v1/runs/walk/entries"))])


FAR_ZONES = ["2025-03-01T09:00:00+17:00", "2025-03-01T09:00:00-23:59"]


def kept_times(team, api):
    succeeded(api.post("/v1/runs/r/consolidate"))
    team.run_jobs()
    return [datetime.fromisoformat(turn["occurredAt"]) for turn in turns(api)]


@pytest.mark.parametrize("said_at", FAR_ZONES)
def test_entry_that_the_first_release_stored_in_a_zone_that_postgresql_refuses_is_kept(team, api, said_at):
    entry = succeeded(api.post("/v1/runs/r/entries", text="The heron came back.", speaker="user"))
    key, redis = tenant_key(team.tenant_id, store.ENTRY_KEYS, entry["id"]), redis_client()
    redis.set(key, json.dumps(json.loads(redis.get(key)) | {"occurred_at": said_at}), keepttl=True)
    assert kept_times(team, api) == [datetime.fromisoformat(said_at)]


def export_with_an_entry(team, said_at):
    succeeded(team.client().post("/v1/runs/r/entries", text="The heron came back.", speaker="user"))
    now = datetime.now(datetime.fromisoformat(said_at).tzinfo).isoformat()
    with closing(sqlite3.connect(":memory:")) as export:
        export.deserialize(team.client(scopes=ALL_SCOPES).export())
        export.execute("UPDATE session_entries SET occurred_at = ?, recorded_at = ?", [said_at, now])
        export.commit()
        return export.serialize()


@pytest.mark.parametrize("said_at", FAR_ZONES)
def test_imported_entry_in_a_zone_that_postgresql_refuses_is_kept(team, new_team, said_at):
    officer = team.client(scopes=ALL_SCOPES)
    assert succeeded(officer.upload(export_with_an_entry(new_team(), said_at)))["rejected"] == []
    assert kept_times(team, officer) == [datetime.fromisoformat(said_at)]


def test_imported_entry_of_an_impossible_year_is_rejected_by_name(team, new_team):
    export = export_with_an_entry(new_team(), "0001-01-01T00:00:00+17:00")
    (rejected,) = succeeded(team.client(scopes=ALL_SCOPES).upload(export))["rejected"]
    assert "occurred_at" in rejected["reason"]
