"""Corrections, updates, conflicts and twins, as an operator sees and undoes them."""

import pytest

from memories.models import Delivery, Memory
from memories.statements.changes import supersede
from tenants.models import Role, Workspace
from tests.console.support import MARKUP, PRIVATE, links_in, mark_updated, signed_in


@pytest.mark.parametrize(
    ("said", "speaker"),
    [
        ({"sourceKind": "user", "speaker": "Kim"}, "Kim"),
        ({"sourceKind": "user"}, "user"),
        ({"sourceKind": "tool", "speaker": "crm"}, "crm"),
        ({"sourceKind": "agent"}, "ada"),
    ],
)
def test_a_correction_stays_the_words_of_whoever_said_them(api, owner, said, speaker):
    old = api.remember("I prefer tea", userId="kim", **said)
    owner.post(f"/admin/memories/{old}/correct/", {"text": "I prefer green tea", "since": "always"})
    found = api.search("Which tea do I prefer?", userId="kim", kinds=["fact"])
    assert [(item["text"], item["speaker"], item["sourceKind"]) for item in found["items"]] == [
        ("I prefer green tea", speaker, said["sourceKind"])
    ]
    assert "operator" not in found["context"]


@pytest.mark.parametrize("effect", ["Marked", "Superseded"])
def test_an_update_is_listed_with_its_method_and_can_be_undone_once(team, api, owner, effect):
    earlier, later = api.remember("We release on Thursdays"), api.remember("We release on Tuesdays")
    if effect == "Marked":
        mark_updated(team, earlier, later)
    else:
        with team.context(lock=True):
            supersede(team.system, Memory.objects.get(id=earlier), Memory.objects.get(id=later), method="classifier")
    for page in (owner.get("/admin/conflicts/"), owner.get("/admin/conflicts/updates/")):
        assert all(words in page.text for words in ("Thursdays", "Tuesdays", f">{effect}<", "Classifier"))
    (undo,) = (link for link in links_in(page) if link.endswith("/undo/"))
    assert signed_in(team.tenant_id, Role.AUDITOR).post(undo).status_code == 403
    assert "Thursdays" not in owner.post(undo, follow=True).text
    assert set(api.found("When do we release?")) == {earlier, later}
    assert owner.post(undo).status_code == 404


def test_what_a_caller_superseded_is_not_listed_as_an_update(api, owner):
    api.remember("Tea at five", supersedes=api.remember("Tea at four"))
    assert owner.get("/admin/conflicts/updates/").context["rows"] == []


def test_an_operator_raises_a_conflict_between_two_selected_memories(api, owner):
    ids = [api.remember(f"We decided to use {name} for billing") for name in ("PostgreSQL", "MySQL")]
    form = owner.get("/admin/conflicts/new/", {"id": ids}).context["page"].form
    assert "MySQL" in owner.post("/admin/conflicts/new/", form.initial, follow=True).text
    (conflict,) = api.get("/v1/conflicts").json()["items"]
    assert [conflict["earlier"]["id"], conflict["later"]["id"]] == ids


def test_a_conflict_that_cannot_be_is_refused_with_the_reason(new_team, api, owner):
    kims, sams = api.remember("Likes tea", userId="kim"), api.remember("Likes coffee", userId="sam")
    foreign = new_team().client().remember("Likes milk")
    for second, status, reason in (
        (kims, 400, "The memories must be two different facts"),
        (sams, 400, "about the same person"),
        ("tea", 400, "Enter a valid UUID"),
        (foreign, 404, "No memory has this id"),
    ):
        answer = owner.post("/admin/conflicts/new/", {"first": kims, "second": second})
        assert (answer.status_code, reason in answer.text) == (status, True)
    assert owner.get("/admin/conflicts/new/", {"id": [kims, sams, foreign]}).status_code == 400
    assert api.get("/v1/conflicts").json()["items"] == []


def test_a_memorys_page_shows_what_it_updates_what_updates_it_and_its_twins(team, api, owner):
    first, middle, last = (api.remember(f"The retro is at {time}") for time in ("09:00", "09:30", "10:00"))
    twin = team.client("bob").remember("The retro is at 09:30")
    mark_updated(team, first, middle)
    mark_updated(team, middle, last)
    page = owner.get(f"/admin/memories/{middle}/")
    nodes = {label: str(item.id) for side in ("before", "after") for label, item in page.context[side]["nodes"]}
    assert nodes == {"Seems to replace": first, "Seems replaced by": last, "Says the same": twin}
    assert "A later statement seems to replace this:" in page.text


def test_a_receipt_shows_what_was_folded_in_unless_it_is_private_or_gone(team, api, owner):
    delivered = api.remember("Tea at four")
    receipt = api.search("Tea at four?")["receiptId"]
    folded = [api.remember(MARKUP), api.remember(PRIVATE, visibility="private"), api.remember("Gone by now")]
    api.delete(f"/v1/memories/{folded[-1]}")
    with team.context():
        Delivery.objects.filter(memory_id=delivered).update(duplicates=folded)
    page = owner.get(f"/admin/receipts/{receipt}/").text
    assert page.count("Folded in:") == 3
    assert all(words in page for words in ("&lt;img src=x", "Private text", "Erased or expired since"))
    assert not any(words in page for words in (MARKUP, PRIVATE, "Gone by now"))
    assert api.get(f"/v1/receipts/{receipt}").json()["items"][0]["duplicates"] == folded


def test_the_receipt_of_a_search_with_messages_and_a_profile_opens(api, owner):
    api.remember("Kim prefers tea", userId="kim")
    messages = [{"role": "user", "content": "Kim is here", "at": "2025-01-01"}, {"role": "assistant", "tool_calls": []}]
    found = api.search("And her tea?", userId="kim", messages=messages, profile=True)
    assert "Kim prefers tea" in owner.get(f"/admin/receipts/{found['receiptId']}/").text


def test_keeping_turns_is_a_setting_of_its_own_that_can_be_turned_off_and_on(team, owner):
    page = owner.get("/admin/settings/policy/")
    assert page.text.index('name="keep_turns"') < page.text.index("Retention by kind")
    form = {field.name: field.value() for field in page.context["page"].form if field.value()}
    assert form.pop("keep_turns") is True
    for ticked in ({}, {"keep_turns": "on"}):
        owner.post("/admin/settings/policy/", form | ticked)
        with team.context():
            assert Workspace.objects.get().settings.get("keep_turns", False) == bool(ticked)


def test_both_quarantine_previews_say_what_would_be_reinstated(team, api, owner):
    wrong = api.remember("The retro is at 09:00")
    correction = team.client("bob").remember("The retro is at 09:30", supersedes=wrong)
    for page in (
        owner.get("/admin/memories/quarantine/", {"id": correction}),
        owner.get("/admin/quarantine/new/", {"agent": team.actor("bob").agent_id}),
    ):
        assert "The retro is at 09:00" in page.text.partition("What agents get again")[2]
    assert api.found("When is the retro?") == [correction]
