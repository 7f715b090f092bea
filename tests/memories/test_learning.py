from datetime import timedelta

import pytest
from django.utils import timezone

from memories.learning.lifecycle import mark_unused_stale
from memories.models import Memory
from tests.support import succeeded

QUERY = "How do I fix the flaky checkout test?"


@pytest.fixture
def ranked(api):
    for remedy in ("seeding the clock", "clearing the cache", "pinning the locale"):
        api.remember(f"Fix the flaky checkout test by {remedy}.")
    return api.found(QUERY)


def report(api, receipt=None, **fields):
    return succeeded(api.post("/v1/outcomes", receiptId=receipt or api.search(QUERY)["receiptId"], **fields))


def judge(api, memory_id, verdict):
    return succeeded(
        api.post("/v1/feedback", receiptId=api.search(QUERY)["receiptId"], memoryId=memory_id, verdict=verdict)
    )


def recalled(api, memory_id):
    return next(item for item in api.search(QUERY, explain=True)["items"] if item["id"] == memory_id)


def test_an_outcome_credits_what_was_delivered_by_rank_and_only_once(api, ranked):
    receipt = api.search(QUERY, limit=2, runId="r")["receiptId"]
    first, second = report(api, receipt, testsPassed=True)["credited"]
    assert [first["id"], second["id"]] == ranked[:2] and first["amount"] > second["amount"]
    assert report(api, receipt, testsPassed=True) == {"credited": [], "penalised": []}
    assert succeeded(api.post("/v1/outcomes", runId="r", testsPassed=True))["credited"] == []
    assert recalled(api, ranked[0])["explain"]["trust"] > recalled(api, ranked[2])["explain"]["trust"] == 0
    (listed,) = succeeded(api.get("/v1/receipts", runId="r", memoryId=ranked[1]))["items"]
    assert listed == succeeded(api.get(f"/v1/receipts/{receipt}")) and listed["outcomes"][0]["succeeded"]


def test_a_changed_signal_replaces_the_earlier_one(api, ranked):
    receipt = api.search(QUERY)["receiptId"]
    report(api, receipt, testsPassed=True)
    report(api, receipt, testsPassed=False)
    (credit,) = succeeded(api.get(f"/v1/memories/{ranked[0]}/trust"))["items"]
    assert credit["verdict"] == "failure" and credit["trust"] < 0.5


def test_used_ids_take_all_the_credit(api, ranked):
    assert [each["id"] for each in report(api, userVerdict="accepted", usedIds=ranked[2:])["credited"]] == ranked[2:]
    report(api, userVerdict="accepted", usedIds=ranked[2:])
    assert api.found(QUERY)[0] == ranked[2]


def test_only_the_agents_own_receipt_and_its_deliveries_count(api, team, ranked):
    receipt = api.search(QUERY, limit=1)["receiptId"]
    assert team.client("bob").post("/v1/outcomes", receiptId=receipt, testsPassed=False).status_code == 404
    assert api.post("/v1/outcomes", receiptId=receipt, testsPassed=True, usedIds=ranked[1:]).status_code == 400
    assert api.post("/v1/feedback", receiptId=receipt, memoryId=ranked[1], verdict="wrong").status_code == 400


def test_one_agent_cannot_bury_a_memory(api, team, ranked):
    api.remember("The office closes at six.")
    for _ in range(25):
        judge(api, ranked[0], "wrong")
    other = team.client("bob")
    assert other.found(QUERY).index(ranked[0]) == 2 and recalled(other, ranked[0])["trust"] > 0.25


def test_a_new_memory_gets_its_chance_when_the_favourite_fails(api, ranked):
    for _ in range(5):
        report(api, testsPassed=True)
    new = api.remember("Fix the flaky checkout test by mocking the network.")
    assert new in api.found(QUERY)
    firsts = set()
    for _ in range(12):
        report(api, testsPassed=False)
        firsts.add(api.found(QUERY)[0])
    assert new in firsts


def test_an_outdated_memory_is_stale_until_it_helps_again(api, ranked):
    judge(api, ranked[0], "outdated")
    assert recalled(api, ranked[0])["stale"] and "may be out of date" in api.search(QUERY)["context"]
    judge(api, ranked[0], "helpful")
    assert not recalled(api, ranked[0])["stale"]


def test_a_memory_that_is_never_recalled_goes_stale(api, team, ranked):
    unused = api.remember("The office closes at six.")
    with team.context():
        Memory.objects.update(recorded_at=timezone.now() - timedelta(days=181))
        mark_unused_stale.enqueue()
    team.run_jobs()
    states = {each["id"]: each["state"] for each in succeeded(api.get("/v1/memories"))["items"]}
    assert states == dict.fromkeys(ranked, "active") | {unused: "stale"}
