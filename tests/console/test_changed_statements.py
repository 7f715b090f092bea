"""Corrections, updates, conflicts and twins, as an operator sees and undoes them."""

import pytest

from consolidation.models import Conflict, Replacement, ResolvedConflict
from erasure.models import Quarantine
from memories.models import Delivery, Memory, Receipt
from memories.statements.changes import supersede
from tenants.models import Role
from tests.console.support import MARKUP, PRIVATE, links_in, listed, mark_updated, memory_page, page, signed_in
from tests.consolidation.mining.support import mined
from tests.consolidation.support import Runs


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
    owner.post(memory_page(old, "correct"), {"text": "I prefer green tea", "since": "always"})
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
    shown = owner.get(page(Replacement))
    assert all(words in shown.text for words in ("Thursdays", "Tuesdays", f">{effect}<", "Judged by its wording"))
    (undo,) = (link for link in links_in(shown) if "/undo/" in link)
    assert signed_in(team.tenant_id, Role.AUDITOR).post(undo).status_code == 403
    assert "Thursdays" not in owner.post(undo, follow=True).text
    assert set(api.found("When do we release?")) == {earlier, later}
    assert owner.post(undo).status_code == 404


def test_what_a_caller_superseded_is_not_listed_as_an_update(api, owner):
    api.remember("Tea at five", supersedes=api.remember("Tea at four"))
    assert listed(owner, Replacement) == []


def test_an_operator_raises_a_conflict_between_two_selected_memories(api, owner):
    ids = [api.remember(f"We decided to use {name} for billing") for name in ("PostgreSQL", "MySQL")]
    form = owner.post(page(Memory), {"action": "conflict", "_selected_action": ids}, follow=True).context["form"]
    assert "MySQL" in owner.post(page(Conflict, view="add"), form.initial, follow=True).text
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
        answer = owner.post(page(Conflict, view="add"), {"first": kims, "second": second})
        assert (answer.status_code, reason in answer.text) == (status, True)
    assert owner.get(page(Memory, view="conflict", id=[kims, sams, api.remember("Likes cake")])).status_code == 400
    assert api.get("/v1/conflicts").json()["items"] == []


def test_a_memorys_page_shows_what_it_updates_what_updates_it_and_its_twins(team, api, owner):
    first, middle, last = (api.remember(f"The retro is at {time}") for time in ("09:00", "09:30", "10:00"))
    twin = team.client("bob").remember("The retro is at 09:30")
    mark_updated(team, first, middle)
    mark_updated(team, middle, last)
    shown = owner.get(memory_page(middle))
    nodes = {label: str(item.id) for side in ("before", "after") for label, item in shown.context[side]["nodes"]}
    assert nodes == {"Seems to replace": first, "Seems replaced by": last, "Says the same": twin}
    assert "A later statement seems to replace this:" in shown.text


def test_a_receipt_shows_what_was_folded_in_unless_it_is_private_or_gone(team, api, owner):
    delivered = api.remember("Tea at four")
    receipt = api.search("Tea at four?")["receiptId"]
    folded = [api.remember(MARKUP), api.remember(PRIVATE, visibility="private"), api.remember("Gone by now")]
    api.delete(f"/v1/memories/{folded[-1]}")
    with team.context():
        Delivery.objects.filter(memory_id=delivered).update(duplicates=folded)
    shown = owner.get(page(Receipt, receipt)).text
    assert shown.count("Folded in:") == 3
    assert all(words in shown for words in ("&lt;img src=x", "Private text", "Erased or expired since"))
    assert not any(words in shown for words in (MARKUP, PRIVATE, "Gone by now"))
    assert api.get(f"/v1/receipts/{receipt}").json()["items"][0]["duplicates"] == folded


def test_the_receipt_of_a_search_with_messages_and_a_profile_opens(api, owner):
    api.remember("Kim prefers tea", userId="kim")
    messages = [{"role": "user", "content": "Kim is here", "at": "2025-01-01"}, {"role": "assistant", "tool_calls": []}]
    found = api.search("And her tea?", userId="kim", messages=messages, profile=True)
    assert "Kim prefers tea" in owner.get(page(Receipt, found["receiptId"])).text


def test_both_quarantine_previews_say_what_would_be_reinstated(team, api, owner):
    wrong = api.remember("The retro is at 09:00")
    correction = team.client("bob").remember("The retro is at 09:30", supersedes=wrong)
    for shown in (
        owner.get(memory_page(correction, "quarantine")),
        owner.get(page(Quarantine, view="add"), {"agent": team.actor("bob").agent_id}),
    ):
        assert "The retro is at 09:00" in shown.text.partition("What agents get again")[2]
    assert api.found("When is the retro?") == [correction]


def disputed(api, **second):
    ids = [api.remember("The limit is 200 euros"), api.remember("The limit is 350 euros", **second)]
    return ids, api.post("/v1/conflicts", memoryIds=ids).json()["id"]


@pytest.mark.slow
@pytest.mark.parametrize("decision", ["earlier", "later", "both", "merge"])
def test_a_decision_is_listed_with_who_made_it_and_can_be_undone(api, owner, decision):
    ids, conflict = disputed(api)
    keep = {"earlier": ids[0], "later": ids[1], "both": "both", "merge": ""}[decision]
    owner.post(page(Conflict, conflict, "resolve"), {"keep": keep, "text": "The limit is 300 euros"})
    assert (listed(owner, Conflict), listed(owner, ResolvedConflict)) == ([], [conflict])
    assert listed(owner, Replacement) == []
    assert owner.user.username in owner.get(page(ResolvedConflict)).text.partition("<tbody>")[2]
    owner.post(page(ResolvedConflict, conflict, "undo"))
    assert (len(listed(owner, Conflict)), listed(owner, ResolvedConflict)) == (1, [])
    assert {item["id"]: item["conflictsWith"] for item in api.search("limit")["items"]} == {
        ids[0]: ids[1:],
        ids[1]: ids[:1],
    }


@pytest.mark.parametrize("decision", ["earlier", "later", "both", "merge"])
def test_undoing_a_decision_marks_the_earlier_side_as_replaced_again(team, api, owner, decision):
    ids, conflict = disputed(api)
    mark_updated(team, *ids)
    before = api.search("What is the limit?")["context"]
    keep = {"earlier": ids[0], "later": ids[1], "both": "both", "merge": ""}[decision]
    owner.post(page(Conflict, conflict, "resolve"), {"keep": keep, "text": "The limit is 300 euros"})
    owner.post(page(ResolvedConflict, conflict, "undo"))
    assert "seems replaced" in before and api.search("What is the limit?")["context"] == before


def test_a_conflict_with_a_passage_says_who_was_told_and_what_replacing_it_does(team, api, owner):
    mined(api, "# Releasing\n\nReleases go out on Tuesdays.\n")
    Runs(team, team.client("bob")).consolidate("r", "user: From now on we release on Thursdays, not Tuesdays.")
    (conflict,) = listed(owner, Conflict)
    decide = owner.get(page(Conflict, conflict, "resolve")).text
    assert "In a run of bob" in decide and "In a run of bob" in owner.get(page(Conflict)).text
    assert decide.count("all of it leaves recall") == 1


def test_a_decision_that_was_built_on_is_not_undone(api, owner):
    ids, conflict = disputed(api)
    owner.post(page(Conflict, conflict, "resolve"), {"keep": ids[1]})
    latest = api.remember("The limit is 400 euros", supersedes=ids[1])
    assert owner.post(page(ResolvedConflict, conflict, "undo")).status_code == 409
    assert api.found("limit") == [latest]


def test_keeping_a_private_side_warns_offers_reveal_and_takes_a_second_step(team, api, owner):
    ids, conflict = disputed(api, visibility="private")
    address = page(Conflict, conflict, "resolve")
    assert all(words in owner.get(address).text for words in ("Only the agent ada sees this", "Reveal</a>"))
    for decision in ({"keep": ids[1]}, {"text": "The limit is 300 euros"}):
        assert owner.post(address, decision).status_code == 409
    assert team.client("bob").found("limit") == ids[:1]
    owner.post(address, {"keep": ids[1], "is_understood": "on"})
    assert team.client("bob").found("limit") == []


def test_an_operators_merge_is_credited_to_them_everywhere(api, owner):
    _, conflict = disputed(api)
    owner.post(page(Conflict, conflict, "resolve"), {"text": "The limit is 300 euros"})
    (merged,) = api.found("limit")
    shown = owner.get(memory_page(merged)).text
    assert f"Written by</dt><dd>{owner.user.username}" in shown and "An operator merged two memories" in shown
    assert f"300 euros</bdi><small>{owner.user.username}" in owner.get(page(Memory)).text
