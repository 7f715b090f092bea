import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tenants.keys import authenticate, revoke_key, rotate_key
from tenants.models import Credential
from tenants.schema import ById
from tests.support import Api, succeeded
from tests.traces import traces_of


def test_key_is_stored_only_as_a_hash(api):
    assert traces_of(api.key[-48:]) == []


def test_rotating_a_key_ends_the_old_one_and_loses_nothing(team, api):
    memory = api.remember("Mine", visibility="private")
    rotated = rotate_key(team.system, ById(id=authenticate(api.key).credential_id))
    assert (api.get("/v1/status").json()["code"], Api(rotated.api_key).listed()) == ("key_revoked", [memory])
    revoke_key(team.system, ById(id=rotated.id))
    assert Api(rotated.api_key).get("/v1/status").status_code == 401


def test_expired_key_is_refused(team, api):
    with team.context():
        Credential.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert api.get("/v1/status").json()["code"] == "key_expired"


def test_key_acts_only_as_its_own_agents_and_within_its_scopes(team):
    team.key("eve")
    api = team.client("ada", "bob", scopes=["read"])
    assert succeeded(api.get("/v1/status"))["agent"] == "ada"
    assert succeeded(api.get("/v1/status", headers={"X-Agent": "bob"}))["agent"] == "bob"
    assert api.get("/v1/status", headers={"X-Agent": "eve"}).status_code == 403
    assert api.post("/v1/memories", text="A note").json()["code"] == "missing_scope"


def test_key_bound_to_a_person_implies_them_and_may_name_no_other(team):
    api = team.client(user_id="kim")
    assert succeeded(api.post("/v1/memories", text="A note"))["userId"] == "kim"
    assert api.post("/v1/search", query="note", userId="bea").status_code == 403


def test_command_makes_what_is_missing_only_when_asked(team):
    arguments = ["key", "create", f"--tenant={team.name}", "--workspace=new", "--agent=cli", "--json"]
    with pytest.raises(CommandError, match="no workspace"):
        call_command(*arguments)
    call_command(*arguments, "--create", stdout=(output := io.StringIO()))
    issued = json.loads(output.getvalue())
    assert succeeded(Api(issued["apiKey"]).get("/v1/status"))["workspaceId"] == issued["workspaceId"]
