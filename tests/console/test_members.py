"""Roles, grants, the second factor, what the audit trail says of people, and mail."""

import csv
import io
import re
from base64 import b32decode
from datetime import timedelta
from pathlib import Path

import pytest
from django.test import Client
from django.utils import timezone
from django_otp.oath import totp
from django_otp.plugins.otp_static.models import StaticDevice
from oauth2_provider.models import AccessToken, Application

from erasure.models import Erasure, PrivacyRequest
from memoryhub.oauth.models import Consent
from tenants import permissions
from tenants.keys import authenticate
from tenants.models import Credential, Event, Invitation, Membership, Role, Tenant, Workspace
from tests.console.support import PASSWORD, listed, memory_page, new_member, page, secret_in, signed_in
from tests.support import ALL_SCOPES, Api


def membership_of(client):
    return page(Membership, client.user.memberships.get().id)


def sign_in(username, password=PASSWORD, **more):
    client = Client()
    return client, client.post("/admin/login/", {"username": username, "password": password, **more})


def turn_on_second_factor(client):
    key = b32decode(secret_in(client.get("/admin/account/second-factor/")))
    return secret_in(client.post("/admin/account/second-factor/", {"code": f"{totp(key):06}"})).split()


def exported(client, **filters):
    return list(
        csv.DictReader(io.StringIO(client.get(page(Event, view="export"), filters).content.decode("utf-8-sig")))
    )


def test_the_docs_have_the_table_of_roles():
    assert permissions.as_markdown() in (Path(__file__).parents[2] / "docs/console.md").read_text()


def test_only_an_owner_shortens_how_long_queries_are_kept(team):
    officer, address = signed_in(team.tenant_id, Role.PRIVACY_OFFICER), page(Workspace, team.system.workspace_id)
    form = {field.name: field.value() for field in officer.get(address).context["adminform"].form if field.value()}
    officer.post(address, form | {"query_retention_days": 0, "idle_minutes": 5})
    with team.context():
        policy = Workspace.objects.get().policy
    assert (policy.query_retention_days, policy.idle_minutes) == (7, 5)


def test_a_grant_and_an_invitation_follow_their_members_role(team, owner):
    member, key = signed_in(team.tenant_id), authenticate(team.key(scopes=ALL_SCOPES)).credential_id
    client = Application.objects.create(name="Editor", client_type="public")
    Consent.objects.create(client=client, user=member.user, tenant_id=team.tenant_id, credential_id=key)
    lasting = {"scope": " ".join(ALL_SCOPES), "expires": timezone.now() + timedelta(1)}
    api = Api(AccessToken.objects.create(application=client, user=member.user, token=f"mho_{key}", **lasting).token)
    link = secret_in(member.post(page(Invitation, view="add"), {"label": "Sam", "role": "owner"}))

    def statuses():
        return api.post("/v1/memories", text="Tea").status_code < 300, api.get("/v1/holds").status_code

    assert statuses() == (True, 200)
    owner.post(membership_of(member), {"role": "operator"})
    assert (statuses(), Client().get(link).status_code) == ((True, 403), 404)
    owner.post(membership_of(member), {"role": "auditor"})
    assert (statuses(), listed(owner, Credential, state="revoked")) == ((False, 401), [str(key)])


def test_a_removed_member_accepts_a_new_invitation_with_their_login(team, owner):
    member = signed_in(team.tenant_id, Role.AUDITOR)
    owner.post(membership_of(member).replace("change/", "remove/"))
    link = (
        "/admin/"
        + secret_in(owner.post(page(Invitation, view="add"), {"label": "Sam", "role": "operator"})).partition(
            "/admin/"
        )[2]
    )
    client, answer = sign_in(member.user.username, next=link)
    assert answer.url == link and client.post(link, follow=True).context["viewer"].membership.role == "operator"
    assert [row["reason"] for row in exported(owner, about="invitation")] == ["For Sam"] * 2


def test_a_recovery_code_works_once(owner):
    first, second, *_ = turn_on_second_factor(owner)
    for code, status in ((first.upper(), 302), (first, 200), (second, 302)):
        StaticDevice.objects.get(user=owner.user).throttle_reset()
        assert sign_in(owner.user.username)[0].post("/admin/login/", {"code": code}).status_code == status
    assert "8 left" in owner.get("/admin/account/").text


def test_an_owner_can_require_the_second_factor(team, owner):
    member, address = signed_in(team.tenant_id, Role.OPERATOR), page(Tenant, team.tenant_id)
    assert owner.post(address, {"requires_second_factor": "on"}).status_code == 400
    turn_on_second_factor(owner)
    owner.post(address, {"requires_second_factor": "on"})
    for path in ("/admin/", "/admin/transfer/export/", "/admin/autocomplete/", "/oauth/authorize"):
        assert member.get(path).url == "/admin/account/second-factor/"
    turn_on_second_factor(member)
    assert member.get("/admin/").status_code == 200


def test_sign_ins_failures_and_one_lockout_are_recorded(team, owner):
    name = new_member(team.tenant_id).username
    client, _ = sign_in(name)
    new = "quite another password"
    client.post("/admin/account/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    for _ in range(7):
        sign_in(name, "a guess")
    types = [row["type"].removeprefix("login.") for row in reversed(exported(owner, member=name))]
    # The fifth wrong guess is the lockout.
    assert types == ["succeeded", "password_changed", *["failed"] * 4, "locked_out"]


def test_the_audit_trail_says_who_with_which_key_and_to_whom(team, owner):
    memory = team.client("ada", label="Night shift").remember("Likes tea", userId="maria.lopez", visibility="private")
    team.client("bob").remember("Likes rum", userId="sam")
    (row,) = exported(owner, person="Maria Lopez")
    assert (row["agent"], row["person"], row["target_name"]) == ("ada", "maria.lopez", f"Fact {memory[:8]}")
    assert row["key_name"].startswith("Night shift") and exported(owner, key="night") == [row]
    for address in (page(Event, person="maria.lopez"), memory_page(memory)):
        assert re.search(r"with .*Night shift", owner.get(address).text)


@pytest.fixture
def outbox(settings, mailoutbox):
    settings.EMAIL_HOST = "mail.invalid"
    return mailoutbox


def test_approvals_and_near_deadlines_are_mailed_once_and_without_users_text(team, api, outbox):
    team.set_policy(erasure_needs_approval=True)
    api.remember("Likes tea", userId="ysolde")
    members = {role: signed_in(team.tenant_id, role) for role in (Role.OWNER, Role.PRIVACY_OFFICER, Role.OPERATOR)}
    for role, client in members.items():
        client.post("/admin/account/", {"email": f"{role}@example.com"})
    owner, today = members[Role.OWNER], timezone.localdate()
    erasure = owner.post(page(Erasure, view="add", q="ysolde")).url
    form = {"kind": "access", "person": "ysolde", "owner_id": members[Role.OPERATOR].user.id, "notes": "ysolde rang"}
    near, _ = (
        owner.post(page(PrivacyRequest, view="add"), form | {"received_on": today - timedelta(days)}).url
        for days in (27, 1)
    )
    for _ in range(2):
        team.run_periodic_tasks()
        team.run_jobs()
    sent = [(message.to, message.body.split("/admin/")[1].strip()) for message in outbox]
    assert sent == [(["privacy_officer@example.com"], erasure[7:]), (["operator@example.com"], near[7:])]
    assert not any("ysolde" in message.message().as_string() for message in outbox)


def test_an_invitation_is_mailed_or_says_that_it_was_not(owner, outbox, monkeypatch):
    form = {"label": "Sam", "role": "auditor", "email": "sam@example.com"}
    assert secret_in(owner.post(page(Invitation, view="add"), form)) in outbox[0].body

    def refuse(messages):
        raise ConnectionRefusedError

    monkeypatch.setattr("tenants.mail.send_mass_mail", refuse)
    assert "did not take the message" in owner.post(page(Invitation, view="add"), form).text
