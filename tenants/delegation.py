"""What a key with the `manage` scope may hand on. A key never holds more than the key that issued it."""

from collections.abc import Iterator
from typing import Literal
from uuid import UUID

from django.db.models import F, Func, Q, QuerySet, Value

from tenants.actor import Actor
from tenants.models import Agent, Credential, Workspace
from tenants.problems import Forbidden, Unauthenticated
from tenants.schema import write_time


def acting_key(actor: Actor) -> Credential | None:
    """The actor's key, read afresh in case it has just been revoked. None for a member or a command."""
    if actor.credential_id is None:
        return None
    key = Credential.objects.get(id=actor.credential_id)
    if key.state != "active":
        raise Unauthenticated(f"This key is {key.state}.", code=f"key_{key.state}")
    return key


def managed_workspaces(actor: Actor) -> QuerySet[Workspace]:
    key = acting_key(actor)
    return Workspace.objects.filter(id__any=key.workspace_ids) if key else Workspace.objects.all()


def managed_agents(actor: Actor) -> QuerySet[Agent]:
    """Whoever may issue a key for an agent can read its private memories, so a key manages only its own agents."""
    key = acting_key(actor)
    return Agent.objects.filter(id__any=key.agent_ids) if key else Agent.objects.all()


def managed_keys(actor: Actor) -> QuerySet[Credential]:
    """The keys whose workspaces and person are within the acting key's own, except the keys that issued it."""
    key = acting_key(actor)
    if key is None:
        return Credential.objects.all()
    keys = Credential.objects.exclude(id__in=list(issuers_of(key)))
    if key.is_tenant_wide:
        return keys
    same_person = Q(subject_id=key.subject_id) if key.subject_id else Q()
    return keys.filter(same_person, workspace_ids__contained_by=key.workspace_ids, is_tenant_wide=False)


def require_issuable(actor: Actor, new: Credential) -> None:
    issuer = acting_key(actor)
    if lacking := [scope for scope in new.scopes if scope not in actor.scopes]:
        if issuer is None:
            actor.require(lacking[0])
        raise beyond_issuer("scopes", f"this key lacks `{lacking[0]}`, so it cannot hand that on")
    if issuer is None:
        return
    if new.is_tenant_wide and not issuer.is_tenant_wide:
        raise beyond_issuer("tenantWide", "only a tenant-wide key issues another")
    if not set(new.workspace_ids) <= set(issuer.workspace_ids):
        raise beyond_issuer("workspaces", "must be workspaces of this key")
    if not set(new.agent_ids) <= set(issuer.agent_ids):
        raise beyond_issuer("agents", "must be agents of this key, or new ones")
    if issuer.subject_id not in (None, new.subject_id):
        raise beyond_issuer("userId", "must be the person that this key is bound to")
    if issuer.expires_at and not (new.expires_at and new.expires_at <= issuer.expires_at):
        raise beyond_issuer("expiresAt", f"may be at most {write_time(issuer.expires_at)}, when this key expires")
    if issuer.rate and not (new.rate and new.rate <= issuer.rate):
        raise beyond_issuer("rate", f"may be at most {issuer.rate:,}, this key's own")


def beyond_issuer(field: str, message: str) -> Forbidden:
    return Forbidden(f"{field}: {message}", code="exceeds_issuer", errors={field: [message]})


def extend_keys(actor: Actor, column: Literal["workspace_ids", "agent_ids"], new_id: UUID) -> None:
    """Give a new workspace or agent to every tenant-wide key, to the key that made it, and to that key's issuers."""
    key = acting_key(actor)
    makers = [key.id, *issuers_of(key)] if key else []
    Credential.objects.filter(Q(is_tenant_wide=True) | Q(id__in=makers), revoked_at=None).update(
        **{column: Func(F(column), Value(new_id), function="array_append")}
    )


def issuers_of(key: Credential) -> Iterator[UUID]:
    """The key that issued it, the key that issued that one, and so on."""
    issuer_id = key.issuer_id
    while issuer_id:
        yield issuer_id
        issuer_id = Credential.objects.values_list("issuer_id", flat=True).get(id=issuer_id)


def issued_under(key_id: UUID) -> list[UUID]:
    """The keys that this key issued, the keys that those issued, and so on."""
    found, latest = [], [key_id]
    while latest := list(Credential.objects.filter(issuer_id__any=latest).values_list("id", flat=True)):
        found += latest
    return found
