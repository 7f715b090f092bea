"""No one erases what they could not have erased directly, however long the erasure waits."""

import pytest

from erasure.requests import EraseInConsole, approve_erasure, erase_in_console
from tenants.keys import IssueKey, issue_key, rotate_key
from tenants.problems import Forbidden
from tenants.schema import ById
from tests.erasure.support import certificate, hold, member, release, request_erasure, status
from tests.support import Api, succeeded

CURATED = [{"kind": "block", "key": "rules"}, {"kind": "skill", "key": "greet"}, {"visibility": "tenant"}]


@pytest.mark.slow
@pytest.mark.parametrize("wait", ["hold", "approval"])
def test_delayed_cascade_keeps_to_its_requesters_person(team, api, officer, wait):
    hers = api.remember("Kim runs the night shift", userId="kim")
    shared = api.remember("So the gate is open at night", dependsOn=[hers])
    his = api.remember("Bob drives her home", userId="bob", dependsOn=[hers])
    bound = team.client(user_id="kim", scopes=["read", "forget", "govern"])
    if wait == "hold":
        placed = hold(officer, userId="kim")
        answer = bound.delete(f"/v1/memories/{hers}?cascade=true").json()
        release(officer, placed)
    else:
        team.set_policy(erasure_needs_approval=True)
        answer = succeeded(bound.post("/v1/erasures", userId="kim", cascade=True))
        approve_erasure(member(team, 1), ById(id=answer["id"]))
    team.run_jobs()
    assert (answer["spared"], set(api.listed())) == ([shared], {shared, his})
    assert succeeded(api.get(f"/v1/memories/{his}"))["flaggedAt"]


@pytest.mark.slow
@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize("curated", CURATED, ids=str)
def test_default_key_cascades_into_nothing_that_needs_curate(team, api, officer, curated, is_held):
    fact = api.remember("We ship on Mondays")
    dependent = officer.remember("Promise Monday shipping", dependsOn=[fact], metadata={"description": "d"}, **curated)
    placed = is_held and hold(officer, memoryId=fact)
    assert api.delete(f"/v1/memories/{fact}?cascade=true").json()["spared"] == [dependent]
    if placed:
        release(officer, placed)
    team.run_jobs()
    assert api.get(f"/v1/memories/{fact}").status_code == 404
    assert succeeded(api.get(f"/v1/memories/{dependent}"))["flaggedAt"]


@pytest.mark.parametrize("curated", CURATED, ids=str)
def test_default_key_neither_deletes_nor_ends_what_needs_curate(team, officer, curated):
    memory = officer.remember("Promise Monday shipping", metadata={"description": "d"}, **curated)
    same_agent, path = team.client("officer"), f"/v1/memories/{memory}"
    attempts = [same_agent.delete(path), same_agent.patch(path, expiresAt="2020-01-01")]
    attempts.append(same_agent.patch(path, visibility="private"))
    assert [attempt.json().get("code") for attempt in attempts] == ["missing_scope"] * 3
    hold_by_govern = team.client(scopes=["govern"]).post("/v1/holds", memoryId=memory, reason="A dispute")
    assert hold_by_govern.status_code == 201
    assert officer.delete(path).json()["status"] == "held"


def test_key_counts_as_the_member_who_issued_or_rotated_it(team, api):
    team.set_policy(erasure_needs_approval=True)
    api.remember("Likes tea", userId="kim")
    owner, second = member(team, 1), member(team, 2)
    request = IssueKey(workspace_ids=[owner.workspace_id], agent_ids=[team.actor().agent_id], scopes=["govern"])
    for key in (issue_key(owner, request), rotate_key(owner, ById(id=issue_key(second, request).id))):
        erasure = request_erasure(Api(key.api_key), userId="kim")
        with pytest.raises(Forbidden, match="second person"):
            approve_erasure(owner, ById(id=erasure))
    approve_erasure(second, ById(id=erasure))
    team.run_jobs()
    assert certificate(Api(key.api_key), erasure)["approvedBySecondPerson"]


def test_waiting_request_says_that_nothing_is_hidden_yet_and_can_be_cancelled(team, api, officer):
    team.set_policy(erasure_needs_approval=True)
    memory = api.remember("Likes tea", userId="kim")
    hold(officer, userId="kim")
    answer = succeeded(officer.post("/v1/erasures", userId="kim"))
    assert "nothing is hidden" in answer["warnings"][0] and api.listed() == [memory]
    assert api.post(f"/v1/erasures/{answer['id']}/cancel").status_code == 403
    succeeded(officer.post(f"/v1/erasures/{answer['id']}/cancel"))
    assert status(officer, answer["id"]) == "cancelled"

    everywhere = erase_in_console(member(team, 1), EraseInConsole(reach="person", user_id="kim")).id
    assert officer.post(f"/v1/erasures/{everywhere}/cancel").json()["code"] == "other_workspace"
