"""The inspector, receipts and a memory's page say the one thing that is true."""

import pytest

from memories.admin.inspector import SIGNALS
from memories.models import Credit, Receipt, Run
from memories.recall.weights import WEIGHTS
from tenants.models import Subject
from tests.console.support import PRIVATE, links_in, listed, memory_page, page
from tests.support import ALL_SCOPES

VAULT = "The vault code is kept in the safe"


def reason(client, memory, **asked):
    (row,) = (
        client.get("/admin/inspector/", {"q": "Where is the vault code?", "missing": memory, **asked})
        .context["omissions"]
        .rows
    )
    return row["omission"] and row["omission"].reason


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "asked", "expected"),
    [
        ({}, {}, None),
        ({"userId": "raj"}, {"person": "kim"}, "It is about raj, and you asked about kim."),
        ({"userId": "raj"}, {}, "It is about raj, and you named no person."),
        ({"userId": "raj", "visibility": "user"}, {"person": "*"}, "It is given only to a search that names raj."),
        ({"visibility": "agent"}, {}, "It is private to ada."),
        ({"validFrom": "2020-01-01", "validTo": "2021-02-03"}, {}, "It stopped being true on 3 Feb 2021, 00:00."),
        ({"expiresAt": "2990-01-01"}, {"as_of": "2991-01-01T00:00"}, "It expired on 1 Jan 2990, 00:00."),
        ({"validFrom": "2990-01-01"}, {"valid_at": "2020-01-01T00:00"}, "It is true only from 1 Jan 2990, 00:00."),
        ({}, {"as_of": "2020-01-01T00:00"}, "It was not known until"),
        ({}, {"kinds": "decision"}, "Its kind is fact, and you asked for decision."),
        (
            {"application": "shop"},
            {"application": "crm"},
            "It belongs to the application shop, and you asked about crm.",
        ),
        ({}, {"budget": 3}, "It ranked high enough, but did not fit in 3 tokens."),
    ],
)
def test_the_inspector_gives_the_one_reason_that_holds(api, owner, written, asked, expected):
    found = reason(owner, api.remember(VAULT, **written), **asked)
    assert found.startswith(expected) if expected else found is None


def test_it_names_a_replacement_another_workspace_and_a_quarantine(team, api, owner):
    old = api.remember(VAULT)
    new = api.remember("The vault code is with the porter", supersedes=old)
    shown = owner.get("/admin/inspector/", {"q": "vault code", "missing": old}).text
    assert memory_page(new) in shown.partition("Replaced on")[2].partition("</p>")[0]
    assert reason(owner, team.client(workspace="other").remember(VAULT)) == "It belongs to the workspace other."
    owner.post(memory_page(new, "quarantine"))
    assert reason(owner, new) == "It is in quarantine."


def test_the_inspector_sees_as_the_agent_and_leaves_no_trace(team, api, owner):
    memory = api.remember(VAULT, visibility="agent")
    reasons = [reason(owner, memory, agent=team.actor(name).agent_id) for name in ("ada", "bob")]
    assert reasons == [None, "It is private to ada."]
    with team.context():
        assert not (Receipt.objects.exists() or Credit.objects.exists())


def test_every_signal_is_explained():
    assert set(SIGNALS) == {*WEIGHTS, "trust", "stale", "support"}


def test_a_receipt_opens_in_the_inspector_with_its_whole_search(api, owner):
    for number, (kind, tags) in enumerate([("decision", ["ops"])] * 2 + [("fact", ["ops"]), ("decision", [])]):
        api.remember(f"Release step {number} is {'abcd'[number] * 4}", kind=kind, tags=tags)
    asked = {"kinds": ["decision"], "tags": ["ops"], "limit": 1, "validAt": "2990-01-01T00:00:00Z"}
    found = api.search("release steps", **asked)
    address = next(link for link in links_in(owner.get(page(Receipt, found["receiptId"]))) if "?receipt=" in link)
    again = owner.get(address).context["found"]
    assert again.request.model_dump(mode="json", by_alias=True).items() >= asked.items()
    assert [str(item.id) for item in again.context.items] == [item["id"] for item in found["items"]]


def test_a_query_about_a_person_is_masked_until_they_are_revealed(api, owner):
    api.remember("Likes tea", userId="kim")
    receipt = api.search(f"Does she have {PRIVATE}?", userId="kim")["receiptId"]
    addresses = [page(Receipt), page(Receipt, receipt), "/admin/", f"/admin/inspector/?receipt={receipt}"]
    assert not any(PRIVATE in owner.get(address).text for address in addresses)
    owner.post(f"/admin/reveal/{listed(owner, Subject)[0]}/", {"reason": "A complaint"})
    assert all(PRIVATE in owner.get(address).text for address in addresses)
    assert listed(owner, Receipt, q=PRIVATE) == [receipt]


def test_a_receipt_says_that_its_person_was_unknown(api, owner):
    shown = owner.get(page(Receipt, api.search("Tea?", userId="stranger")["receiptId"])).text
    assert ("not on record" in shown, "no longer kept" in shown, "stranger" in shown) == (True, False, False)


def test_a_recall_counts_once_and_a_cut_list_leads_to_the_rest(team, owner):
    api = team.client(scopes=ALL_SCOPES)
    memory = api.remember("Kim prefers green tea", userId="kim", kind="preference")
    api.remember("Kim lives in Lyon", userId="kim")
    for _ in range(9):
        api.search("Which tea does Kim prefer?", userId="kim", profile=True)
    shown = owner.get(memory_page(memory))
    assert "9 recalls" in shown.text and "and 1 more: see all 9" in shown.text
    assert owner.get(shown.context["recalls"].url).context["cl"].result_count == 9


def test_a_run_marks_what_is_superseded_and_shows_its_conflicts(team, api, owner):
    api.post("/v1/runs/call/entries", text="I live in Lyon. I am allergic to peanuts.", speaker="user", userId="kim")
    api.post("/v1/runs/call/consolidate")
    team.run_jobs()
    lives, allergy = api.get("/v1/runs/call").json()["factIds"]
    api.remember("I live in Porto.", supersedes=lives)
    api.post("/v1/conflicts", memoryIds=[allergy, api.remember("Kim eats peanuts daily", userId="kim")])
    shown = owner.get(page(Run, listed(owner, Run)[0])).text
    assert "Superseded" in shown.partition("<h2>Facts")[2].partition("</section>")[0]
    assert "Kim eats peanuts daily" in shown.partition("<h2>Open conflicts")[2].partition("</section>")[0]
