import io
import json
import uuid
from datetime import timedelta
from urllib.parse import quote

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from erasure.requests import approve_erasure
from memoryhub.api.routes import PARAMETER
from memoryhub.catalogue import OPERATIONS
from tenants.actor import PLATFORM_SCOPE
from tenants.context import tenant_context
from tenants.keys import ALL_KEY_SCOPES, IssueKey, issue_key
from tenants.models import Agent, Credential, Event, Plan, Subject, Tenant, Workspace
from tenants.problems import Forbidden
from tenants.schema import ById
from tests.erasure.support import member
from tests.support import Api, in_parallel, succeeded
from tests.traces import traces_of

MANAGER = ["manage", "read", "write", "forget"]


def key_command(*arguments):
    call_command("key", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def issued(api, **rights):
    answer = succeeded(api.post("/v1/keys", **rights))
    key = Api(answer["apiKey"])
    key.id = answer["id"]
    return key


def refusal(answer):
    return answer.status_code, answer.json()["code"], *answer.json()["errors"]


def names(api, path, field="name", **query):
    return [item[field] for item in succeeded(api.get(path, **query))["items"]]


def works(api):
    return api.get("/v1/signing-keys").status_code == 200


@pytest.fixture
def platform(platform_key):
    return Api(platform_key)


def test_a_platform_key_manages_tenants_and_reaches_nothing_else(platform, team):
    manager = team.client(scopes=ALL_KEY_SCOPES, is_tenant_wide=True)
    for operation in OPERATIONS.values():
        caller = manager if operation.scope == PLATFORM_SCOPE else platform
        answer = caller.send(operation.method, PARAMETER.sub(str(team.tenant_id), operation.path))
        assert refusal(answer) == (403, "missing_scope"), operation.name
    assert platform.get("/v1/export").status_code == platform.upload("text\nMine").status_code == 403
    assert platform.tool("am_status")["code"] == "missing_scope"
    assert traces_of(platform.key[-48:]) == []

    made = json.loads(key_command("create", "--platform", "--label=Billing", "--json"))
    assert names(Api(made["apiKey"]), "/v1/tenants", "id", name=team.name) == [str(team.tenant_id)]
    key_command("revoke", "--platform", made["id"])
    assert f"{made['id']}  revoked  Billing" in key_command("list", "--platform")
    assert refusal(Api(made["apiKey"]).get("/v1/tenants")) == (401, "key_revoked")
    for arguments, words in (
        (["--platform", "--tenant=x"], "leave out --tenant"),
        (["--tenant=x"], "--workspace, --agent"),
    ):
        with pytest.raises(CommandError, match=words):
            key_command("create", *arguments)


def test_a_tenant_is_made_planned_and_suspended_and_its_trail_says_so(platform):
    name = uuid.uuid4().hex
    Plan.objects.create(name=name, monthly_operations=1)
    assert refusal(platform.post("/v1/tenants", name=name, plan="gold")) == (400, "invalid_input", "plan")
    tenant = succeeded(platform.post("/v1/tenants", name=name, plan=name))
    assert refusal(platform.post("/v1/tenants", name=name)) == (409, "name_taken", "name")
    manager, path = Api(tenant["apiKey"]), f"/v1/tenants/{tenant['id']}"
    memory = manager.remember("Releases go out on Tuesdays")
    assert manager.get("/v1/memories").status_code == 429
    user = issued(manager)
    assert name in names(platform, "/v1/plans")

    quota = succeeded(platform.patch(path, plan="unlimited", trialDays=14, suspended=True))["quota"]
    assert (quota["used"], quota["limit"], bool(quota["trialEndsAt"])) == (1, None, True)
    for answer in (user.get("/v1/memories"), manager.post("/v1/keys"), manager.get("/v1/export"), manager.upload("x")):
        assert refusal(answer) == (403, "tenant_suspended")
    assert user.tool("am_status")["code"] == "tenant_suspended"
    assert platform.patch(path, suspended=False, plan="gold").status_code == 400
    assert succeeded(platform.get(path))["suspended"]
    succeeded(platform.patch(path, suspended=False))
    assert user.listed() == [memory]
    with tenant_context(uuid.UUID(tenant["id"])):
        events = Event.objects.filter(type__startswith="tenant.", actor_credential_id__isnull=False).order_by(
            "position"
        )
        assert [event.type[7:] for event in events] == ["created", "plan_changed", "suspended", "resumed"]


def test_a_retry_gives_the_same_tenant_or_key_and_only_to_the_same_caller_for_an_hour(platform, team):
    manager = team.client(scopes=MANAGER)
    for api, path, body, other in (
        (platform, "/v1/tenants", {"name": uuid.uuid4().hex}, {"name": "another"}),
        (manager, "/v1/keys", {"agents": ["new"], "userId": "kim"}, {"userId": "bea"}),
    ):
        body["idempotencyKey"] = "once"
        answers = in_parallel(lambda _, api=api, path=path, body=body: Api(api.key).post(path, **body), 3)
        assert sorted(answer.status_code for answer in answers) == [200, 200, 201]
        first = answers[0].json()
        assert all(answer.json() == first for answer in answers) and works(Api(first["apiKey"]))
        assert traces_of(first["apiKey"][-48:]) == []
        assert refusal(api.post(path, **body | other)) == (409, "idempotency_conflict", "idempotencyKey")
        with tenant_context(uuid.UUID(first.get("tenantId", first["id"]))):
            assert Credential.objects.count() == (2 if api is manager else 1)
            Credential.objects.update(created_at=timezone.now() - timedelta(minutes=61))
        assert "over an hour ago" in api.post(path, **body).json()["detail"]
    assert not Tenant.objects.filter(name="another").exists()
    assert issued(team.client(scopes=MANAGER), idempotencyKey="once").id != first["id"]


def test_a_key_issues_no_more_than_it_has_and_a_refusal_leaves_nothing(team):
    team.client("eve", workspace="secret")
    tomorrow = timezone.now() + timedelta(days=1)
    manager = team.client("ada", scopes=MANAGER, expires_at=tomorrow, rate=1_000)
    for field, value in (
        ("scopes", ["read", "govern"]),
        ("workspaces", ["secret"]),
        ("workspaces", ["missing"]),
        ("agents", ["fresh", "eve"]),
        ("expiresAt", (tomorrow + timedelta(seconds=1)).isoformat()),
        ("rate", 1_001),
        ("tenantWide", True),
    ):
        answer = manager.post("/v1/keys", **{"agents": ["fresh"], field: value})
        assert refusal(answer) == (403, "exceeds_issuer", field)
    assert refusal(manager.post("/v1/agents", name="eve")) == (409, "name_taken", "name")
    assert manager.patch("/v1/workspaces/secret", policy={}).status_code == 404
    assert (names(manager, "/v1/agents"), names(manager, "/v1/workspaces")) == (["ada"], ["main"])
    with team.context():
        assert not Agent.objects.filter(name="fresh").exists()

    bound = issued(manager, scopes=MANAGER, userId="kim")
    child = succeeded(manager.get(f"/v1/keys/{issued(bound, agents=['app']).id}"))
    assert (child["userId"], child["rate"], child["issuerId"]) == ("kim", 1_000, bound.id)
    assert child["expiresAt"] == tomorrow.isoformat().replace("+00:00", "Z")
    assert names(manager, "/v1/agents") == ["app", "ada"]
    for answer in (
        bound.post("/v1/keys", userId="bea"),
        bound.post("/v1/workspaces", name="mine"),
        bound.patch("/v1/workspaces/main", policy={"guardSecrets": "allow"}),
    ):
        assert refusal(answer)[:2] == (403, "other_person")
    issued(manager, userId="bea")
    assert names(bound, "/v1/keys", "id") == [child["id"], bound.id]
    with team.context():
        assert sorted(Subject.objects.values_list("user_id", flat=True)) == ["bea", "kim"]


STEPS = st.lists(
    st.tuples(
        st.integers(0, 20),
        st.sampled_from(["issue", "issue", "issue", "workspace", "rotate", "revoke"]),
        st.integers(0, 20),
        st.fixed_dictionaries(
            {"scopes": st.sets(st.sampled_from(["read", "govern"])).map(lambda chosen: ["manage", *chosen])},
            optional={
                "workspaces": st.lists(st.sampled_from(["main", "w0", "w1"]), min_size=1, max_size=2),
                "agents": st.lists(st.sampled_from(["ada", "bob", "eve"]), min_size=1, max_size=2),
                "userId": st.sampled_from(["kim", "bea"]),
                "expiresAt": st.sampled_from(["2090-01-01", "2095-01-01"]),
                "tenantWide": st.booleans(),
            },
        ),
    ),
    min_size=8,
    max_size=14,
)


@pytest.mark.slow
@settings(max_examples=8)
@given(STEPS)
def test_whatever_keys_do_none_outgrows_or_outlives_its_issuer(new_team, steps):
    team = new_team()
    keys = [team.client(scopes=ALL_KEY_SCOPES, is_tenant_wide=is_wide) for is_wide in (True, False)]
    for who, action, whom, rights in steps:
        with team.context():
            ids = list(Credential.objects.order_by("created_at").values_list("id", flat=True))
        method, path, body = {
            "issue": ("POST", "/v1/keys", rights),
            "workspace": ("POST", "/v1/workspaces", {"name": f"w{whom % 2}"}),
            "rotate": ("POST", f"/v1/keys/{ids[whom % len(ids)]}/rotate", {}),
            "revoke": ("DELETE", f"/v1/keys/{ids[whom % len(ids)]}", None),
        }[action]
        answer = keys[who % len(keys)].send(method, path, body)
        assert answer.status_code < 500
        if "apiKey" in answer.json():
            keys.append(Api(answer.json()["apiKey"]))
    with team.context():
        stored = Credential.objects.in_bulk()
    for key in (key for key in stored.values() if key.issuer_id and key.state == "active"):
        issuer = stored[key.issuer_id]
        assert issuer.state == "active" and issuer.subject_id in (None, key.subject_id)
        assert issuer.is_tenant_wide or not key.is_tenant_wide
        assert not issuer.expires_at or key.expires_at <= issuer.expires_at
        for rights in ("scopes", "workspace_ids", "agent_ids"):
            assert set(getattr(key, rights)) <= set(getattr(issuer, rights))


def test_revoking_takes_issued_keys_along_and_rotating_keeps_them(team):
    root, bystander = team.client(scopes=ALL_KEY_SCOPES, is_tenant_wide=True), team.client(scopes=["read", "govern"])
    manager = issued(root, scopes=MANAGER)
    deputy = issued(manager, scopes=MANAGER)
    user = issued(deputy, userId="kim")
    assert deputy.delete(f"/v1/keys/{manager.id}").status_code == 404
    (officer,) = (key for key in succeeded(deputy.get("/v1/keys"))["items"] if "govern" in key["scopes"])
    assert refusal(deputy.post(f"/v1/keys/{officer['id']}/rotate")) == (403, "exceeds_issuer", "scopes")

    rotated = succeeded(manager.post(f"/v1/keys/{manager.id}/rotate"))
    assert list(map(works, (manager, Api(rotated["apiKey"]), deputy, user))) == [False, True, True, True]
    assert [succeeded(root.delete(f"/v1/keys/{rotated['id']}"))["revoked"] for _ in range(2)] == [3, 0]
    assert list(map(works, (Api(rotated["apiKey"]), deputy, user, bystander))) == [False, False, False, True]
    assert names(root, "/v1/keys", "id", state="revoked", userId="kim") == [user.id]
    with team.context():
        assert Event.objects.filter(type="key.revoked", actor_credential_id__isnull=False).count() == 4


def test_no_key_gets_around_the_second_person(team, api):
    api.remember("Likes tea", userId="kim")
    owner = member(team, 1)
    rights = {"workspace_ids": [owner.workspace_id], "agent_ids": [team.actor().agent_id]}
    operators, owners = (Api(issue_key(owner, IssueKey(scopes=s, **rights)).api_key) for s in (MANAGER, ALL_KEY_SCOPES))
    retention = {"retentionDays": {"fact": 1}}
    assert refusal(operators.post("/v1/workspaces", name="new", policy=retention)) == (403, "missing_scope")
    assert refusal(operators.patch("/v1/workspaces/main", policy=retention)) == (403, "missing_scope")
    assert names(operators, "/v1/workspaces") == ["main"]

    succeeded(owners.patch("/v1/workspaces/main", policy={"erasureNeedsApproval": True}))
    for loosening in (retention, {"erasureNeedsApproval": False}):
        assert refusal(owners.patch("/v1/workspaces/main", policy=loosening)) == (403, "needs_owner")
    grandchild = issued(issued(owners, scopes=["manage", "govern"]), scopes=["govern"])
    erasure = succeeded(grandchild.post("/v1/erasures", userId="kim"))["id"]
    with pytest.raises(Forbidden, match="second person"):
        approve_erasure(owner, ById(id=erasure))
    approve_erasure(member(team, 2), ById(id=erasure))


def test_a_workspace_is_made_with_its_policy_and_chosen_by_name(team):
    wide = json.loads(
        key_command(
            "create", f"--tenant={team.name}", "--workspace=main", "--agent=ops", "--create", "--json", "--tenant-wide",
            *(f"--scope={scope}" for scope in ALL_KEY_SCOPES),
        )
    )  # fmt: skip
    manager = Api(wide["apiKey"])
    for policy, field in (
        ({"keepTurn": True}, "policy.keepTurn"),
        ({"retentionDays": {"facts": 9}}, "policy.retentionDays"),
    ):
        assert refusal(manager.post("/v1/workspaces", name="x", policy=policy)) == (400, "invalid_input", field)
    made = succeeded(manager.post("/v1/workspaces", name="Hỗ trợ/EU", policy={"guard_secrets": "refuse"}))
    changed = succeeded(manager.patch(f"/v1/workspaces/{made['id']}", policy={"idleMinutes": 5}))["policy"]
    assert (changed["guardSecrets"], changed["idleMinutes"], changed["keepTurns"]) == ("refuse", 5, True)
    assert succeeded(manager.get("/v1/workspaces/Hỗ trợ/EU"))["policy"] == changed

    impostor = succeeded(manager.post("/v1/workspaces", name=made["id"]))
    later = team.workspace("later").workspace_id
    for name, chosen in (("Hỗ trợ/EU", made["id"]), (made["id"], made["id"]), ("later", str(later))):
        header = {"X-Workspace-Id": quote(name)}
        assert succeeded(manager.get("/v1/status", headers=header))["workspaceId"] == chosen != impostor["id"]
    succeeded(manager.post("/v1/agents", name="Zoë"))
    assert succeeded(manager.get("/v1/status", headers={"X-Agent": quote("Zoë")}))["agent"] == "Zoë"
    for header in ("X-Workspace-Id", "X-Agent"):
        assert refusal(manager.get("/v1/status", headers={header: ""})) == (400, "invalid_input", header)
    for name in ("later", "missing", "a\x00b"):
        assert refusal(team.client().get("/v1/status", headers={"X-Workspace-Id": name})) == (
            403,
            "workspace_not_bound",
        )
    with team.context():
        assert Workspace.objects.count() == 4


def test_people_and_runs_are_listed_only_to_those_who_see_something_of_them(team, api):
    bob, kim = team.client("bob"), team.client("bob", user_id="kim")
    api.remember("Likes tea", userId="kim", runId="kim-1", visibility="user")
    api.remember("Is leaving", userId="kim", visibility="private")
    api.remember("Likes coffee", userId="bea", runId="bea-1")
    api.remember("Owes money", userId="hidden", runId="hidden-1", visibility="private")
    team.client(workspace="other").remember("Elsewhere", userId="far", runId="far-1")
    for person, visibility in (("kim", "workspace"), ("bea", "workspace"), ("hidden", "agent")):
        succeeded(api.post(f"/v1/runs/{person}-2/entries", text="Hello", userId=person, visibility=visibility))

    def paged(caller, path, field):
        found, query = [], {"limit": 1}
        while query.get("cursor", True):
            page = succeeded(caller.get(path, **query))
            found, query["cursor"] = [*found, page["items"][0][field]], page["nextCursor"]
        return found

    assert [paged(caller, "/v1/people", "userId") for caller in (api, bob, kim)] == [
        ["hidden", "bea", "kim"],
        ["bea", "kim"],
        ["kim"],
    ]
    assert [names(caller, "/v1/people", "memories")[-1] for caller in (api, bob)] == [2, 1]
    assert paged(bob, "/v1/runs", "runId") == ["bea-2", "kim-2", "bea-1", "kim-1"]
    assert paged(kim, "/v1/runs", "runId") == names(bob, "/v1/runs", "runId", userId="kim") == ["kim-2", "kim-1"]
    assert names(bob, "/v1/runs", "runId", userId="hidden") == names(bob, "/v1/runs", "runId", userId="no one") == []
    assert kim.get("/v1/runs", userId="bea").status_code == 403
