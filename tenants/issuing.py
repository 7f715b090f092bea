"""Keys as a resource of the API: made by the names of their workspaces and agents, and listed."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from tenants.actor import Actor
from tenants.delegation import acting_key, beyond_issuer, managed_keys, managed_workspaces
from tenants.keys import DEFAULT_SCOPES, IssuedKey, IssueKey, KeyScope, access_key, issue, reissued, workspace_named
from tenants.models import Agent, Credential, Scope, Workspace
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import Invalid
from tenants.provisioning import Named, ensure_agent
from tenants.retries import ids_for, secret_for
from tenants.schema import ById, Input, Name, Output, Time

KeyState = Literal["active", "expired", "revoked"]


class CreateKey(Input):
    workspaces: list[Name] | None = Field(
        None, min_length=1, max_length=100, description="Names or ids; the first is the default. Without it, this one."
    )
    agents: list[Name] | None = Field(
        None,
        min_length=1,
        max_length=100,
        description="Names; missing agents are made. Without it, the caller's agent.",
    )
    scopes: list[KeyScope] = Field(DEFAULT_SCOPES, min_length=1, max_length=16)
    user_id: Name | None = Field(None, description="Binds the key to this person.")
    expires_at: Time | None = Field(None, description="By default, when the issuing key expires.")
    rate: int | None = Field(None, ge=1, le=10**9, description="Requests a minute. By default, the issuing key's.")
    label: str = Field("", max_length=256)
    tenant_wide: bool = Field(False, description="It also gets every other workspace and agent, present and future.")
    idempotency_key: Name | None = Field(
        None, description="For an hour, a retry gives the same key and makes no other."
    )


class ListKeys(Paged):
    user_id: Name | None = Field(None, description="Only the keys that are bound to this person.")
    workspace: Name | None = Field(None, description="Only the keys that open this workspace: its name or id.")
    state: KeyState | None = None


class KeyView(Output):
    id: UUID
    label: str
    ending: str = Field(description="The key's last characters, to recognise it by.")
    state: KeyState
    workspaces: list[str]
    agents: list[str]
    tenant_wide: bool
    scopes: list[str]
    user_id: str | None
    rate: int | None
    issuer_id: UUID | None = Field(description="The key that issued it, and with which it is revoked.")
    created_at: Time
    expires_at: Time | None
    revoked_at: Time | None
    last_used_at: Time | None


def in_state(state: str) -> Q:
    has_expired = Q(expires_at__lte=timezone.now())
    rules = {"active": Q(revoked_at=None) & ~has_expired, "expired": Q(revoked_at=None) & has_expired}
    return rules.get(state, Q(revoked_at__isnull=False))


@operation("POST /v1/keys", scope=Scope.MANAGE, statuses=(201, 200), free=True)
def create_key(actor: Actor, request: CreateKey) -> IssuedKey:
    """Issue a key, with no more rights than your own. Keep its `apiKey`: only a hash of it is stored."""
    issuer, ids = acting_key(actor), ids_for(actor, "key", request.idempotency_key)
    if earlier := Credential.objects.filter(id__in=ids).first():
        return reissued(earlier, secret_for(actor, earlier.id, request))
    workspace_ids = [_workspace_id(actor, name) for name in request.workspaces or []] or [actor.workspace_id]
    agent_ids = [ensure_agent(actor, Named(name=name)).id for name in request.agents or []]
    if not agent_ids and actor.agent_id is None:
        raise Invalid.field("agents", "must name at least one agent")
    rights = IssueKey(
        workspace_ids=workspace_ids,
        agent_ids=agent_ids or [actor.agent_id],
        scopes=request.scopes,
        label=request.label,
        user_id=actor.person(request.user_id),
        expires_at=request.expires_at or (issuer.expires_at if issuer else None),
        rate=request.rate or (issuer.rate if issuer else None),
        is_tenant_wide=request.tenant_wide,
    )
    return issue(actor, rights, key_id=ids[0], secret=secret_for(actor, ids[0], request))


@operation("GET /v1/keys", scope=Scope.MANAGE, free=True)
def list_keys(actor: Actor, request: ListKeys) -> Page[KeyView]:
    """The keys that you manage, newest first, without their secrets."""
    keys = managed_keys(actor).select_related("subject")
    if user_id := actor.person(request.user_id):
        keys = keys.filter(subject__user_id=user_id)
    if request.workspace:
        workspace = workspace_named(managed_workspaces(actor), request.workspace)
        keys = keys.filter(workspace_ids__contains=[workspace.id]) if workspace else keys.none()
    if request.state:
        keys = keys.filter(in_state(request.state))
    page, cursor = paginate(keys, request, by="created_at")
    return Page[KeyView](items=_views(page), next_cursor=cursor)


@operation("GET /v1/keys/{id}", scope=Scope.MANAGE, free=True)
def get_key(actor: Actor, request: ById) -> KeyView:
    """A key's rights and state, without its secret."""
    return _views([access_key(actor, request.id)])[0]


def _workspace_id(actor: Actor, name: str) -> UUID:
    if workspace := workspace_named(managed_workspaces(actor), name):
        return workspace.id
    issuer = acting_key(actor)
    if issuer and not issuer.is_tenant_wide:
        # The error is the same whether the workspace exists or not, so that names cannot be probed.
        raise beyond_issuer("workspaces", f"this key has no workspace {name!r}")
    raise Invalid.field("workspaces", f"there is no workspace {name!r}; make it with POST /v1/workspaces")


def _views(keys: Sequence[Credential]) -> list[KeyView]:
    workspace_ids = {each for key in keys for each in key.workspace_ids}
    agent_ids = {each for key in keys for each in key.agent_ids}
    names = dict(Workspace.objects.filter(id__any=workspace_ids).values_list("id", "name"))
    names.update(Agent.objects.filter(id__any=agent_ids).values_list("id", "name"))
    return [
        KeyView.from_row(
            key,
            workspaces=[names[each] for each in key.workspace_ids],
            agents=[names[each] for each in key.agent_ids],
            tenant_wide=key.is_tenant_wide,
            user_id=key.subject.user_id if key.subject else None,
        )
        for key in keys
    ]
