"""In a run about one person, a turn with no `userId` is about that person."""

import pytest

from memories.sessions.store import remove_entries, tenant_entries
from tests.erasure.support import consolidate, hold, release, request_erasure, say, status, stored_texts
from tests.traces import traces_of

pytestmark = pytest.mark.slow

WAYS = ["kept entries", "entries", "messages"]


def talk(team, api, way, *turns):
    team.set_policy(keep_turns=way == "kept entries")
    write = (
        (lambda *said, **fields: api.remember(*said, kind="message", runId="r", **fields))
        if way == "messages"
        else None
    )
    return [
        write(text, speaker=speaker, userId=person) if write else say(api, text, speaker=speaker, userId=person)
        for speaker, person, text in turns
    ]


def order(canary):
    return [
        ("tool", None, f"Address on file: {canary} Street 1."),
        ("user", "maria", "Where will my order go?"),
        ("assistant", None, f"Your order ships to {canary}, Maria."),
        ("user", None, f"I prefer deliveries to my {canary} office."),
    ]


@pytest.mark.parametrize("is_consolidated", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_unnamed_turns_reach_no_one_else_and_go_with_the_person(team, api, officer, canary, way, is_consolidated):
    talk(team, api, way, *order(canary))
    note = api.remember("Orders ship on Mondays", runId="r")
    if is_consolidated:
        consolidate(team, api)
        assert canary not in api.search(f"where does the order ship, {canary}", userId="bob")["context"]
        assert canary in api.search(f"where does the order ship, {canary}", userId="maria")["context"]
    erasure = request_erasure(officer, userId="maria")
    team.run_jobs()
    assert status(officer, erasure) == "complete"
    assert traces_of(canary) == []
    assert note in api.listed()


def test_reply_is_the_persons_as_soon_as_it_is_written(team, api, canary):
    talk(team, api, "messages", *order(canary)[1:3])
    assert api.found(canary, userId="bob") == []


@pytest.mark.parametrize("way", WAYS)
def test_run_that_was_consolidated_before_its_person_was_named_becomes_theirs(team, api, officer, canary, way):
    talk(team, api, way, order(canary)[3])
    consolidate(team, api)
    talk(team, api, way, order(canary)[1])
    consolidate(team, api)
    assert canary not in api.search(f"deliveries to the {canary} office", userId="bob")["context"]
    remove_entries(team.tenant_id, tenant_entries(team.tenant_id))
    request_erasure(officer, userId="maria")
    team.run_jobs()
    assert traces_of(canary) == []


@pytest.mark.parametrize("way", WAYS)
def test_among_several_people_a_reply_goes_with_the_one_whom_it_answers(team, api, officer, canary, way):
    bobs = [("user", "bob", "And mine?"), ("assistant", None, "Yours goes to Tartu, Bob.")]
    talk(team, api, way, bobs[0], *order(canary)[1:3], *bobs)
    request_erasure(officer, userId="maria")
    team.run_jobs()
    assert canary not in stored_texts(team) and "Tartu" in stored_texts(team)


def test_note_about_a_person_does_not_make_a_teams_run_theirs(team, api, officer):
    say(api, "We decided to use Kafka for the event bus.", speaker="user")
    say(api, "Kim prefers tabs", kind="preference", userId="kim")
    consolidate(team, api)
    remove_entries(team.tenant_id, tenant_entries(team.tenant_id))
    request_erasure(officer, userId="kim")
    team.run_jobs()
    assert "Kafka" in api.search("what do we use for the event bus")["context"]


def test_hold_and_held_erasure_cover_unnamed_turns(team, api, officer, canary):
    *_, reply = talk(team, api, "entries", *order(canary)[1:3])
    placed = hold(officer, userId="maria")
    assert api.delete(f"/v1/memories/{reply}").json()["status"] == "held"
    request_erasure(officer, userId="maria")
    talk(team, api, "entries", order(canary)[3])
    assert api.get("/v1/runs/r/entries").json()["items"] == []
    release(officer, placed)
    team.run_jobs()
    assert traces_of(canary) == []
