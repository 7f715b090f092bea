import json

import pytest
from django.core.management import CommandError, call_command

from erasure import redaction
from erasure.models import Claim, Erasure
from erasure.purge import job, steps
from erasure.requests import EraseInConsole, erase_in_console
from memories.models import Memory, Receipt, Status, Tombstone
from tenants.models import Job, Subject
from tests.support import Api, succeeded
from tests.traces import traces_of


def test_delete_redacts_at_once_and_completes_in_the_background(team, api, canary):
    memory = api.remember(f"The safe's code is {canary}")
    answer = succeeded(api.delete(f"/v1/memories/{memory}"))
    assert (answer["status"], answer["pending"]) == ("deleted", True)
    assert api.get(f"/v1/memories/{memory}").status_code == 404
    with team.context():
        assert Memory.objects.get(id=memory).text == ""
    team.run_jobs()
    assert succeeded(api.get(f"/v1/erasures/{answer['erasureId']}"))["status"] == "complete"
    assert traces_of(canary) == []
    assert [change["type"] for change in succeeded(api.get("/v1/changes"))["items"]] == ["created", "deleted"]


def test_dependents_block_a_delete_unless_it_cascades(team, api):
    base = api.remember("We use PostgreSQL")
    dependent = api.remember("So migrations are SQL", dependsOn=[base])
    hidden = team.client("bob").remember("Bob's own plan", dependsOn=[base], visibility="agent")
    blocked = api.delete(f"/v1/memories/{base}")
    assert (blocked.status_code, blocked.json()["status"], blocked.json()["dependents"]) == (
        409,
        "blocked",
        [dependent],
    )
    succeeded(api.delete(f"/v1/memories/{base}?cascade=true"))
    team.run_jobs()
    assert api.listed() == []
    assert succeeded(team.client("bob").get(f"/v1/memories/{hidden}"))["flaggedAt"]


def test_agent_cannot_delete_anothers_private_memory(team, api):
    memory = api.remember("Only mine", visibility="private")
    assert team.client("bob").delete(f"/v1/memories/{memory}").status_code == 404
    assert api.listed() == [memory]


def test_erasing_a_correction_does_not_revive_what_it_corrected(team, api):
    old = api.remember("Stand-up is at 09:00")
    new = api.remember("Stand-up is at 09:30", supersedes=old, kind="correction")
    succeeded(api.delete(f"/v1/memories/{new}"))
    team.run_jobs()
    assert api.found("when is stand-up") == []
    assert api.listed(includeSuperseded=True) == [old]


def test_session_entry_is_deleted_by_its_id(team, api, canary):
    entry = succeeded(api.post("/v1/runs/r/entries", text=f"Say {canary}"))["id"]
    succeeded(api.delete(f"/v1/memories/{entry}"))
    assert succeeded(api.get("/v1/runs/r/entries"))["items"] == []
    team.run_jobs()
    assert traces_of(canary) == []


def test_bulk_erasure_goes_past_every_chunk(team, api, officer, monkeypatch):
    monkeypatch.setattr(job, "CHUNK", 20)
    monkeypatch.setattr(redaction, "BLANKED_AT_ONCE", 20)
    succeeded(api.post("/v1/memories/batch", items=[{"text": f"Note {n}", "userId": "kim"} for n in range(65)]))
    mention = api.remember("Kim approved the budget")
    api.remember("Kimchi is on the menu")
    dry = succeeded(officer.post("/v1/erasures", userId="kim", dryRun=True))
    assert (dry["counts"]["memories"], len(api.listed())) == (65, 67)
    erasure = succeeded(officer.post("/v1/erasures", userId="kim"))["id"]
    assert len(api.listed()) == 2
    team.run_jobs()
    done = succeeded(officer.get(f"/v1/erasures/{erasure}"))
    assert (done["status"], done["counts"]["memories"], done["mentions"]) == ("complete", 65, [mention])
    assert api.post("/v1/memories", text="Note 64", userId="kim", sourceKind="import").json()["code"] == "erased"
    api.remember("Note 64", userId="kim", sourceKind="user")


@pytest.mark.slow
def test_erasing_by_source_leaves_a_fact_that_has_a_second_source(team, api, officer):
    for run, source in (("a", "a.txt"), ("b", "b.txt")):
        api.remember("We decided to use Tartu as the hub.", kind="message", speaker="user", runId=run, source=source)
        succeeded(api.post(f"/v1/runs/{run}/consolidate"))
        team.run_jobs()
    succeeded(officer.post("/v1/erasures", source="a.txt"))
    team.run_jobs()
    (fact,) = succeeded(api.get("/v1/memories", kinds="decision"))["items"]
    assert ("Tartu" in fact["text"], fact["support"]) == (True, 1)


def test_person_stays_known_where_another_workspace_holds_them(team, api, officer):
    api.remember("Kim likes tea", userId="kim")
    other = team.client(workspace="other")
    kept = other.remember("Kim likes jazz", userId="kim")
    bound = team.client(user_id="kim", label="Kim's phone")
    succeeded(officer.post("/v1/erasures", userId="kim"))
    team.run_jobs()
    assert (api.listed(), other.listed(userId="kim")) == ([], [kept])
    assert bound.get("/v1/status").status_code == 401


@pytest.mark.slow
@pytest.mark.parametrize("reach", ["workspace", "tenant"])
def test_workspace_and_tenant_are_erased_whole(team, new_team, api, canary, reach):
    stranger = new_team().client()
    kept = stranger.remember("Another tenant's note")
    other = team.client(workspace="other")
    other.remember("Another workspace's note")
    api.remember(canary, userId=canary, runId=canary, application=canary)
    succeeded(api.post(f"/v1/runs/{canary}/entries", text=canary))
    api.search(f"{canary} with no match at all")
    erase_in_console(team.system, EraseInConsole(reach=reach))
    team.run_jobs()
    assert traces_of(canary) == []
    assert (stranger.listed(), len(other.listed())) == ([kept], int(reach == "workspace"))


def test_bulk_erasure_needs_the_govern_scope_and_one_target(api, officer):
    assert api.post("/v1/erasures", userId="kim").status_code == 403
    assert officer.post("/v1/erasures").status_code == 400
    assert officer.post("/v1/erasures", userId="kim", runId="r").status_code == 400


@pytest.mark.slow
def test_ledger_erases_again_what_a_restore_brought_back(team, api, officer, canary, tmp_path):
    memory = api.remember(f"Lives at {canary}", userId=canary)
    with team.context():
        backup = [Subject.objects.get(), Memory.objects.get()]
    succeeded(officer.post("/v1/erasures", userId=canary))
    team.run_jobs()
    ledger = tmp_path / "ledger.jsonl"
    call_command("ledger", "export", ledger)
    assert canary not in ledger.read_text()

    with team.context():
        for model in (Erasure, Claim, Tombstone, Job, Receipt):
            model.objects.all().delete()
        for row in backup:
            row.save(force_insert=True)
    assert api.listed() == [memory]
    call_command("ledger", "replay", ledger)
    assert api.listed() == []
    team.run_jobs()
    assert traces_of(canary) == []

    ledger.write_text(json.dumps(json.loads(ledger.read_text().splitlines()[0]) | {"memory_ids": []}))
    with pytest.raises(CommandError, match="line 1 was changed"):
        call_command("ledger", "replay", ledger)


def test_subject_access_export_holds_all_about_one_person_as_text(team, api, officer):
    old = api.remember("<script>alert(1)</script>", userId="kim", visibility="private")
    new = api.remember("Kim likes tea", supersedes=old)
    api.remember("Bea likes jazz", userId="bea")
    succeeded(api.post("/v1/runs/r/entries", text="Hello", userId="kim"))
    api.search("what does she drink", userId="kim")
    export = succeeded(officer.get("/v1/people/kim/export", page=True))
    assert [memory["id"] for memory in export["memories"]] == [old, new]
    assert (len(export["sessionEntries"]), export["recalls"][0]["request"]["query"]) == (1, "what does she drink")
    assert "&lt;script&gt;" in export["html"] and "jazz" not in export["html"]
    assert Api(team.key(scopes=["govern"], user_id="bea")).get("/v1/people/kim/export").status_code == 403
    with team.context():
        assert not Memory.objects.exclude(status=Status.ACTIVE).exists()


@pytest.mark.slow
def test_searches_during_and_after_an_erasure_leave_no_trace_of_the_person(team, api, officer, canary, monkeypatch):
    def search(*_):
        return api.search(f"Where does {canary} live?", userId=canary) and {}

    api.remember("Lives in Tartu", userId=canary)
    monkeypatch.setattr(steps, "STEPS", [each for step in steps.STEPS for each in (step, steps.Step("search", search))])
    succeeded(officer.post("/v1/erasures", userId=canary))
    team.run_jobs()
    search()
    assert traces_of(canary) == []
