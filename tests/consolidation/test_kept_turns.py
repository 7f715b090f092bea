"""The policy `keep_turns`."""

from memories.sessions import store
from tests.support import succeeded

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
