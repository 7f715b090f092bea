import io
import re
import time
from base64 import b32decode

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from tests.console.oidc_double import CLIENT_ID, provider
from tests.console.support import PASSWORD, new_member


def sign_in(username, password=PASSWORD, next="", via=""):
    client = Client(headers={"X-Forwarded-For": via})
    return client, client.post("/admin/login/", {"username": username, "password": password, "next": next})


def is_in(client):
    return client.get("/admin/").status_code == 200


def member(*arguments):
    call_command("member", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/oauth/authorize?a=1&b=2", "/oauth/authorize?a=1&b=2"),
        ("//elsewhere.invalid/", "/admin/"),
        ("keys", "/admin/"),
    ],
)
def test_sign_in_leads_on_only_within_this_service(team, wanted, reached):
    assert sign_in(new_member(team.tenant_id).username, next=wanted)[1].url == reached


def test_guessing_locks_a_login_until_its_password_is_reset(team):
    name = new_member(team.tenant_id).username
    assert [sign_in(name, "a guess")[1].status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    client, answer = sign_in(name)
    assert (answer.status_code, is_in(client)) == (429, False)
    assert is_in(sign_in(new_member(team.tenant_id).username)[0])
    assert is_in(sign_in(name, member("reset-password", name).split()[-1])[0])


def test_behind_a_proxy_guessing_locks_out_only_the_address_that_the_proxy_saw(team, settings):
    name, settings.PROXIES = new_member(team.tenant_id).username, 1
    answers = [sign_in(name, "a guess", via=f"198.51.100.{n}, 203.0.113.9:{4000 + n}")[1].status_code for n in range(5)]
    assert answers == [200, 200, 200, 200, 429]
    for other in ("203.0.113.9, 192.0.2.1", "2001:db8::1", "[2001:db8::1]:443", "fe80::1%eth0", "unknown", ""):
        assert sign_in(name, "a guess", via=other)[1].status_code == 200
    assert is_in(sign_in(name, via="192.0.2.1")[0]) and not is_in(sign_in(name, via="203.0.113.9")[0])


def test_without_a_proxy_a_forwarded_address_counts_for_nothing(team):
    name = new_member(team.tenant_id).username
    assert [sign_in(name, "a guess", via=f"192.0.2.{n}")[1].status_code for n in range(5)][-1] == 429


def test_the_second_factor_guards_the_console_and_consent_and_a_code_works_once(owner):
    page, name = "/admin/account/second-factor/", owner.user.username
    key = b32decode(re.search(r'id="secret">(\w+)', owner.get(page).text)[1])
    used, fresh = (f"{totp(key, drift=drift):06}" for drift in (0, 1))
    assert owner.post(page, {"code": used}).status_code == 200 and is_in(owner)
    client, _ = sign_in(name)
    assert not is_in(client) and client.get("/oauth/authorize").url.startswith("/admin/login/")
    assert "wrong or used" in client.post("/admin/login/", {"code": used}).text
    assert "wrong or used" in client.post("/admin/login/", {"code": "000000"}).text
    TOTPDevice.objects.get(user=owner.user).throttle_reset()
    assert client.post("/admin/login/", {"code": fresh, "next": "/admin/keys/"}).url == "/admin/keys/"
    assert is_in(client)
    member("reset-second-factor", name)
    assert is_in(sign_in(name)[0])


def test_changing_the_password_signs_other_sessions_out(owner):
    other, new = sign_in(owner.user.username)[0], "quite another password"
    owner.post("/admin/account/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert (is_in(owner), is_in(other), is_in(sign_in(owner.user.username, new)[0])) == (True, False, True)
    owner.post("/admin/logout/")
    assert not is_in(owner)


def test_the_command_adds_lists_and_removes_a_member(team):
    name, tenant = f"sam-{team.name}", ("--tenant", team.name)
    password = member("add", name, *tenant, "--role", "auditor").split()[-1]
    assert is_in(sign_in(name, password)[0])
    assert "Password" not in member("add", name, *tenant, "--role", "operator")
    assert member("list", *tenant).split() == [name, "operator"]
    member("remove", name, *tenant)
    assert "belongs to no tenant" in sign_in(name, password)[1].text
    with pytest.raises(CommandError, match="valid username"):
        member("add", "two words", *tenant, "--role", "owner")


@pytest.fixture
def single_sign_on(settings):
    """Signs in at a provider that answers with these claims."""
    with provider() as double:
        settings.OIDC_ISSUER, settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = (
            double.url,
            CLIENT_ID,
            "secret",
        )

        def attempt(**claims):
            client = Client()
            asked = client.get("/admin/oidc/start/", {"next": "/admin/keys/"}).url
            return client, client.get(double.authorize(asked, {"email_verified": True} | claims))

        yield attempt


def test_single_sign_on_is_off_by_default(servers):
    assert "single sign-on" not in Client().get("/admin/login/").text
    assert Client().get("/admin/oidc/start/").status_code == 404


def test_single_sign_on_admits_a_member_by_verified_email_and_keeps_the_second_factor(team, single_sign_on):
    user = new_member(team.tenant_id, email=f"{team.name}@example.com")
    assert "single sign-on" in Client().get("/admin/login/").text
    client, answer = single_sign_on(email=user.email.upper())
    assert (answer.url, client.get("/admin/").context["user"]) == ("/admin/keys/", user)
    TOTPDevice.objects.create(user=user)
    assert not is_in(single_sign_on(email=user.email)[0])


def test_single_sign_on_admits_entra_ids_members_and_allows_for_another_clock(team, single_sign_on):
    email, now = new_member(team.tenant_id, email=f"{team.name}@example.com").email, time.time()
    assert is_in(single_sign_on(email=email, email_verified=None, xms_edov=True)[0])
    assert is_in(single_sign_on(email=email, iat=now + 60, nbf=now + 60)[0])
    assert is_in(single_sign_on(email=email, exp=now - 30)[0])
    assert not is_in(single_sign_on(email=email, nbf=now + 600)[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        {"email_verified": None},
        {"email_verified": None, "xms_edov": False},
        {"email_verified": False, "xms_edov": True},
        {"email_verified": False},
        {"email": "stranger@example.com"},
        {"email": ""},
        {"aud": "other"},
        {"iss": "other"},
        {"nonce": "other"},
        {"exp": 1},
    ],
)
def test_single_sign_on_refuses_the_rest_and_makes_no_login(team, single_sign_on, fault):
    user = new_member(team.tenant_id, email=f"{team.name}@example.com")
    logins = User.objects.count()
    client, answer = single_sign_on(**{"email": user.email} | fault)
    assert ("Single sign-on failed" in answer.text, is_in(client), User.objects.count()) == (True, False, logins)
