"""OAuth as agents use it: sessions that share tokens, clients with metadata documents, and web pages."""

import base64
import hashlib
import socket
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db.models import F
from django.test import Client
from oauth2_provider.cimd import SafeMetadataFetcher
from oauth2_provider.models import AccessToken

from tenants.models import Membership, Role
from tests.support import Api, in_parallel

SITE, VERIFIER, CALLBACK = "http://testserver", "v" * 43, "http://localhost:4711/callback"
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
DOCUMENT = {
    "client_id": "https://editor.example/client.json",
    "client_name": "Editor",
    "redirect_uris": ["http://localhost/callback"],
    "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    "token_endpoint_auth_method": "private_key_jwt",
    "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
}


@pytest.fixture
def member(team):
    user = User.objects.create_user(team.name)
    Membership.objects.create(tenant_id=team.tenant_id, user=user, role=Role.OPERATOR)
    browser = Client()
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    browser.workspace_id = team.system.workspace_id
    return browser


@pytest.fixture
def client_id(servers):
    metadata = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
    return Client().post("/oauth/register", metadata, content_type="application/json").json()["client_id"]


def ask(member, client_id, **more):
    query = {"response_type": "code", "client_id": client_id, "redirect_uri": CALLBACK, "code_challenge": CHALLENGE}
    return member.get("/oauth/authorize", query | {"code_challenge_method": "S256"} | more)


def returned(response):
    return dict(parse_qsl(urlsplit(response["Location"]).query))


def token(client_id, **form):
    return Client().post("/oauth/token", {"client_id": client_id, **form}).json()


def connect(member, client_id, agent="editor", **more):
    hidden = {
        field.name: field.value() or "" for field in ask(member, client_id, **more).context["form"].hidden_fields()
    }
    chosen = {"workspace": member.workspace_id, "agent": agent, "granted": ["read"], "allow": "yes"}
    code = returned(member.post("/oauth/authorize", hidden | chosen))["code"]
    return token(client_id, grant_type="authorization_code", code=code, redirect_uri=CALLBACK, code_verifier=VERIFIER)


def refresh(client_id, tokens, **more):
    return token(client_id, grant_type="refresh_token", refresh_token=tokens["refresh_token"], **more)


def agent_of(tokens):
    return Api(tokens["access_token"]).get("/v1/status").json().get("agent")


@pytest.mark.slow
def test_sessions_share_a_refresh_token_until_it_is_long_used(member, client_id):
    stored = connect(member, client_id)
    sessions = in_parallel(lambda _: refresh(client_id, stored), 3)
    sessions += [refresh(client_id, refresh(client_id, sessions[0])), refresh(client_id, stored)]
    assert [agent_of(each) for each in (stored, *sessions)] == ["editor"] * 6
    assert len({each["refresh_token"] for each in sessions}) == 5

    AccessToken.objects.filter(application__client_id=client_id).update(created=F("created") - timedelta(days=8))
    assert refresh(client_id, stored)["error"] == "invalid_grant"
    assert {(agent_of(each), refresh(client_id, each)["error"]) for each in sessions} == {(None, "invalid_grant")}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_revoking_one_token_ends_the_earlier_ones_too(member, client_id, kind):
    stored = connect(member, client_id)
    Client().post("/oauth/revoke", {"client_id": client_id, "token": refresh(client_id, stored)[kind]})
    assert (agent_of(stored), refresh(client_id, stored)["error"]) == (None, "invalid_grant")


def test_offline_access_is_accepted_and_errors_name_the_issuer(member, client_id):
    scope = "read write offline_access"
    tokens = connect(member, client_id, scope=scope, resource=f"{SITE}/mcp")
    assert refresh(client_id, tokens, scope=scope, resource=f"{SITE}/mcp?toolset=full")["scope"] == "read"
    assert refresh(client_id, tokens, scope="write")["error"] == "invalid_scope"
    assert refresh(client_id, tokens, resource=SITE)["error"] == "invalid_target"
    assert ask(member, client_id, scope="offline_access").status_code == 200
    refused = returned(ask(member, client_id, scope="everything"))
    issuer = member.get("/.well-known/oauth-authorization-server").json()["issuer"]
    assert (refused["error"], refused["iss"]) == ("invalid_scope", issuer)


def test_client_with_a_metadata_document_connects_from_two_machines(member, monkeypatch):
    fetched, client_id = [], DOCUMENT["client_id"]
    monkeypatch.setattr(SafeMetadataFetcher, "fetch", lambda _, url: fetched.append(url) or (dict(DOCUMENT), 300))
    assert member.get("/.well-known/oauth-authorization-server").json()["client_id_metadata_document_supported"]
    ask(Client(), client_id)
    token(client_id, grant_type="authorization_code", code="x")
    Client().post("/oauth/revoke", {"client_id": client_id, "token": "x"})
    assert fetched == []

    assert "<strong>editor.example</strong>" in ask(member, client_id).text
    assert ask(member, client_id, redirect_uri="https://elsewhere.example/").status_code == 400
    laptop, desktop = connect(member, client_id, "laptop"), connect(member, client_id, "desktop")
    assert [agent_of(refresh(client_id, each)) for each in (laptop, desktop)] == ["laptop", "desktop"]


def test_metadata_document_is_not_fetched_from_a_private_address(member):
    cache.clear()
    with socket.create_server(("127.0.0.1", 0)) as private:
        private.setblocking(False)
        for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
            page = ask(member, f"https://{host}:{private.getsockname()[1]}/client.json")
            assert (page.status_code, "MEMORYHUB_OAUTH_CLIENT_DOCUMENTS" in page.text) == (400, True)
        with pytest.raises(BlockingIOError):
            private.accept()


def test_page_of_an_allowed_origin_can_follow_the_401(servers):
    page, foreign = (Client(headers={"Origin": origin}) for origin in ("http://localhost:6274", "https://evil.example"))
    refused = page.post("/mcp?toolset=palace")
    _, metadata, _, scope, _ = refused["WWW-Authenticate"].split('"')
    assert "WWW-Authenticate" in refused["Access-Control-Expose-Headers"] and scope.startswith("read write")
    assert page.get(metadata).json()["resource"] == f"{SITE}/mcp?toolset=palace"
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,mcp-method"}
    for path in ("/mcp", metadata, "/.well-known/oauth-authorization-server", "/oauth/register", "/oauth/token"):
        preflight = page.options(path, headers=asked)
        assert (preflight.status_code, preflight["Access-Control-Allow-Headers"]) == (204, "authorization,mcp-method")
        assert page.post(path)["Access-Control-Allow-Origin"] == "http://localhost:6274"
        assert "Access-Control-Allow-Origin" not in foreign.options(path, headers=asked)
    assert "Access-Control-Allow-Origin" not in page.get("/oauth/authorize")
