import csv
import io
import re
import time
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from erasure.models import Erasure, Hold, Quarantine, Webhook
from memories.models import Memory
from tenants.models import Agent, Credential, Event, Invitation, Membership, Role, Subject, Workspace
from tests.console.support import PASSWORD, PRIVATE, hidden_fields, listed, memory_page, page, secret_in, signed_in
from tests.support import Api
from tests.traces import traces_of


def action_of(address, name):
    return address.replace("change/", f"{name}/")


def settings_form(team, client):
    address = page(Workspace, team.system.workspace_id)
    return address, {
        field.name: field.value() for field in client.get(address).context["adminform"].form if field.value()
    }


@pytest.mark.slow
@pytest.mark.parametrize("visibility", ["private", "agent", "user"])
def test_revealing_takes_a_reason_is_audited_lapses_and_is_erased_with_the_person(
    team, api, owner, monkeypatch, visibility
):
    memory = api.remember(f"Has {PRIVATE}", userId="kim", visibility=visibility)
    assert PRIVATE not in owner.get(memory_page(memory)).text
    shown, reveal = memory_page(memory), f"/admin/reveal/{memory}/"
    assert owner.post(reveal, {"reason": " "}).status_code == 400
    assert owner.post(memory_page(memory, "rescope"), {"visibility": "workspace"}).status_code == 409
    assert PRIVATE in owner.post(f"{reveal}?next={shown}", {"reason": "Case quokkagate"}, follow=True).text
    assert PRIVATE not in signed_in(team.tenant_id).get(shown).text
    assert "Case quokkagate" in owner.get(page(Event), {"about": "text", "member": owner.user.username}).text
    with monkeypatch.context() as later:
        later.setattr("memoryhub.admin.viewer.time", type("Clock", (), {"time": lambda: time.time() + 16 * 60}))
        assert PRIVATE not in owner.get(shown).text
    owner.post(page(Erasure, view="add", reach="person", q="kim"))
    team.run_jobs()
    assert traces_of("quokkagate") == []


@pytest.mark.parametrize(("since", "was_true"), [("always", "Tea at five"), ("now", "Tea at four")])
def test_a_correction_rewrites_the_past_only_if_asked_and_keeps_the_expiry(api, owner, since, was_true):
    old = api.remember("Tea at four", validFrom="2020-01-01", expiresAt="2999-01-01")
    owner.post(memory_page(old, "correct"), {"text": "Tea at five", "since": since})
    assert [item["text"] for item in api.search("Tea", validAt="2021-01-01")["items"]] == [was_true]
    assert api.get(f"/v1/memories/{api.found('Tea')[0]}").json()["expiresAt"] == "2999-01-01T00:00:00Z"


def test_correcting_an_expired_memory_can_revive_it_and_says_when_it_does_not(api, owner):
    old = api.remember("Tea at four", validFrom="2020-01-01", validTo="2021-01-01")
    assert "This memory has ended" in owner.get(memory_page(old, "correct")).text
    form = {"text": "Tea at five", "since": "always", "valid_to": "2021-01-01T00:00"}
    still = owner.post(memory_page(old, "correct"), form, follow=True)
    assert "No agent gets it, because its dates have passed" in still.text and api.found("Tea") == []
    owner.post(memory_page(still.context["memory"].id, "correct"), form | {"text": "Tea at six", "valid_to": ""})
    assert "Tea at six" in api.search("Tea")["context"]


def test_a_correction_reports_a_redaction_and_starts_with_reveal_if_masked(api, owner):
    form = {"text": "The key is AKIAIOSFODNN7ABCD123", "since": "now"}
    assert "The guard took out" in owner.post(memory_page(api.remember("No key"), "correct"), form, follow=True).text
    asked = owner.get(memory_page(api.remember(PRIVATE, visibility="private"), "correct")).url
    assert f"{PRIVATE}</textarea>" in owner.post(asked, {"reason": "To correct it"}, follow=True).text


def test_tags_and_expiry_are_edited_and_masked_tags_are_left_alone(api, owner):
    plain, private = (api.remember("Tea", tags=["old"], visibility=each) for each in ("workspace", "private"))
    for memory in (plain, private):
        owner.post(memory_page(memory), {"tags": "a, b\r\nc", "expires_at": "2990-01-01T00:00"})
    saved = [api.get(f"/v1/memories/{memory}").json() for memory in (plain, private)]
    assert [(each["tags"], each["expiresAt"][:4]) for each in saved] == [(["a, b", "c"], "2990"), (["old"], "2990")]


def test_an_operators_memory_is_narrowed_only_to_an_agent_that_is_named(team, api, owner):
    owner.post(memory_page(api.remember("Tea at four"), "correct"), {"text": "Tea at five", "since": "now"})
    (memory,) = api.found("Tea")
    assert owner.post(memory_page(memory, "rescope"), {"visibility": "agent"}).status_code == 400
    owner.post(memory_page(memory, "rescope"), {"visibility": "agent", "agent_id": team.actor("ada").agent_id})
    assert (api.found("Tea"), team.client("bob").found("Tea")) == ([memory], [])


def test_a_preview_is_a_dry_run_that_shows_all_that_changes(team, api, owner):
    api.post(
        "/v1/conversations",
        messages=[{"role": "user", "content": "Hello there. I live in Lyon."}],
        runId="call",
        userId="kim",
    )
    api.post("/v1/runs/call/consolidate")
    team.run_jobs()
    (fact,) = api.get("/v1/runs/call").json()["factIds"]

    def stored():
        with team.context():
            return {
                row.id: (row.text, row.visibility) for row in Memory.objects.exclude(id=fact)
            }, Event.objects.count()

    before = stored()
    preview = owner.post(memory_page(fact, "rescope"), {"visibility": "private", "previewed": ""})
    assert stored() == before
    owner.post(memory_page(fact, "rescope"), hidden_fields(preview) | {"visibility": "private"})
    changed = {memory_id for memory_id, now in stored()[0].items() if before[0][memory_id] != now}
    assert changed and {row.id for sample in preview.context["effects"].values() for row in sample.rows} == changed


def test_erasing_stops_at_dependents_unless_they_go_too(api, owner):
    ids = [api.remember("Tea at four"), api.remember("Coffee at nine")]
    api.remember("Biscuits follow the tea", dependsOn=ids[:1])
    assert "nothing was erased" in owner.post(page(Memory, view="erase", id=ids)).text
    owner.post(page(Memory, view="erase", id=ids), {"cascade": "on"})
    assert api.listed() == []


def test_refusals_are_in_an_operators_words(team, api, owner):
    old = api.remember("Tea at four")
    api.remember("Tea at five", supersedes=old)
    auditor, past = (
        signed_in(team.tenant_id, Role.AUDITOR),
        {"agent": "owl", "scopes": "read", "expires_at": "2020-01-01T00:00"},
    )
    for answer, words in (
        (
            owner.post(memory_page(old, "correct"), {"text": "Tea", "since": "now"}),
            "A newer version has replaced this one",
        ),
        (auditor.get(page(Hold, view="add")), "Your role does not allow this"),
        (auditor.get(page(Erasure, view="add")), "Only owners and privacy officers can do this"),
        (owner.post(page(Erasure, view="add")), "Name what to erase"),
        (owner.post(page(Credential, view="add"), past), "This must be in the future"),
        (
            owner.post(page(Hold, view="add"), {"reach": "memory_id", "name": "x", "reason": "y"}),
            "Memory id is not valid",
        ),
        (owner.post(page(Workspace, view="add"), {"name": "main"}), "This is taken by another workspace"),
        (owner.post(page(Webhook, view="add"), {"url": "tea"}), "errorlist"),
    ):
        assert words in answer.text and answer.status_code >= 400
        assert not re.search(r"String should|`|\bsupersedes\b|lacks the", answer.text)
    assert len(listed(owner, Agent)) == len(listed(owner, Credential)) == 1


def test_quarantining_a_writer_can_be_undone(team, api, owner):
    memory = api.remember("Tea at four")
    owner.post(page(Quarantine, view="add", agent=team.actor("ada").agent_id))
    assert api.listed() == []
    owner.post(page(Quarantine, listed(owner, Quarantine)[0], "undo"))
    assert api.listed() == [memory]


def test_a_person_is_exported_and_a_hold_delays_their_erasure(team, api, owner):
    api.remember(f"Has {PRIVATE}", userId="kim", visibility="private")
    with team.context():
        person = page(Subject, Subject.objects.get().id)
    for form in ("html", "json"):
        export = owner.post(action_of(person, "export"), {"format": form, "reason": "Their request"})
        assert PRIVATE in export.text and export["Content-Disposition"].startswith("attachment")
    owner.post(page(Hold, view="add"), {"reach": "user_id", "name": "kim", "reason": "A dispute"})
    assert "legal hold" in owner.post(action_of(person, "erase"), follow=True).text
    with team.context():
        assert Erasure.objects.get().status == "held"
        hold = Hold.objects.get()
    owner.post(page(Hold, hold.id, "release"))
    team.run_jobs()
    assert owner.get(person).status_code == 404


def test_no_one_approves_their_own_erasure_and_a_rejection_keeps_the_data(team, api, owner):
    team.set_policy(erasure_needs_approval=True)
    memory = api.remember("Tea at four", runId="r1")
    erasure = owner.post(page(Erasure, view="add", reach="run", q="r1")).url
    assert owner.post(action_of(erasure, "approve")).status_code == 403
    officer = signed_in(team.tenant_id, Role.PRIVACY_OFFICER)
    assert "Still needed" in officer.post(action_of(erasure, "reject"), {"reason": "Still needed"}, follow=True).text
    assert api.listed() == [memory]


def test_erasing_everything_takes_the_name_and_the_workspace_that_was_shown(team, api, owner):
    api.remember("Tea at four")
    form = {"reach": "workspace", "name": "main"}
    assert owner.post(page(Workspace, team.system.workspace_id, "erase"), form | {"name": "mian"}).status_code == 400
    assert (
        owner.post(page(Workspace, team.system.workspace_id, "erase"), form | {"shown_in": "elsewhere"}).status_code
        == 409
    )
    assert len(api.listed()) == 1
    owner.post(page(Workspace, team.system.workspace_id, "erase"), form)
    assert api.listed() == []


@pytest.mark.parametrize(("reach", "total"), [("workspace", 2), ("tenant", 3)])
def test_the_review_of_erasing_everything_counts_what_then_goes(team, owner, reach, total):
    team.set_policy(erasure_needs_approval=True)
    shared = team.client(scopes=["write", "curate"]).remember("Tea at four", visibility="tenant")
    team.client(workspace="other").remember("Biscuits follow the tea", dependsOn=[shared])
    team.client(workspace="other").remember("Coffee at nine")
    shown = owner.post(
        page(Workspace, team.system.workspace_id, "erase"),
        {"reach": reach, "name": team.name if reach == "tenant" else "main"},
    ).url
    assert f"{total} memories and all session entries" in owner.get(shown).text
    signed_in(team.tenant_id).post(action_of(shown, "approve"))
    assert owner.get(shown).context["erasure"].total == total


def test_an_operator_changes_the_settings_but_not_those_of_privacy(team, owner):
    address, form = settings_form(team, owner)
    form |= {"idle_minutes": 5, "keep_message": 9, "erasure_needs_approval": "on"}
    assert form.pop("keep_turns") is True
    unchanged = {"receipt_retention_days": 180}
    assert owner.post(address, form | {"idle_minutes": 0}).status_code == 400
    for client, settings in (
        (signed_in(team.tenant_id, Role.OPERATOR), {}),
        (owner, {"retention_days": {"message": 9}, "erasure_needs_approval": True}),
    ):
        client.post(address, form)
        with team.context():
            assert Workspace.objects.get().settings == unchanged | {"idle_minutes": 5, "keep_turns": False, **settings}


def test_retention_that_would_erase_is_saved_only_once_its_count_is_confirmed(team, api, owner):
    old, new = api.remember("Tea at four"), api.remember("Coffee at nine")
    with team.context():
        Memory.objects.filter(id=old).update(recorded_at=timezone.now() - timedelta(40))
    address, form = settings_form(team, owner)
    asked = owner.post(address, form | {"keep_fact": 30})
    assert "these settings erase 1 memory, for good" in asked.text
    confirmed = {"confirmed": asked.context["adminform"].form.to_confirm}
    assert owner.post(address, form | {"keep_fact": 20} | confirmed).status_code == 400
    team.run_periodic_tasks()
    assert set(api.listed()) == {old, new}
    owner.post(address, form | {"keep_fact": 30} | confirmed)
    team.run_periodic_tasks()
    assert api.listed() == [new]


def test_a_rotated_key_replaces_the_old_one_and_is_stored_nowhere(team, api, owner):
    memory = api.remember("Tea at four")
    new = secret_in(owner.post(page(Credential, listed(owner, Credential)[0], "rotate")))
    assert (api.get("/v1/status").status_code, Api(new).listed(), traces_of(new[-48:])) == (401, [memory], [])


@pytest.mark.parametrize(
    ("model", "form"),
    [(Credential, {"agent": "owl", "scopes": "read"}), (Invitation, {"label": "Sam", "role": "auditor"})],
)
def test_reloading_a_secret_makes_no_second_one(owner, model, form):
    sent = hidden_fields(owner.get(page(model, view="add"))) | form
    assert [owner.post(page(model, view="add"), sent).status_code for _ in range(2)] == [200, 409]
    assert len(listed(owner, model)) == 1


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2", "@cmd"])
def test_the_audit_export_is_safe_in_a_spreadsheet(team, owner, formula):
    memory = team.client(f" {formula}").remember("Tea at four")
    owner.post(f"/admin/reveal/{memory}/", {"reason": formula})
    rows = list(csv.DictReader(io.StringIO(owner.get(page(Event, view="export")).content.decode("utf-8-sig"))))
    assert (rows[0]["type"], rows[0]["reason"], rows[1]["agent"]) == ("text.revealed", f"'{formula}", f"' {formula}")


def test_an_invitation_admits_one_person_in_its_role(team, owner):
    link = secret_in(owner.post(page(Invitation, view="add"), {"label": "Sam", "role": "auditor"}))
    form = {"username": f"sam-{team.name}", "password1": PASSWORD, "password2": PASSWORD}
    assert owner.post(link).status_code == 409
    assert Client().post(link, form | {"password1": "short", "password2": "short"}).context["form"].errors
    assert Client().post(link, form, follow=True).context["viewer"].membership.role == "auditor"
    assert Client().post(link, form | {"username": "another"}).status_code == 404


def test_one_login_switches_between_tenants_until_it_is_removed(team, owner, new_team):
    guest = signed_in((home := new_team()).tenant_id)
    guest.post(secret_in(owner.post(page(Invitation, view="add"), {"label": "Sam", "role": "operator"})))
    for tenant in (home, team):
        assert (
            guest.post("/admin/switch/", {"place": tenant.tenant_id}, follow=True).context["viewer"].tenant.name
            == tenant.name
        )
    owner.post(page(Membership, Membership.objects.get(tenant_id=team.tenant_id, user=guest.user).id, "remove"))
    assert guest.get("/admin/").context["viewer"].tenant.name == home.name
    with team.context():
        assert Event.objects.latest("position").type == "member.removed"


def test_the_last_owner_stays(owner):
    member = page(Membership, owner.user.memberships.get().id)
    assert (
        owner.post(action_of(member, "remove")).status_code,
        owner.post(member, {"role": "auditor"}).status_code,
    ) == (409, 409)


def test_times_are_in_the_viewers_zone(api, owner):
    address = memory_page(api.remember("Tea", occurredAt="2024-03-01T23:30:00Z"))
    for zone, shown in (
        ("Asia/Tokyo", "2 Mar 2024, 08:30"),
        ("../nowhere", "1 Mar 2024, 23:30"),
        ("Asia", "1 Mar 2024, 23:30"),
    ):
        owner.cookies["zone"] = zone
        assert shown in owner.get(address).text
