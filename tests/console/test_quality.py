import re
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from erasure.export.writing import export_workspace
from memories.models import Check, Link, Receipt
from memoryhub.observe import quality
from tenants.actor import member_actor
from tenants.models import Membership, Role
from tests.console.support import PRIVATE, page, signed_in
from tests.support import ALL_SCOPES, succeeded

pytestmark = pytest.mark.slow


def metrics():
    families = text_string_to_metric_families(Client().get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_the_screen_and_the_metrics_count_the_same_and_checks_count_in_neither(team, owner, monkeypatch):
    monkeypatch.setattr(quality, "RENEWAL_SECONDS", 600)
    before, api = metrics(), team.client(scopes=ALL_SCOPES)
    wrong, old, corrected = (api.remember(f"Refunds take {days} days") for days in (60, 14, 90))
    for verdicts in ({wrong: "wrong", old: "outdated", corrected: "wrong"}, {wrong: "wrong", old: "helpful"}):
        receipt = api.search("How long do refunds take?", limit=5)["receiptId"]
        for memory, verdict in verdicts.items():
            succeeded(api.post("/v1/feedback", receiptId=receipt, memoryId=memory, verdict=verdict))
    newer = api.remember("Refunds take 5 days", supersedes=corrected)
    api.remember("Kim likes tea", userId="kim")
    for query, person in (("Who tunes pianos?", None), ("who tunes pianos", None), ("Who tunes pianos?", "kim")):
        assert not api.found(query, userId=person)
    assert not api.found("Thanks!") and not api.found("How long do refunds take?", exclude=[wrong, old, newer])
    assert not api.found("Where is the lighthouse?")
    api.remember("The lighthouse is on the cape")
    assert api.found("where is the lighthouse")
    team.client(workspace="other").search("Who tunes harps?")
    decided, _ = (succeeded(api.post("/v1/conflicts", memoryIds=[wrong, other]))["id"] for other in (old, newer))
    succeeded(api.post(f"/v1/conflicts/{decided}/resolve", resolution="keep_both"))
    for query in ("Who tunes organs?", "How long do refunds take?"):
        check = succeeded(api.post("/v1/checks", query=query, expect=["5 days"]))["id"]
        succeeded(api.post(f"/v1/checks/{check}/run"))
    with team.context():
        Link.objects.filter(id=decided).update(created_at=timezone.now() - timedelta(days=8))

    shown = owner.get("/admin/quality/").context
    assert [chart.figure for chart in shown["charts"]] == ["44%", "3", "1", "1"]
    assert [count for count, _ in shown["charts"][3].values.values()][-10:] == [0, *[1] * 9]
    assert shown["counts"] == {"failing": 1, "passing": 1, "waiting": 0}
    assert [(row["count"], bool(row["receipt"].subject_id)) for row in shown["unanswered"]] == [(2, False), (1, True)]
    assert [(str(row["memory_id"]), row["wrong"], row["outdated"]) for row in shown["misleading"]] == [
        (wrong, 2, 0),
        (old, 0, 1),
    ]
    after = metrics()
    added = {
        ("memoryhub_checks", "failing"): 1,
        ("memoryhub_checks", "passing"): 1,
        ("memoryhub_checks_overdue",): 0,
        ("memoryhub_recalls_last_day", "empty"): 5,
        ("memoryhub_recalls_last_day", "answered"): 5,
        ("memoryhub_feedback_last_day", "wrong"): 3,
        ("memoryhub_feedback_last_day", "outdated"): 1,
        ("memoryhub_open_conflicts",): 1,
    }
    assert {name: after[name] - before[name] for name in added} == added
    monkeypatch.setattr(quality, "RENEWAL_SECONDS", 0)
    hurried = metrics()
    assert [hurried[name] for name in added] == [after[name] for name in added]
    (group,) = yaml.safe_load((Path(__file__).parents[2] / "deploy/alerts.yaml").read_text())["groups"]
    used = re.findall(r'(memoryhub_\w+)(?:\{\w+="(\w+)"\})?', " ".join(rule["expr"] for rule in group["rules"]))
    assert {name for name, _ in used} == {name for name, *_ in added}
    assert all((name, value) in after for name, value in used if value)


def test_a_block_is_not_called_misleading_for_the_tasks_that_failed(team, owner):
    api = team.client(scopes=ALL_SCOPES)
    block = succeeded(api.put("/v1/blocks/voice", text="Be brief and warm."))["id"]
    for query in ("Who tunes pianos?", "Where is the lighthouse?"):
        succeeded(api.post("/v1/outcomes", receiptId=api.search(query)["receiptId"], userVerdict="rejected"))
    assert succeeded(api.get(f"/v1/memories/{block}"))["trust"] < 0.4
    assert owner.get("/admin/quality/").context["misleading"] == []


def test_one_click_makes_a_check_whose_failure_is_explained_and_whose_private_words_stay_masked(team, api, owner):
    first = api.remember(f"The vault code is {PRIVATE}", visibility="agent")
    receipt = api.search("What is the vault code?")["receiptId"]
    assert page(Receipt, receipt, "check") in owner.get(page(Receipt, receipt)).text
    address = owner.post(page(Receipt, receipt, "check")).url
    check = address.split("/")[-3]
    assert PRIVATE not in owner.get(address).text and owner.get(page(Check, check, "edit")).status_code == 409
    team.run_jobs()
    api.remember("The vault has no code any more", supersedes=first)
    with team.context():
        Check.objects.update(passed_model_names="an-older-model")
    assert "It fails." in owner.post(page(Check, check, "run"), follow=True).text
    shown = owner.get("/admin/quality/").text
    assert all(words in shown for words in ("Private words", "Replaced by", "From an-older-model to"))
    assert PRIVATE not in shown + owner.get(address).text
    auditor = signed_in(team.tenant_id, Role.AUDITOR)
    with team.context():
        actor = member_actor(Membership.objects.get(user=auditor.user), Check.objects.get().workspace)
    with export_workspace(actor) as file:
        assert PRIVATE.encode() not in file.read()

    owner.post(f"/admin/reveal/{check}/", {"reason": "Updating it"})
    assert PRIVATE in owner.get(page(Check, check, "edit")).text
    owner.post(page(Check, check, "edit"), {"expect": "no code\r\nvault"})
    assert "It passes." in owner.post(page(Check, check, "run"), follow=True).text

    curator = team.client(scopes=ALL_SCOPES)
    curator.remember("Kim has zebrapox", userId="kim", visibility="user")
    leak_test = page(Check, succeeded(curator.post("/v1/checks", query="Who is ill?", forbid=["has zebrapox"]))["id"])
    waiting = owner.get(leak_test).text
    narrowed = curator.remember("Our supplier is Zebrapox Ltd")
    quoting = page(Check, succeeded(curator.post("/v1/checks", query="Our supplier?", expect=["Zebrapox Ltd"]))["id"])
    team.run_jobs()
    assert "has zebrapox" not in waiting + owner.get(leak_test).text
    assert "Private words" not in owner.get(quoting).text
    succeeded(curator.patch(f"/v1/memories/{narrowed}", visibility="agent"))
    assert "Private words" in owner.get(quoting).text

    empty = api.search("Who tunes pianos?", limit=3)["receiptId"]
    form = owner.post(page(Receipt, empty, "check")).url
    assert "Who tunes pianos?" in owner.get(form).text
    assert "needs a phrase" in owner.post(form, {"query": "Who tunes pianos?"}).text
    owner.post(form, {"query": "Who tunes pianos?", "expect": "Ines"})
    team.run_jobs()
    assert "No memory has held it" in owner.get("/admin/quality/").text
    with team.context():
        assert Check.objects.get(agent=None).request["limit"] == 3
