import pytest

from tests.erasure.support import consolidate, request_erasure, say, stored_texts
from tests.support import succeeded


@pytest.mark.slow
@pytest.mark.parametrize("target", [{"runId": "r"}, {"userId": "kim"}, {"application": "shop"}])
def test_entry_that_waited_through_an_erasure_is_refused(team, api, officer, target):
    where = {"userId": "kim", "application": "shop"}
    say(api, "An early turn", **where)
    request_erasure(officer, **target)
    team.run_jobs()
    late = api.post("/v1/runs/r/entries", text="A late turn", queuedSeconds=600, **where)
    assert (late.status_code, late.json()["code"]) == (409, "erased")
    say(api, "Said afterwards", queuedSeconds=0, **where)
    say(api, "Said by another", run="other", userId="bea", queuedSeconds=600)
    say(team.client(workspace="other"), "Said elsewhere", queuedSeconds=600, **where)
    assert stored_texts(team).strip() == "Said afterwards Said by another Said elsewhere"


def test_entry_that_waited_loses_a_statement_that_was_erased_meanwhile(team, api, officer):
    succeeded(officer.delete(f"/v1/memories/{api.remember('The vault code is quince.')}"))
    say(api, "Deploys need the VPN. The vault code is quince.", speaker="user", queuedSeconds=600)
    assert "VPN" in api.search("VPN for deploys", runId="r")["context"]
    consolidate(team, api)
    assert "VPN" in stored_texts(team) and "quince" not in stored_texts(team)
