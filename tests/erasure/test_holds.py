"""A hold that is accepted is honoured, and what it was too late for is said."""

from datetime import datetime, timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from erasure.proof.signing import is_intact
from erasure.purge.job import purge_in_steps
from memories.models import Memory, Receipt
from tenants.problems import Unavailable
from tests.erasure.support import certificate, consolidate, hold, release, request_erasure, say, status, stored_texts
from tests.support import ALL_SCOPES, succeeded
from tests.traces import traces_of

PLACE = {"userId": "kim", "runId": "r", "application": "shop", "source": "notes.txt"}
HOLDS = [*({name: value} for name, value in PLACE.items()), {"wholeWorkspace": True}]


def notes(api, count):
    return [api.remember(f"Note number {number}", **PLACE) for number in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("held", HOLDS, ids=str)
def test_hold_saves_all_that_a_waiting_purge_has_not_begun_on(team, api, officer, large_erasures, held):
    notes(api, 3)
    erasure = request_erasure(officer, userId="kim")
    placed = hold(officer, **held)
    assert (placed["stoppedErasures"], placed["alreadyErased"]) == ([erasure], [])
    team.run_jobs()
    assert (status(officer, erasure), stored_texts(team).count("Note"), api.listed()) == ("held", 3, [])
    assert len(succeeded(officer.get("/v1/people/kim/export"))["memories"]) == 3

    release(officer, placed)
    team.run_jobs()
    assert (certificate(officer, erasure)["counts"]["memories"], stored_texts(team)) == (3, "")


@pytest.mark.slow
@pytest.mark.parametrize("held", HOLDS, ids=str)
def test_hold_in_the_middle_of_a_purge_keeps_the_rest_and_says_what_is_gone(team, api, officer, large_erasures, held):
    notes(api, 5)
    erasure = request_erasure(officer, userId="kim")
    purge = purge_in_steps(team.tenant_id, erasure)
    next(purge), next(purge)
    placed = hold(officer, **held)
    assert placed["alreadyErased"] == [{"erasureId": erasure, "memories": 2, "sessionEntries": 0}]
    assert "Already gone" in placed["warnings"][-1]
    list(purge)
    team.run_jobs()
    assert (status(officer, erasure), stored_texts(team).count("Note")) == ("held", 3)
    assert officer.post(f"/v1/erasures/{erasure}/cancel").json()["code"] == "begun"


@pytest.mark.parametrize("hold_comes_first", [True, False])
def test_a_certificate_says_when_the_data_left_recall_however_long_a_hold_kept_it(
    team, api, officer, large_erasures, hold_comes_first
):
    notes(api, 3)
    say(api, "I like tea.", userId="kim", speaker="user")
    placed = hold_comes_first and hold(officer, userId="kim")
    erasure = request_erasure(officer, userId="kim")
    answered_at = timezone.now()
    placed = placed or hold(officer, userId="kim")
    api.remember("Written while it waits", userId="kim")
    release(officer, hold(officer, application="unrelated"))
    assert api.search("tea, notes, written", userId="kim", runId="r")["items"] == []

    release(officer, placed)
    team.run_jobs()
    signed = certificate(officer, erasure)
    requested_at, hidden_at = (datetime.fromisoformat(signed[name]) for name in ("requestedAt", "hiddenAt"))
    assert requested_at <= hidden_at <= answered_at
    assert (signed["version"], is_intact(signed), stored_texts(team)) == (1, True, "")


def test_a_certificate_does_not_claim_that_what_escaped_being_withheld_was_hidden(team, api, officer, monkeypatch):
    say(api, "I like tea.", userId="kim", speaker="user")
    placed = hold(officer, userId="kim")
    with monkeypatch.context() as patch:
        patch.setattr("erasure.redaction.set_status", Mock(side_effect=Unavailable("Redis is down.")))
        erasure = request_erasure(officer, userId="kim")
    released_at = timezone.now()
    release(officer, placed)
    team.run_jobs()
    assert datetime.fromisoformat(certificate(officer, erasure)["hiddenAt"]) >= released_at


def test_hold_that_comes_after_a_delete_or_an_erasure_says_so(team, api, officer):
    first, _ = notes(api, 2)
    deleted = succeeded(api.delete(f"/v1/memories/{first}"))["erasureId"]
    placed = hold(officer, userId="kim")
    assert placed["alreadyErased"] == [{"erasureId": deleted, "memories": 1, "sessionEntries": 0}]
    release(officer, placed)
    team.run_jobs()
    erasure = request_erasure(officer, userId="kim")
    team.run_jobs()
    assert hold(officer, userId="kim")["alreadyErased"] == [{"erasureId": erasure, "memories": 1, "sessionEntries": 0}]


def test_hold_on_a_run_that_is_not_consolidated_keeps_the_words_of_a_deleted_fact(team, api, officer, canary):
    fact = api.remember(f"I am allergic to {canary}.", userId="kim")
    say(api, f"I am allergic to {canary}. We will sit outside.", userId="kim", speaker="user")
    placed = hold(officer, runId="r")
    erasure = api.delete(f"/v1/memories/{fact}").json()["erasureId"]
    team.run_jobs()
    assert status(officer, erasure) == "held" and canary in stored_texts(team)
    assert succeeded(api.get("/v1/runs/r/entries"))["items"][0]["text"] == "[withheld] We will sit outside."
    release(officer, placed)
    team.run_jobs()
    assert (status(officer, erasure), traces_of(canary)) == ("complete", [])


def test_hold_on_someone_else_stops_nothing_and_keeps_their_queries(team, api, officer):
    shared = api.remember("The shop opens at nine")
    api.remember("Likes jazz", userId="bea")
    api.search("when does the shop open", userId="bea")
    erasure = succeeded(api.delete(f"/v1/memories/{shared}"))["erasureId"]
    assert hold(officer, userId="bea")["stoppedErasures"] == []
    team.run_jobs()
    assert certificate(officer, erasure)["notCovered"][-1].endswith("a legal hold on something else keeps: 1.")
    with team.context():
        assert Receipt.objects.get().request["query"] == "when does the shop open"


@pytest.mark.slow
@pytest.mark.parametrize("name", PLACE)
def test_held_erasure_covers_what_is_written_until_it_runs(team, api, officer, canary, name):
    notes(api, 1)
    placed = hold(officer, **{name: PLACE[name]})
    erasure = request_erasure(officer, **{name: PLACE[name]})
    later = succeeded(api.post("/v1/memories", text=f"Moved to {canary}", **PLACE))
    assert later["state"] == "withheld"
    if name != "source":
        say(api, f"I now live in {canary}.", userId="kim", application="shop", speaker="user")
        succeeded(
            api.post(
                "/v1/conversations",
                messages=[{"role": "user", "content": canary}],
                userId="kim",
                runId="r",
                application="shop",
            )
        )
        team.run_jobs()
    assert api.found("where did she move, and the note", userId="kim", runId="other") == api.listed() == []
    assert succeeded(api.get("/v1/runs/r/entries"))["items"] == []
    assert canary in stored_texts(team)

    release(officer, placed)
    team.run_jobs()
    assert status(officer, erasure) == "complete"
    assert traces_of(canary) == []


def test_certificate_counts_what_was_written_after_the_erasure_began(team, api, officer):
    notes(api, 1)
    erasure = request_erasure(officer, userId="kim")
    later = api.remember("Kim is back", userId="kim")
    team.run_jobs()
    assert api.listed() == [later]
    assert certificate(officer, erasure)["notCovered"][-1].endswith("written after it had begun: 1.")


def test_hold_on_a_person_reaches_a_workspace_that_is_made_later(team, officer):
    placed = hold(officer, userId="kim")
    team.set_policy("later", retention_days={"fact": 1}, query_retention_days=1)
    there = team.client(workspace="later", scopes=ALL_SCOPES)
    deleted, aged = (there.remember(text, userId="kim") for text in ("Likes tea", "Likes jazz"))
    there.search("tea", userId="kim")
    assert there.delete(f"/v1/memories/{deleted}").json()["status"] == "held"
    with team.context():
        Memory.objects.update(recorded_at=timezone.now() - timedelta(days=2))
        Receipt.objects.update(created_at=timezone.now() - timedelta(days=2))
    team.run_periodic_tasks()
    team.run_jobs()
    assert there.listed(kinds="fact") == [aged]
    with team.context():
        assert Receipt.objects.get().request
    assert [each["id"] for each in succeeded(there.get("/v1/holds"))["items"]] == [placed["id"]]
    assert there.delete(f"/v1/holds/{placed['id']}").json()["code"] == "other_workspace"
    assert succeeded(team.client(workspace="third", scopes=ALL_SCOPES).get("/v1/holds"))["items"] == []


def test_released_hold_keeps_its_history_and_loses_the_name_with_the_person(team, api, officer, canary):
    api.remember("Likes tea", userId=canary)
    release(officer, hold(officer, userId=canary, reason=f"{canary} sues", reference="CASE-12"))
    assert succeeded(officer.get("/v1/holds"))["items"] == []
    (past,) = succeeded(officer.get("/v1/holds", includeReleased=True))["items"]
    assert (past["target"], past["reason"], past["reference"]) == (canary, f"{canary} sues", "CASE-12")
    assert past["placedByKey"] == past["releasedByKey"] is not None and past["placedAt"] < past["releasedAt"]

    request_erasure(officer, userId=canary)
    team.run_jobs()
    assert succeeded(officer.get("/v1/holds", includeReleased=True))["items"] == [past | {"target": None, "reason": ""}]
    assert traces_of(canary) == []


def test_cancelled_erasure_gives_back_all_as_it_was(team, api, officer):
    say(api, "I am allergic to walnuts.", userId="kim", speaker="user")
    consolidate(team, api)
    old = api.remember("Lives in Tartu", userId="kim", key="home")
    doubtful = api.remember("Is the chief executive", userId="kim")
    succeeded(officer.post("/v1/quarantines", memoryIds=[doubtful]))
    before = succeeded(api.get("/v1/memories", limit=500))["items"]
    placed, erasure = hold(officer, userId="kim"), request_erasure(officer, userId="kim")
    new = api.remember("Lives in Oslo", userId="kim", key="home")
    say(api, "Hello again.", run="later", userId="kim")

    assert succeeded(officer.post(f"/v1/erasures/{erasure}/cancel", reason="Withdrawn"))["status"] == "cancelled"
    after = {each["id"]: each["text"] for each in succeeded(api.get("/v1/memories", limit=500))["items"]}
    assert after == {each["id"]: each["text"] for each in before if each["id"] != old} | {new: "Lives in Oslo"}
    assert [len(succeeded(api.get(f"/v1/runs/{run}/entries"))["items"]) for run in ("r", "later")] == [1, 1]
    release(officer, placed)
    team.run_jobs()
    assert "walnuts" in api.search("what is she allergic to", userId="kim")["context"]
    assert api.get(f"/v1/memories/{doubtful}").status_code == 404
    assert officer.post(f"/v1/erasures/{erasure}/cancel").status_code == 409


@pytest.mark.slow
def test_cancelled_delete_puts_the_words_back_unless_another_erasure_has_them(team, api, officer):
    say(api, "I am allergic to walnuts. We will sit outside.", userId="kim", speaker="user")
    consolidate(team, api)
    fact = api.found("allergic to walnuts", userId="kim", kinds=["fact"])[0]
    hold(officer, userId="kim")
    deletion = api.delete(f"/v1/memories/{fact}").json()["erasureId"]
    erasure = request_erasure(officer, userId="kim")
    succeeded(officer.post(f"/v1/erasures/{erasure}/cancel"))
    reads = lambda: str([succeeded(api.get(path)) for path in ("/v1/memories", "/v1/runs/r/entries")])  # noqa: E731
    assert "sit outside" in reads() and "walnuts" not in reads()
    succeeded(officer.post(f"/v1/erasures/{deletion}/cancel"))
    team.run_jobs()
    assert reads().count("I am allergic to walnuts. We will sit outside.") == 2
    assert len(api.listed(kinds="profile")) == 1
