"""Searching, filtering and paging, and actions on many rows."""

import pytest

from erasure.models import Erasure
from memories.admin.filters import STATES, in_state
from memories.models import Link, Memory, Receipt, Run
from memoryhub import bulk
from tenants.context import tenant_context
from tenants.models import Job, Membership, Role, Subject
from tests.console.support import PRIVATE, hidden_fields, links_in, listed, memory_page, page, signed_in
from tests.support import succeeded


def notes(api, count, text="Note {}", **fields):
    items = [{"text": text.format(number), **fields} for number in range(count)]
    return [item["id"] for item in succeeded(api.post("/v1/memories/batch", items=items))["items"]]


def select_all(client, action, **filters):
    """The preview that "select all matching" leads to."""
    ticked = {"action": action, "index": 0, "select_across": 1, "_selected_action": listed(client, **filters)[:1]}
    address = client.post(page(Memory, **filters), ticked).url
    return address, client.get(address)


def test_each_filter_counts_what_choosing_it_would_list(team, api, owner):
    old = api.remember("The dog is called Rex")
    api.remember("The dog is called Max", supersedes=old)
    team.client("bob").remember("Invoices go out monthly", kind="decision")
    team.client("eve", workspace="elsewhere").remember("The dog sleeps")
    for filters, counts in (
        ({}, ["Fact (2)", "Decision (1)", "Active (2)", "Superseded (1)", "bob (1)", "All (4)"]),
        ({"kind__exact": "fact"}, ["Fact (2)", "Decision (1)", "Active (1)", "Superseded (1)", "bob (0)", "All (3)"]),
    ):
        text = owner.get(page(Memory), filters | {"_facets": "True"}).text
        assert [count for count in counts if count not in text] == []


def test_memories_are_found_by_meaning_words_id_and_filters(team, api, owner):
    old = api.remember("The dog is called Rex", userId="maria.lopez@example.com")
    new = api.remember("The dog is called Max", supersedes=old)
    other = team.client("bob").remember("Invoices go out monthly", kind="decision")
    far = team.client("eve", workspace="elsewhere").remember("The dog sleeps")
    assert set(listed(owner, q="name of the pet")) == {old, new}
    assert far in listed(owner, q="a sleeping dog", workspaces="all")
    assert listed(owner, q="quantum chromodynamics") == []
    assert (
        listed(owner, q="MONTHLY invoices", by="words")
        == listed(owner, q=other)
        == listed(owner, q=other[:8])
        == [other]
    )
    assert (listed(owner, kind__exact="decision"), listed(owner, state="superseded")) == ([other], [old])
    assert listed(owner, person="Maria Lopez") == [new, old]
    assert listed(owner, as_of=api.get(f"/v1/memories/{old}").json()["recordedAt"]) == [old]


def test_an_exact_user_id_means_that_person_alone(api, owner):
    ann, anna = (api.remember("Likes tea", userId=name) for name in ("ann", "anna"))
    assert (listed(owner, person="ann"), listed(owner, person="ANN")) == ([ann], [anna, ann])


def test_search_by_meaning_filters_first_shows_scores_and_says_when_it_stops(team, api, owner, monkeypatch):
    monkeypatch.setattr("memories.admin.memories.MOST_MATCHES", 5)
    notes(api, 12, "The refund window is {} days")
    own = team.client("bob").remember("Refunds are paid by card")
    assert listed(owner, q="How long is the refund window?", agent__id__exact=team.actor("bob").agent_id) == [own]
    shown = owner.get(page(Memory, q="How long is the refund window?")).text
    assert "the 5 best matches, and there are more" in shown and shown.count('class="field-match"') == 5


def test_search_by_meaning_reaches_what_is_set_aside_or_expired(api, owner):
    ended = api.remember("The office dog is Rex", validFrom="2020-01-01", validTo="2021-01-01")
    aside = api.remember("The office cat is Tom")
    owner.post(memory_page(aside, "quarantine"))
    assert set(listed(owner, q="office pets")) == {ended, aside}


@pytest.mark.parametrize("by", [{}, {"by": "words"}])
def test_a_search_says_what_it_skipped_and_takes_in_what_is_revealed(api, owner, by):
    memory = api.remember(f"Has {PRIVATE}", userId="kim", visibility="private")
    assert "Not searched: 1 masked memory" in owner.get(page(Memory, q=PRIVATE, **by)).text
    owner.post(f"/admin/reveal/{listed(owner, Subject)[0]}/", {"reason": "A complaint"})
    assert listed(owner, q=PRIVATE, **by) == [memory]


def test_the_state_filter_agrees_with_each_memorys_state(demo):
    demo.client("ada", workspace="production").remember("Over", validFrom="2020-01-01", validTo="2020-02-01")
    with demo.context():
        filtered = [(memory.id, state) for state in STATES for memory in Memory.objects.filter(in_state(state))]
        assert sorted(filtered) == sorted((memory.id, memory.state) for memory in Memory.objects.all())


def test_a_long_list_is_counted_and_paged_without_gaps(api, owner):
    ids = notes(api, 55)
    assert {*listed(owner), *listed(owner, p=2)} == set(ids) and listed(owner, p=9) == listed(owner, p=2)
    assert "51–55 of 55 memories" in owner.get(page(Memory, p=2)).text


def test_runs_show_and_filter_by_their_people_and_agents(team, api, owner):
    api.post("/v1/runs/open/entries", text="Hello", userId="kim")
    team.client("bob").remember("Likes tea", userId="sam", runId="kept")
    rows = {
        row.name: (list(map(str, row.people)), row.agents) for row in owner.get(page(Run)).context["cl"].result_list
    }
    assert rows == {"open": (["kim"], ["ada"]), "kept": (["sam"], ["bob"])}
    assert listed(owner, Run, person="kim") == listed(owner, Run, agent="Ada") == listed(owner, Run, q="open")


def test_the_search_box_finds_by_name_and_by_id_in_any_workspace(team, owner):
    api = team.client(workspace="elsewhere", scopes=["read", "write", "govern"])
    team.set_policy("elsewhere", erasure_needs_approval=True)
    memory = api.remember("Lopez likes tea", userId="maria.lopez", runId="lopez-call")
    receipt, erasure = (
        api.search("Who is Lopez?")["receiptId"],
        api.post("/v1/erasures", userId="maria.lopez").json()["id"],
    )
    sections = owner.get("/admin/search/", {"q": "LOPEZ"}).context["sections"]
    assert [(str(name), found.total) for name, found in sections] == [
        (name, 1) for name in ("people", "runs", "erasures", "memories", "receipts")
    ]
    for model, row_id in ((Memory, memory), (Receipt, receipt), (Erasure, erasure)):
        assert owner.get("/admin/search/", {"q": f" {row_id[:8]} "}).url == page(model, row_id)


def test_an_action_previews_keeps_the_filters_and_gives_the_number(api, owner):
    ids = notes(api, 3, kind="decision")
    ticked = {"action": "quarantine", "index": 0, "_selected_action": ids[:2]}
    address = owner.post(page(Memory, kind__exact="decision"), ticked).url
    assert "Quarantine 2 memories" in owner.get(address).text and len(api.listed()) == 3
    answer = owner.post(address, follow=True)
    assert (
        answer.redirect_chain == [(page(Memory, kind__exact="decision"), 302)]
        and "Quarantined 2 memories." in answer.text
    )
    release = page(Memory, view="release", id=ids)
    assert "1 more of your selection will be left alone" in owner.get(release).text
    assert "Released 2 memories." in owner.post(release, follow=True).text


@pytest.mark.slow
def test_all_matching_rows_are_changed_by_a_job_that_shows_its_progress(team, api, owner, monkeypatch):
    kept, ids = api.remember("Not this one"), notes(api, 60, kind="decision")
    address, preview = select_all(owner, "rescope", kind__exact="decision")
    assert "Re-scope 60 memories" in preview.text and "and 48 more" in preview.text
    newcomer = api.remember("Written since", kind="decision")
    choice = {"visibility": "agent"}
    second = owner.post(address, hidden_fields(preview) | choice)
    job = owner.post(address, hidden_fields(second) | choice).url
    assert "0 of 60" in owner.get(job).text and len(team.client("bob").listed()) == 62

    rescope, batches = bulk.rescope_memories, []

    def crash_in_second_batch(actor, request):
        batches.append(len(request.memory_ids))
        rescope(actor, request)
        assert len(batches) != 2

    monkeypatch.setattr(bulk, "rescope_memories", crash_in_second_batch)
    team.run_jobs(may_fail=True)
    assert "50 of 60" in owner.get(job).text
    team.end_leases()
    team.run_jobs()
    assert batches == [50, 10, 10] and "60 of 60" in owner.get(job).text
    assert (set(team.client("bob").listed()), len(api.listed())) == ({kept, newcomer}, len(ids) + 2)


def test_nothing_is_changed_that_the_preview_did_not_count(api, owner):
    first, second = notes(api, 2)
    owner.post(memory_page(second, "quarantine"))
    address, preview = select_all(owner, "erase", state="active")
    owner.post(memory_page(second, "release"))
    assert [owner.post(address, sent).status_code for sent in (hidden_fields(preview), {})] == [409, 409]
    assert set(api.listed()) == {first, second}


def test_a_large_erasure_is_one_request_and_its_job_has_only_the_members_present_rights(team, api, owner):
    notes(api, 51)
    operator = signed_in(team.tenant_id, Role.OPERATOR)
    address, preview = select_all(operator, "erase")
    job = operator.post(address, hidden_fields(preview)).url
    Membership.objects.filter(user=operator.user).update(role=Role.AUDITOR)
    team.run_jobs(may_fail=True)
    assert "Stopped after 0 of 51. Your role does not allow this." in owner.get(job).text and len(api.listed()) == 51
    Membership.objects.filter(user=operator.user).update(role=Role.OPERATOR)
    team.end_leases()
    team.run_jobs()
    (erasure,) = listed(owner, Erasure, status__exact="complete")
    assert api.listed() == [] and page(Erasure, erasure) in owner.get(job).text


def test_an_erasure_too_large_to_plan_still_shows_what_follows_blocks_and_holds_it(team, api, owner, monkeypatch):
    monkeypatch.setattr("erasure.admin.memory_actions.MOST_PLANNED", 1)
    chosen = api.remember("Ship on Fridays", kind="decision")
    also_chosen = api.remember("Pack on Thursdays", kind="decision", dependsOn=[chosen])
    child, grandchild = api.remember("Vans are full on Fridays", userId="kim"), api.remember("Hire a second van")
    with tenant_context(team.tenant_id):
        for derived, source in ((also_chosen, chosen), (child, chosen), (grandchild, child)):
            Link.objects.create(type=Link.Type.DERIVED_FROM, source_id=derived, target_id=source)
    api.remember("Book the yard", dependsOn=[child])
    api.remember("Unrelated", userId="lee")
    for name in ("kim", "lee"):
        owner.post("/admin/erasure/hold/add/", {"reach": "user_id", "name": name, "reason": "A claim"})
    impact = select_all(owner, "erase", kind__exact="decision")[1].context_data["impact"]
    assert [sample.total for sample in impact["branches"].values()] == [2, 2]
    assert [memory.text for memory in impact["blockers"].rows] == ["Book the yard"]
    assert [hold.target_name for hold in impact["holds"]] == ["kim"]


def test_a_long_list_has_the_same_pages(api, owner, monkeypatch):
    notes(api, 53)
    asked = [{}, {"p": 2}, {"o": "-5.6", "p": 2}, {"q": "Note"}]
    pages = [listed(owner, **each) for each in asked]
    monkeypatch.setattr("memoryhub.admin.changelist.LONG_LIST", 1)
    assert [listed(owner, **each) for each in asked] == pages and all(pages)


def test_a_masked_selection_says_what_each_is_and_is_revealed_at_once(api, owner):
    address = page(Memory, view="quarantine", id=notes(api, 3, f"{PRIVATE} {{}}", visibility="private", userId="kim"))
    preview = owner.get(address).text
    assert preview.count("private visibility") == 3 and PRIVATE not in preview
    reveal = next(link for link in links_in(owner.get(address)) if "/reveal/" in link)
    assert owner.post(reveal, {"reason": "A review"}, follow=True).text.count(PRIVATE) == 3


def test_a_failed_job_says_what_it_is_about_and_is_retried(team, api, owner):
    api.remember("Tea at four", runId="r1")
    (run,) = listed(owner, Run)
    with team.context():
        job = Job.objects.create(kind="consolidation", key=run, queue="consolidation", status="failed")
    assert "1 failed job" in owner.get("/admin/").text
    assert all(words in owner.get(page(Job)).text for words in ("Consolidate a run", page(Run, run)))
    owner.post(page(Job, job.id, "retry"))
    assert "0 failed jobs" in owner.get("/admin/").text


def test_the_overview_lists_new_memories_without_the_profiles_that_repeat_them(api, owner):
    note = api.remember("Kim is a welder.", userId="kim")
    assert api.get("/v1/people/kim/profile").status_code == 200
    overview = owner.get("/admin/")
    assert [str(memory.id) for memory in overview.context["latest"]] == [note]
    assert "none reported" in overview.text
