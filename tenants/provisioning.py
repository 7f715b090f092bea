"""Makes workspaces and agents, and changes a workspace's policy."""

from typing import Any
from uuid import UUID

from pydantic import Field, ValidationError

from tenants import audit
from tenants.actor import ANY_SCOPE, Actor, system_actor
from tenants.context import tenant_context
from tenants.delegation import extend_keys, managed_agents
from tenants.models import Agent, Scope, Tenant, Workspace
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.policy import Policy
from tenants.problems import Forbidden, Invalid, NotFound, StateConflict
from tenants.schema import Done, Input, Name, Output, Time

PRIVACY_SETTINGS = {
    "erasure_needs_approval",
    "erasure_due_days",
    "retention_days",
    "receipt_retention_days",
    "query_retention_days",
}


class Named(Input):
    name: Name


class Created(Output):
    id: UUID


class AgentView(Output):
    id: UUID
    name: str
    created_at: Time
    is_new: bool = Field(True, exclude=True)

    def http_status(self) -> int | None:
        return None if self.is_new else 200


class ChangePolicy(Input):
    settings: dict[str, Any]


def open_workspace(tenant: str, workspace: str, *, create: bool = False) -> Actor:
    """The service itself, acting in the named workspace. This is how commands get in."""
    found = Tenant.objects.get_or_create(name=tenant)[0] if create else Tenant.objects.filter(name=tenant).first()
    if found is None:
        raise NotFound(f"There is no tenant {tenant!r}.")
    with tenant_context(found.id, lock=create):
        home = Workspace.objects.filter(name=workspace).first()
        if home is None and not create:
            raise NotFound(f"Tenant {tenant!r} has no workspace {workspace!r}.")
        return system_actor(home or add_workspace(None, workspace))


def add_workspace(actor: Actor | None, name: str) -> Workspace:
    """Call it under the tenant's lock. Without an actor, the service itself makes it."""
    workspace = Workspace.objects.create(name=name)
    actor = actor or system_actor(workspace)
    extend_keys(actor, "workspace_ids", workspace.id)
    audit.record(actor, "workspace.created", workspace.id)
    return workspace


@operation(scope=Scope.MANAGE)
def ensure_agent(actor: Actor, request: Named) -> AgentView:
    """The tenant's agent of this name, added if it is missing."""
    agent, is_new = Agent.objects.get_or_create(name=request.name)
    if is_new:
        extend_keys(actor, "agent_ids", agent.id)
        audit.record(actor, "agent.created", agent.id)
    return AgentView.from_row(agent, is_new=is_new)


@operation("POST /v1/agents", scope=Scope.MANAGE, statuses=(201, 200), free=True)
def create_agent(actor: Actor, request: Named) -> AgentView:
    """Add an agent to the tenant, unless you have one of this name. The key that makes it can issue keys for it."""
    agent = ensure_agent(actor, request)
    if not managed_agents(actor).filter(id=agent.id).exists():
        message = "is taken by an agent that this key does not manage"
        raise StateConflict(f"name: {message}", code="name_taken", errors={"name": [message]})
    return agent


@operation("GET /v1/agents", scope=Scope.MANAGE, free=True)
def list_agents(actor: Actor, request: Paged) -> Page[AgentView]:
    """The agents for which you may issue keys, newest first."""
    page, cursor = paginate(managed_agents(actor), request, by="created_at")
    return Page[AgentView](items=[AgentView.from_row(agent, is_new=False) for agent in page], next_cursor=cursor)


@operation(scope=ANY_SCOPE, read_only=False)
def change_policy(actor: Actor, request: ChangePolicy) -> Done:
    """Change settings of the actor's workspace."""
    actor.require_unbound()
    if Scope.GOVERN not in actor.scopes:
        actor.require(Scope.MANAGE)
    workspace = Workspace.objects.get(id=actor.workspace_id)
    before = workspace.policy.model_dump()
    try:
        after = Policy.model_validate(before | request.settings, extra="forbid").model_dump()
    except ValidationError as failure:
        error = failure.errors()[0]
        raise Invalid.field(str(error["loc"][0]), error["msg"]) from None
    changed = {name: value for name, value in after.items() if value != before[name]}
    if changed.keys() & PRIVACY_SETTINGS:
        _require_privacy_rights(actor, workspace.policy)
    if changed:
        workspace.settings |= changed
        workspace.save(update_fields=["settings"])
        audit.record(actor, "policy.changed", workspace.id, **changed)
    return Done()


def _require_privacy_rights(actor: Actor, policy: Policy) -> None:
    """These settings are an owner's. Only an owner holds both `manage` and `govern`, and so can give a key both."""
    if actor.credential_id is None:
        actor.require(Scope.OWN)
        return
    actor.require(Scope.MANAGE)
    actor.require(Scope.GOVERN)
    if policy.erasure_needs_approval:
        # Otherwise the key could turn approval off, or get around it by setting a short retention.
        raise Forbidden(
            "Erasures here need a second person, so only an owner changes review and retention, in the console.",
            code="needs_owner",
        )
