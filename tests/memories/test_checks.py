import sqlite3
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from memories.checks import phrases, running
from memories.models import Check, CheckPhrase, Credit, Memory, Receipt
from tenants.models import Event, Job, Subject, Usage
from tests.erasure.support import certificate, hold, release, request_erasure, status
from tests.support import ALL_SCOPES, succeeded
from tests.traces import traces_of


@pytest.fixture
def api(team):
    return team.client("ada", scopes=ALL_SCOPES)


def make(api, query, **fields):
    return succeeded(api.post("/v1/checks", query=query, **fields))["id"]


def run(api, check):
    return succeeded(api.post(f"/v1/checks/{check}/run"))


def listed(api, field="id", **filters):
    return [item[field] for item in succeeded(api.get("/v1/checks", **filters))["items"]]


def test_a_check_follows_corrections_and_leaves_no_trace_in_learning(team, api):
    api.remember("Refunds take 14 days.\nThey go to the card.", key="refunds")
    request = {"expect": ["14 DAYS. they go"], "forbid": ["store credit"], "limit": 5}
    check = make(api, "How long do refunds take?", **request)
    again = api.post("/v1/checks", query="How long do refunds take?", **request)
    assert (again.status_code, again.json()["id"], again.json()["passed"]) == (200, check, None)
    assert run(api, check)["passed"]

    api.remember("Refunds take 60 days, as store credit.", key="refunds")
    result = run(api, check)
    assert (result["passed"], result["missing"], result["forbidden"]) == (False, request["expect"], request["forbid"])
    assert "60 days" in result["context"] and listed(api, state="failing") == [check]
    assert succeeded(api.patch(f"/v1/checks/{check}", expect=["60 days"], forbid=[]))["state"] == "waiting"
    team.run_jobs()
    assert listed(api, "passed") == [True]
    with team.context():
        assert not Receipt.objects.exists() and not Credit.objects.exists()
        assert set(Memory.objects.values_list("trust", flat=True)) == {0.5}
        events = Event.objects.filter(target_id=check).order_by("position").values_list("type", flat=True)
        assert list(events) == ["check.created", "check.failed", "check.changed"]

    for bad, field in (
        ({}, "expect"),
        ({"expect": [" "]}, "expect.0"),
        ({"expect": ["a b"], "forbid": ["B"]}, "forbid"),
    ):
        assert list(api.post("/v1/checks", query="x", **bad).json()["errors"]) == [field]
    succeeded(api.delete(f"/v1/checks/{check}"))
    assert api.post(f"/v1/checks/{check}/run").status_code == 404


def test_workers_run_checks_daily_and_after_a_change_of_model_and_one_fault_stops_no_other(
    team, api, settings, monkeypatch
):
    monkeypatch.setattr(running, "AT_ONCE", 2)
    api.remember("Releases go out on Tuesdays")
    checks = [make(api, f"When do releases go out{'?' * marks}", expect=["Tuesdays"]) for marks in range(3)]

    def run_by_workers(**options):
        began = timezone.now()
        running.plan_checks(team.tenant_id)
        team.run_jobs(**options)
        with team.context():
            return Check.objects.filter(checked_at__gte=began).count()

    with team.context():
        used = Usage.objects.get().operations
    assert [run_by_workers(), run_by_workers()] == [3, 0]
    with team.context():
        assert all(
            timedelta(hours=23) < each.due_at - timezone.now() < timedelta(days=1) for each in Check.objects.all()
        )
        assert running.next_check(timezone.now()) == [Check.objects.earliest("due_at").due_at]
        Check.objects.filter(id=checks[0]).update(due_at=timezone.now())
    assert run_by_workers() == 1
    settings.EMBEDDING = settings.EMBEDDING | {"query_prefix": "question: "}
    assert [run_by_workers(), run_by_workers()] == [3, 0]

    with team.context():
        assert Usage.objects.get().operations == used
        Check.objects.update(due_at=timezone.now())
        Check.objects.filter(id=checks[0]).update(request={}, due_at=timezone.now() - timedelta(1))
    assert run_by_workers(may_fail=True) + run_by_workers(may_fail=True) == 2
    with team.context():
        assert Job.objects.filter(kind="run_checks").exclude(error="").count() == 1


def test_a_check_tells_its_maker_of_nothing_hidden(team, api):
    secret = api.remember("The merger with Norvik closes in May", visibility="private")
    api.remember("Bea is leaving for Norvik", userId="bea")
    bob, kim = team.client("bob", scopes=ALL_SCOPES), team.client("ada", scopes=ALL_SCOPES, user_id="kim")
    guess = make(bob, "When does the merger close?", expect=["merger with Norvik"])
    bound = make(kim, "Who is leaving?", allUsers=True, expect=["leaving for Norvik"])
    leak_test = make(api, "Who is leaving?", userId="kim", forbid=["Bea is leaving"])
    assert [run(*each)["passed"] for each in ((bob, guess), (kim, bound), (api, leak_test))] == [False, False, True]
    assert (listed(bob), listed(kim), listed(api)) == ([guess], [bound], [leak_test, bound])
    assert kim.post("/v1/checks", query="x", userId="bea", expect=["x"]).status_code == 403
    assert bob.post(f"/v1/checks/{leak_test}/run").status_code == kim.get(f"/v1/checks/{leak_test}").status_code == 404
    blind = team.client("ada", scopes=["curate"])
    for answer in (blind.post("/v1/checks", query="x", expect=["x"]), blind.post(f"/v1/checks/{bound}/run")):
        assert answer.json()["code"] == "missing_scope"

    numbered = make(bob, "Is it 14 days?", expect=["14 days"])
    succeeded(api.delete(f"/v1/memories/{secret}"))
    request_erasure(api, userId="14")
    request_erasure(api, userId="bea")
    team.run_jobs()
    assert (listed(bob), listed(api)) == ([numbered, guess], [bound])
    assert listed(bob, "expect") == [["14 days"], ["merger with Norvik"]]
    assert listed(kim, "expect") == [["leaving for Norvik"]]


def test_a_receipt_becomes_a_check_that_expects_what_served_and_forbids_what_misled(team, api):
    api.remember("Hello. Boots are refunded to the card within five days. Thanks.", userId="kim")
    wrong = api.remember("Boots are refunded as store credit")
    narrowed = team.client("bob").remember("Boots are refunded twice, by a bug")
    receipt = api.search("How are boots refunded?", userId="kim", runId="r", limit=5)["receiptId"]
    for memory, verdict in ((wrong, "wrong"), (narrowed, "outdated")):
        succeeded(api.post("/v1/feedback", receiptId=receipt, memoryId=memory, verdict=verdict))
    succeeded(team.client("bob").patch(f"/v1/memories/{narrowed}", visibility="agent"))
    check = succeeded(api.post(f"/v1/receipts/{receipt}/check"))
    assert check["expect"] == ["Boots are refunded to the card within five days."]
    assert check["forbid"] == ["Boots are refunded as store credit"]
    assert sorted(check["search"]) == ["askedAt", "limit", "query", "userId"]
    assert succeeded(api.post(f"/v1/receipts/{receipt}/check"))["id"] == check["id"]
    assert not run(api, check["id"])["passed"]
    api.remember("Boots are never refunded as vouchers", supersedes=wrong)
    assert run(api, check["id"])["passed"]

    empty = api.search("Who tunes the piano?")["receiptId"]
    assert api.post(f"/v1/receipts/{empty}/check").json()["code"] == "nothing_to_quote"
    assert team.client("bob", scopes=ALL_SCOPES).post(f"/v1/receipts/{receipt}/check").status_code == 404


@pytest.mark.slow
def test_a_phrase_loses_the_words_of_an_erased_memory_and_still_applies(team, api):
    text = "The vault code is Zqxvolt-77"
    memory = api.remember(text)
    api.remember("The vault is in the cellar")
    entry = succeeded(api.post("/v1/runs/r/entries", text="The spare code is Zqxamp-12"))["id"]
    check = make(api, "What opens the vault?", expect=["code is zqxvolt-77", "vault"], forbid=["unrelated words"])
    never_run = make(api, "Which code?", forbid=[f"{text}, they say", "Zqxamp-12"])
    for each in (memory, entry):
        succeeded(api.delete(f"/v1/memories/{each}"))
    team.run_jobs()
    assert traces_of("zqxvolt") == traces_of("zqxamp") == []
    result = run(api, check)
    assert (result["expect"], result["forbid"]) == (["[erased]", "vault"], ["unrelated words"])
    assert (result["missing"], run(api, never_run)["passed"]) == (["[erased]"], True)
    succeeded(api.patch(f"/v1/checks/{check}", expect=["[erased]"]))
    api.remember(f"Again: {text}")
    assert run(api, check)["passed"]


@given(st.text("aB ßÉ\n語", max_size=12), st.text("aB ßÉ\n語", min_size=1, max_size=3).filter(str.strip))
def test_a_sealed_phrase_is_found_just_where_its_words_were(team, text, words):
    phrase, context = CheckPhrase(text=words), phrases.plain(text)
    with team.context():
        was_found = phrases.holds(context, phrase)
        phrases.seal(phrase)
        assert (phrase.text, phrases.holds(context, phrase)) == ("", was_found)


@pytest.mark.slow
def test_checks_are_exported_held_and_erased_with_their_person(team, api, tmp_path):
    shared = api.remember("Parcels go by Zqxpost")
    about = make(api, "What does she drink?", userId="zqxkim", expect=["Zqxtea"])
    naming = make(api, "Is Zqxkim a customer?", forbid=["no"])
    beas = make(api, "How do parcels go?", userId="bea", expect=["Zqxpost"])
    export = succeeded(api.get("/v1/people/zqxkim/export", page=True, blackOut="drink"))
    assert [(each["request"]["query"], each["expect"]) for each in export["checks"]] == [
        ("What does she [withheld]?", ["Zqxtea"])
    ]
    assert "should hold: Zqxtea" in export["html"]
    (file := tmp_path / "export.sqlite").write_bytes(api.export())
    with sqlite3.connect(file) as database:
        assert database.execute(
            "SELECT count(*) FROM checks JOIN check_phrases ON owner_id = checks.id"
        ).fetchone() == (3,)
    file.unlink()

    holds = [hold(api, userId=person) for person in ("zqxkim", "bea")]
    for answer in (api.delete(f"/v1/checks/{about}"), api.patch(f"/v1/checks/{about}", expect=["x"])):
        assert (answer.status_code, answer.json()["code"]) == (409, "held")
    cancelled = request_erasure(api, userId="zqxkim")
    assert listed(api) == [beas]
    succeeded(api.post(f"/v1/erasures/{cancelled}/cancel"))
    assert listed(api) == [beas, naming, about]
    erasure, deletion = request_erasure(api, userId="zqxkim"), api.delete(f"/v1/memories/{shared}").json()["erasureId"]
    team.run_jobs()
    assert status(api, erasure) == "held" and traces_of("zqxtea") == ["memories_checkphrase"]
    assert listed(api, "expect") == [["Zqxpost"]] and "Checks that a legal hold" in str(certificate(api, deletion))

    release(api, holds[0])
    team.run_jobs()
    assert certificate(api, erasure)["counts"]["checks"] == 2
    assert traces_of("zqxtea") == traces_of("zqxkim") == []
    with team.context():
        assert list(Subject.objects.values_list("user_id", flat=True)) == ["bea"]
    release(api, holds[1])
    team.run_jobs()
    assert traces_of("zqxpost") == []
