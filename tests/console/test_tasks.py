import csv
import io
import re
import time

import pytest
from django.test import Client

from erasure.models import Erasure, Hold
from memories.models import Credit, Memory, Receipt
from memoryhub.console.screens.memories import STATES, in_state
from tenants.models import Event, Job, Membership, Role, Subject, Workspace
from tests.console.support import PASSWORD, PRIVATE, signed_in
from tests.support import Api
from tests.traces import traces_of


def secret_in(response):
    return re.search(r'id="secret">([^<]+)', response.text)[1]


def listed(client, **filters):
    return [str(memory.id) for memory in client.get("/admin/memories/", filters).context["rows"]]


@pytest.mark.parametrize("visibility", ["private", "agent", "user"])
def test_revealing_takes_a_reason_is_audited_lapses_and_is_erased_with_the_person(
    team, api, owner, monkeypatch, visibility
):
    memory = api.remember(f"Has {PRIVATE}", userId="kim", visibility=visibility)
    assert PRIVATE not in owner.get(f"/admin/memories/{memory}/").text
    page, reveal = f"/admin/memories/{memory}/", f"/admin/reveal/{memory}/"
    assert owner.post(reveal, {"reason": " "}).status_code == 400
    assert owner.post(f"/admin/memories/rescope/?id={memory}", {"visibility": "workspace"}).status_code == 409
    assert PRIVATE in owner.post(f"{reveal}?next={page}", {"reason": "Case quokkagate"}, follow=True).text
    assert PRIVATE not in signed_in(team.tenant_id).get(page).text
    assert "Case quokkagate" in owner.get("/admin/audit/", {"about": "text", "member": owner.user.username}).text
    with monkeypatch.context() as later:
        later.setattr("memoryhub.console.viewer.time", type("Clock", (), {"time": lambda: time.time() + 16 * 60}))
        assert PRIVATE not in owner.get(page).text
    owner.post("/admin/erasures/new/?reach=person&q=kim")
    team.run_jobs()
    assert traces_of("quokkagate") == []


def test_memories_are_found_by_meaning_words_id_and_filters(team, api, owner):
    old = api.remember("The dog is called Rex", userId="kim")
    new = api.remember("The dog is called Max", supersedes=old)
    other = team.client("bob").remember("Invoices go out monthly", kind="decision")
    team.client("eve", workspace="elsewhere").remember("The dog sleeps")
    assert set(listed(owner, q="name of the pet")[:2]) == {old, new}
    assert listed(owner, q="go out", by="words") == listed(owner, q=other) == listed(owner, kind="decision") == [other]
    assert (listed(owner, person="kim"), listed(owner, state="superseded")) == ([new, old], [old])
    assert listed(owner, as_of=api.get(f"/v1/memories/{old}").json()["recordedAt"]) == [old]


@pytest.mark.parametrize(("since", "was_true"), [("always", "Tea at five"), ("now", "Tea at four")])
def test_a_correction_rewrites_the_past_only_if_asked_and_keeps_the_expiry(api, owner, since, was_true):
    old = api.remember("Tea at four", validFrom="2020-01-01", expiresAt="2999-01-01")
    owner.post(f"/admin/memories/{old}/correct/", {"text": "Tea at five", "since": since})
    assert [item["text"] for item in api.search("Tea", validAt="2021-01-01")["items"]] == [was_true]
    assert api.get(f"/v1/memories/{api.found('Tea')[0]}").json()["expiresAt"] == "2999-01-01T00:00:00Z"


def test_the_state_filter_agrees_with_each_memorys_state(demo):
    demo.client("ada", workspace="production").remember("Over", validFrom="2020-01-01", validTo="2020-02-01")
    with demo.context():
        filtered = [(memory.id, state) for state in STATES for memory in Memory.objects.filter(in_state(state))]
        assert sorted(filtered) == sorted((memory.id, memory.state) for memory in Memory.objects.all())


def test_a_long_list_is_paged_without_gaps(api, owner):
    api.post("/v1/memories/batch", items=[{"text": f"Note {number}"} for number in range(45)])
    assert len({*listed(owner), *listed(owner, cursor=owner.get("/admin/memories/").context["cursor"])}) == 45
    older = owner.get("/admin/audit/", {"about": "memory", "cursor": owner.get("/admin/audit/").context["cursor"]})
    assert len(older.context["rows"]) == 5


def test_the_inspector_sees_as_the_agent_says_why_and_leaves_no_trace(team, api, owner):
    memory = api.remember("The vault code is kept in the safe", visibility="agent")
    asked = {"q": "Where is the vault code?", "missing": memory}
    assert len(owner.get("/admin/inspector/", asked | {"agent": team.actor("ada").agent_id}).context["delivered"]) == 1
    as_bob = owner.get("/admin/inspector/", asked | {"agent": team.actor("bob").agent_id})
    assert (as_bob.context["delivered"], "This agent may not see it" in as_bob.text) == ([], True)
    with team.context():
        assert not (Receipt.objects.exists() or Credit.objects.exists())


def test_bulk_actions_preview_and_then_apply(team, api, owner):
    ids = [api.remember("Tea at four"), api.remember("Coffee at nine")]
    chosen = f"?id={ids[0]}&id={ids[1]}"
    assert "takes 2 out of recall" in owner.get(f"/admin/memories/quarantine/{chosen}").text
    assert len(api.listed()) == 2
    owner.post(f"/admin/memories/quarantine/{chosen}")
    assert api.listed() == []
    owner.post(f"/admin/memories/release/{chosen}")
    assert owner.post(f"/admin/memories/rescope/{chosen}", {"visibility": "user"}).status_code == 400
    owner.post(f"/admin/memories/rescope/{chosen}", {"visibility": "agent"})
    assert (len(api.listed()), team.client("bob").listed()) == (2, [])
    api.remember("Biscuits follow the tea", dependsOn=ids[:1])
    assert "nothing was erased" in owner.post(f"/admin/memories/erase/{chosen}").text
    owner.post(f"/admin/memories/erase/{chosen}", {"cascade": "on"})
    assert api.listed() == []


def test_quarantining_a_writer_can_be_undone(team, api, owner):
    memory = api.remember("Tea at four")
    owner.post(f"/admin/quarantine/new/?agent={team.actor('ada').agent_id}")
    assert api.listed() == []
    owner.post(re.search(r'href="([^"]+/undo/)"', owner.get("/admin/quarantine/").text)[1])
    assert api.listed() == [memory]


def test_a_person_is_exported_and_a_hold_delays_their_erasure(team, api, owner):
    api.remember(f"Has {PRIVATE}", userId="kim", visibility="private")
    with team.context():
        person = f"/admin/people/{Subject.objects.get().id}"
    for form in ("html", "json"):
        export = owner.post(f"{person}/export/", {"format": form, "reason": "Their request"})
        assert PRIVATE in export.text and export["Content-Disposition"].startswith("attachment")
    owner.post("/admin/holds/new/", {"reach": "user_id", "name": "kim", "reason": "A dispute"})
    assert "legal hold" in owner.post(f"{person}/erase/", follow=True).text
    with team.context():
        assert Erasure.objects.get().status == "held"
        hold = Hold.objects.get()
    owner.post(f"/admin/holds/{hold.id}/release/")
    team.run_jobs()
    assert owner.get(f"{person}/").status_code == 404


def test_no_one_approves_their_own_erasure_and_a_rejection_keeps_the_data(team, api, owner):
    team.set_policy(erasure_needs_approval=True)
    memory = api.remember("Tea at four", runId="r1")
    erasure = owner.post("/admin/erasures/new/?reach=run&q=r1").url
    assert owner.post(f"{erasure}approve/").status_code == 403
    officer = signed_in(team.tenant_id, Role.PRIVACY_OFFICER)
    assert "Still needed" in officer.post(f"{erasure}reject/", {"reason": "Still needed"}, follow=True).text
    assert api.listed() == [memory]


def test_erasing_everything_takes_the_name_and_the_workspace_that_was_shown(team, api, owner):
    api.remember("Tea at four")
    form = {"reach": "workspace", "name": "main"}
    assert owner.post("/admin/settings/erase/", form | {"name": "mian"}).status_code == 400
    assert owner.post("/admin/settings/erase/", form | {"shown_in": "elsewhere"}).status_code == 409
    assert len(api.listed()) == 1
    owner.post("/admin/settings/erase/", form)
    assert api.listed() == []


@pytest.mark.parametrize(("reach", "total"), [("workspace", 2), ("tenant", 3)])
def test_the_review_of_erasing_everything_counts_what_then_goes(team, owner, reach, total):
    team.set_policy(erasure_needs_approval=True)
    shared = team.client(scopes=["write", "curate"]).remember("Tea at four", visibility="tenant")
    team.client(workspace="other").remember("Biscuits follow the tea", dependsOn=[shared])
    team.client(workspace="other").remember("Coffee at nine")
    page = owner.post(
        "/admin/settings/erase/", {"reach": reach, "name": team.name if reach == "tenant" else "main"}
    ).url
    assert f"{total} memories and all session entries" in owner.get(page).text
    signed_in(team.tenant_id).post(f"{page}approve/")
    assert owner.get(page).context["erasure"].total == total


def test_an_operator_changes_the_policy_but_not_its_privacy_settings(team, owner):
    form = {
        field.name: field.value()
        for field in owner.get("/admin/settings/policy/").context["page"].form
        if field.value()
    }
    form |= {"idle_minutes": 5, "keep_message": 9, "erasure_needs_approval": "on"}
    assert owner.post("/admin/settings/policy/", form | {"idle_minutes": 0}).status_code == 400
    for client, settings in (
        (signed_in(team.tenant_id, Role.OPERATOR), {}),
        (owner, {"retention_days": {"message": 9}, "erasure_needs_approval": True}),
    ):
        client.post("/admin/settings/policy/", form)
        with team.context():
            assert Workspace.objects.get().settings == {"idle_minutes": 5, "keep_turns": True, **settings}


def test_a_rotated_key_replaces_the_old_one_and_is_stored_nowhere(team, api, owner):
    memory = api.remember("Tea at four")
    new = secret_in(owner.post(re.search(r'href="([^"]+/rotate/)"', owner.get("/admin/keys/").text)[1]))
    assert (api.get("/v1/status").status_code, Api(new).listed(), traces_of(new[-48:])) == (401, [memory], [])


def test_a_failed_job_is_retried(team, owner):
    with team.context():
        job = Job.objects.create(kind="mark_unused_stale", queue="maintenance", status="failed")
    assert "1 failed job" in owner.get("/admin/").text
    owner.post(f"/admin/jobs/{job.id}/retry/")
    assert "0 failed jobs" in owner.get("/admin/").text


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2", "@cmd"])
def test_the_audit_export_is_safe_in_a_spreadsheet(team, owner, formula):
    memory = team.client(f" {formula}").remember("Tea at four")
    owner.post(f"/admin/reveal/{memory}/", {"reason": formula})
    rows = list(csv.DictReader(io.StringIO(owner.get("/admin/audit/export.csv").content.decode("utf-8-sig"))))
    assert (rows[0]["type"], rows[0]["reason"], rows[1]["agent"]) == ("text.revealed", f"'{formula}", f"' {formula}")


def test_an_invitation_admits_one_person_in_its_role(team, owner):
    link = secret_in(owner.post("/admin/members/invite/", {"label": "Sam", "role": "auditor"}))
    form = {"username": f"sam-{team.name}", "password1": PASSWORD, "password2": PASSWORD}
    assert owner.post(link).status_code == 409
    assert Client().post(link, form | {"password1": "short", "password2": "short"}).context["form"].errors
    assert Client().post(link, form, follow=True).context["viewer"].membership.role == "auditor"
    assert Client().post(link, form | {"username": "another"}).status_code == 404


def test_one_login_switches_between_tenants_until_it_is_removed(team, owner, new_team):
    guest = signed_in((home := new_team()).tenant_id)
    guest.post(secret_in(owner.post("/admin/members/invite/", {"label": "Sam", "role": "operator"})))
    for tenant in (home, team):
        assert (
            guest.post("/admin/switch/", {"place": tenant.tenant_id}, follow=True).context["viewer"].tenant.name
            == tenant.name
        )
    owner.post(f"/admin/members/{Membership.objects.get(tenant_id=team.tenant_id, user=guest.user).id}/remove/")
    assert guest.get("/admin/").context["viewer"].tenant.name == home.name
    with team.context():
        assert Event.objects.latest("position").type == "member.removed"


def test_the_last_owner_stays(owner):
    member = f"/admin/members/{owner.user.memberships.get().id}"
    assert (
        owner.post(f"{member}/remove/").status_code,
        owner.post(f"{member}/role/", {"role": "auditor"}).status_code,
    ) == (409, 409)


def test_times_are_in_the_viewers_zone(api, owner):
    page = f"/admin/memories/{api.remember('Tea', occurredAt='2024-03-01T23:30:00Z')}/"
    for zone, shown in (
        ("Asia/Tokyo", "2 Mar 2024, 08:30"),
        ("../nowhere", "1 Mar 2024, 23:30"),
        ("Asia", "1 Mar 2024, 23:30"),
    ):
        owner.cookies["zone"] = zone
        assert shown in owner.get(page).text
