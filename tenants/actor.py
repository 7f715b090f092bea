"""Who is acting: an agent with a key, a member in the console, or the service itself."""

from dataclasses import dataclass, field, replace
from uuid import UUID

from tenants.models import Membership, Scope, Workspace
from tenants.permissions import ROLE_SCOPES
from tenants.policy import Policy
from tenants.problems import Forbidden

ANY_SCOPE = "any"
# Deliberately not a member of `Scope`, so that no tenant's key or member can ever be given it.
PLATFORM_SCOPE = "platform"
# No tenant has this id, so the database shows the platform no rows.
NOWHERE = UUID(int=0)


@dataclass(frozen=True, kw_only=True)
class Actor:
    tenant_id: UUID
    workspace_id: UUID
    scopes: frozenset[str]
    policy: Policy = field(default_factory=Policy)
    agent_id: UUID | None = None
    credential_id: UUID | None = None
    key_rate: int | None = None
    # Worked out from the key that was sent, and stored nowhere. `tenants.retries` derives secrets from it.
    key_proof: str = field(default="", repr=False, compare=False)
    member_id: int | None = None
    # The person that the key is bound to, if any.
    subject_id: UUID | None = None
    user_id: str | None = None

    @property
    def is_member_or_service(self) -> bool:
        """True unless an agent is acting. Members and the service reach all of the tenant's memories."""
        return self.agent_id is None

    def require(self, scope: str) -> None:
        if PLATFORM_SCOPE in self.scopes and scope != PLATFORM_SCOPE:
            raise Forbidden("A platform key reaches no tenant's data. Use a key of the tenant.", code="missing_scope")
        if scope != ANY_SCOPE and scope not in self.scopes:
            holder = "Your role" if self.member_id else "This key"
            raise Forbidden(f"{holder} lacks the `{scope}` scope.", code="missing_scope")

    def require_unbound(self) -> None:
        """Refuse a key that is bound to one person."""
        if self.subject_id:
            raise Forbidden(
                "This reaches other people's data, and the key is bound to one person.", code="other_person"
            )

    def person(self, user_id: str | None) -> str | None:
        """The `userId` that a request means: a bound key implies its person, and may name no other."""
        if self.user_id is not None and user_id not in (None, self.user_id):
            message = "This key is bound to another person."
            raise Forbidden(message, code="other_person", errors={"userId": [message]})
        return user_id or self.user_id

    def in_workspace(self, workspace: Workspace) -> "Actor":
        return replace(self, workspace_id=workspace.id, policy=workspace.policy)


def system_actor(workspace: Workspace) -> Actor:
    """The service itself, as jobs and commands act."""
    return Actor(
        tenant_id=workspace.tenant_id, workspace_id=workspace.id, policy=workspace.policy, scopes=frozenset(Scope)
    )


def as_service(actor: Actor) -> Actor:
    """The service itself in the actor's workspace, for follow-up work that needs more rights than the caller has."""
    return Actor(
        tenant_id=actor.tenant_id, workspace_id=actor.workspace_id, policy=actor.policy, scopes=frozenset(Scope)
    )


def platform_actor(key_id: UUID | None = None) -> Actor:
    """The operator of the whole install, acting through a platform key or a command."""
    return Actor(tenant_id=NOWHERE, workspace_id=NOWHERE, scopes=frozenset({PLATFORM_SCOPE}), credential_id=key_id)


def member_actor(membership: Membership, workspace: Workspace) -> Actor:
    return replace(system_actor(workspace), member_id=membership.user_id, scopes=ROLE_SCOPES[membership.role])
