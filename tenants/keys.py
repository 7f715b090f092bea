"""API keys: issued, recognised, rotated and revoked."""

import re
import secrets
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Literal, get_args
from urllib.parse import unquote
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from tenants import audit
from tenants.actor import Actor, platform_actor
from tenants.context import tenant_context
from tenants.databases import find_row
from tenants.delegation import issued_under, issuers_of, managed_keys, require_issuable
from tenants.models import Agent, Credential, Event, PlatformKey, Scope, Subject, Workspace
from tenants.models.access import key_digest
from tenants.models.base import uuid_array
from tenants.operation import operation
from tenants.platform_keys import PLATFORM_KEY_FORM
from tenants.problems import Forbidden, Invalid, NotFound, StateConflict, Unauthenticated
from tenants.retries import RETRY_WINDOW, not_a_retry
from tenants.schema import UNSTORABLE, ById, Input, Name, Output, Time

KeyScope = Literal["read", "write", "forget", "curate", "govern", "manage"]
DEFAULT_SCOPES: list[KeyScope] = ["read", "write", "forget"]
ALL_KEY_SCOPES: list[KeyScope] = list(get_args(KeyScope))

# A key names its tenant, so that even looking it up happens under row-level security.
KEY_FORM = re.compile(r"mh_(?P<tenant>[0-9a-f]{32})_[0-9a-f]{48}")
LAST_USED_PRECISION = timedelta(minutes=1)
# The label of a key that stands for an OAuth grant starts with this.
OAUTH_LABEL = "OAuth:"
REVOKED_ROWS = "SELECT id, %s::uuid, NULL::uuid, NULL::uuid, '' FROM unnest(%s::uuid[]) id"


class IssueKey(Input):
    workspace_ids: list[UUID] = Field(min_length=1)
    agent_ids: list[UUID] = Field(min_length=1)
    scopes: list[KeyScope] = Field(DEFAULT_SCOPES, min_length=1)
    label: str = Field("", max_length=256)
    user_id: Name | None = None
    expires_at: Time | None = None
    rate: int | None = Field(None, ge=1, le=10**9)
    is_tenant_wide: bool = False


class IssuedKey(Output):
    id: UUID
    api_key: str
    tenant_id: UUID
    workspace_id: UUID
    is_retry: bool = Field(False, exclude=True)

    def http_status(self) -> int | None:
        return 200 if self.is_retry else None


class Revocation(Output):
    id: UUID
    revoked: int = Field(description="How many keys stopped working: this one, and those that were issued under it.")


@operation(scope=Scope.MANAGE)
def issue_key(actor: Actor, request: IssueKey) -> IssuedKey:
    """Issue a key. This answer is the only place where it is ever shown."""
    return issue(actor, request)


@operation("POST /v1/keys/{id}/rotate", scope=Scope.MANAGE, statuses=(201,), destructive=True, free=True)
def rotate_key(actor: Actor, request: ById) -> IssuedKey:
    """Replace a key with one of the same rights. The old one stops at once; memories, and the keys that it issued, stay."""
    old = access_key(actor, request.id)
    if old.state != "active":
        raise StateConflict(f"This key is {old.state}; issue a new one.")
    if old.label.startswith(OAUTH_LABEL):
        raise StateConflict("This stands for an OAuth grant, which has no key to replace. Revoke it instead.")
    kept = ("label", "workspace_ids", "agent_ids", "is_tenant_wide", "subject_id", "scopes", "expires_at", "rate")
    # Whatever a key gets hold of must end when that key is revoked.
    keeps_issuer = actor.credential_id in (None, old.id, *issuers_of(old))
    issuer_id = old.issuer_id if keeps_issuer else actor.credential_id
    new = _store(actor, Credential(issuer_id=issuer_id, **{name: getattr(old, name) for name in kept}))
    Credential.objects.filter(issuer_id=old.id).update(issuer_id=new.id)
    _revoke(actor, [old.id])
    return new


@operation("DELETE /v1/keys/{id}", scope=Scope.MANAGE, destructive=True, free=True)
def revoke_key(actor: Actor, request: ById) -> Revocation:
    """Make a key stop working at once, and with it every key that it issued. What they wrote stays."""
    key = access_key(actor, request.id)
    revoked = _revoke(actor, [key.id]) + _revoke(actor, issued_under(key.id), with_key=key.id)
    return Revocation(id=key.id, revoked=revoked)


def issue(actor: Actor, rights: IssueKey, *, key_id: UUID | None = None, secret: str | None = None) -> IssuedKey:
    """Call it under the tenant's lock."""
    fields = rights.model_dump(exclude={"user_id"}) | {"scopes": list(dict.fromkeys(rights.scopes))}
    for name, column, model in (("workspaceIds", "workspace_ids", Workspace), ("agentIds", "agent_ids", Agent)):
        ids: list[UUID] = getattr(rights, column)
        if model.objects.filter(id__in=ids).count() != len(set(ids)):
            raise Invalid.field(name, "names something that does not exist")
        if rights.is_tenant_wide:
            ids = [*ids, *model.objects.order_by("created_at").values_list("id", flat=True)]
        fields[column] = list(dict.fromkeys(ids))
    if rights.expires_at and rights.expires_at <= timezone.now():
        raise Invalid.field("expiresAt", "must be in the future")
    if rights.is_tenant_wide and rights.user_id:
        raise Invalid.field("tenantWide", "does not go with a person")
    subject = Subject.objects.get_or_create(user_id=rights.user_id)[0] if rights.user_id else None
    return _store(
        actor, Credential(id=key_id or uuid4(), subject=subject, issuer_id=actor.credential_id, **fields), secret
    )


def reissued(key: Credential, secret: str | None) -> IssuedKey:
    """The first answer again, for a retry of the request that made this key."""
    api_key = f"mh_{key.tenant_id.hex}_{secret}"
    if key_digest(api_key) != key.digest:
        raise not_a_retry("was used for another request")
    if key.state != "active" or timezone.now() - key.created_at > RETRY_WINDOW:
        why = "over an hour ago" if key.state == "active" else f"and that is now {key.state}"
        raise not_a_retry(f"has made the key {key.id} already, {why}")
    return IssuedKey.from_row(key, api_key=api_key, workspace_id=key.workspace_ids[0], is_retry=True)


def access_key(actor: Actor, key_id: UUID) -> Credential:
    if key := managed_keys(actor).filter(id=key_id).first():
        return key
    raise NotFound("No key has this id.")


def issuer_of(credential_id: UUID | None) -> int | None:
    """The member who issued a key, or the key that issued it. A key from the command line or the platform has none."""
    while credential_id and (issued := Event.objects.filter(type="key.issued", target_id=credential_id).first()):
        if issued.actor_member_id:
            return issued.actor_member_id
        credential_id = issued.actor_credential_id
    return None


def workspace_named(among: QuerySet[Workspace], name: str) -> Workspace | None:
    """An id comes first, so that no workspace can stand in for another by taking its id as a name."""
    with suppress(ValueError):
        if workspace := among.filter(id=UUID(name)).first():
            return workspace
    return None if UNSTORABLE.search(name) else among.filter(name=name).first()


def authenticate(api_key: str, *, agent: str | None = None, workspace: str | None = None) -> Actor:
    if form := KEY_FORM.fullmatch(api_key):
        with tenant_context(UUID(form["tenant"])):
            actor = actor_for(_find_credential("digest", key_digest(api_key)), agent=agent, workspace=workspace)
    elif PLATFORM_KEY_FORM.fullmatch(api_key):
        if not (key := PlatformKey.objects.filter(digest=key_digest(api_key)).first()):
            raise Unauthenticated("This key is not known.", code="invalid_key")
        _note_use(key)
        actor = platform_actor(key.id)
    else:
        raise Unauthenticated("This is not a MemoryHub key.", code="invalid_key")
    return replace(actor, key_proof=key_digest(f"proof of {api_key}"))


def authenticate_credential(tenant_id: UUID, credential_id: UUID, *, agent: str | None, workspace: str | None) -> Actor:
    """For a caller who has proved in another way, such as OAuth, that they hold this credential."""
    with tenant_context(tenant_id):
        return actor_for(_find_credential("id", credential_id), agent=agent, workspace=workspace)


def actor_for(credential: Credential, *, agent: str | None, workspace: str | None) -> Actor:
    _note_use(credential)
    home = _chosen_workspace(credential, workspace)
    return Actor(
        tenant_id=credential.tenant_id,
        workspace_id=home.id,
        policy=home.policy,
        scopes=frozenset(credential.scopes),
        agent_id=_chosen_agent(credential, agent),
        credential_id=credential.id,
        key_rate=credential.rate,
        subject_id=credential.subject_id,
        user_id=credential.subject.user_id if credential.subject else None,
    )


def _note_use(key: Credential | PlatformKey) -> None:
    if key.state != "active":
        raise Unauthenticated(f"This key is {key.state}.", code=f"key_{key.state}")
    now = timezone.now()
    if not key.last_used_at or now - key.last_used_at > LAST_USED_PRECISION:
        type(key).objects.filter(id=key.id).update(last_used_at=now)


def _find_credential(column: Literal["digest", "id"], value: object) -> Credential:
    if credential := find_row(Credential, **{column: value}):
        return credential
    raise Unauthenticated("This key is not known.", code="invalid_key")


def _chosen_workspace(credential: Credential, named: str | None) -> Workspace:
    _refuse_empty("X-Workspace-Id", named, credential.workspace_ids)
    allowed = {str(workspace_id): workspace_id for workspace_id in credential.workspace_ids}
    chosen = allowed.get(named.lower()) if named else credential.workspace_ids[0]
    if chosen and (workspace := find_row(Workspace, id=chosen)):
        return workspace
    for name in _readings(named or ""):
        if workspace := workspace_named(Workspace.objects.filter(id__any=credential.workspace_ids), name):
            return workspace
    raise Forbidden("X-Workspace-Id names no workspace that this key is bound to.", code="workspace_not_bound")


def _chosen_agent(credential: Credential, named: str | None) -> UUID:
    _refuse_empty("X-Agent", named, credential.agent_ids)
    if not named:
        return credential.agent_ids[0]
    agents = dict(Agent.objects.filter(id__any=credential.agent_ids).values_list("name", "id"))
    agents |= {str(agent_id): agent_id for agent_id in credential.agent_ids}
    for name in _readings(named):
        if name in agents:
            return agents[name]
    raise Forbidden("X-Agent names no agent that this key is bound to.", code="agent_not_bound")


def _readings(name: str) -> list[str]:
    """A header carries only ASCII, so other names come percent-encoded."""
    return list(dict.fromkeys([name, unquote(name)]))


def _refuse_empty(header: str, named: str | None, choices: list[UUID]) -> None:
    """The web server empties a header that is not ASCII. Falling back to the first choice would write to the wrong place."""
    if named == "" and len(choices) > 1:
        raise Invalid.field(header, "is empty, or is not ASCII: send the name percent-encoded, or the id")


def _store(actor: Actor, credential: Credential, secret: str | None = None) -> IssuedKey:
    require_issuable(actor, credential)
    api_key = f"mh_{actor.tenant_id.hex}_{secret or secrets.token_hex(24)}"
    credential.digest, credential.ending = key_digest(api_key), api_key[-4:]
    credential.save()
    audit.record(actor, "key.issued", credential.id, scopes=credential.scopes)
    return IssuedKey(
        id=credential.id, api_key=api_key, tenant_id=actor.tenant_id, workspace_id=credential.workspace_ids[0]
    )


def _revoke(actor: Actor, key_ids: list[UUID], **details: UUID) -> int:
    ids = list(Credential.objects.filter(id__any=key_ids, revoked_at=None).values_list("id", flat=True))
    if ids:
        Credential.objects.filter(id__any=ids).update(revoked_at=timezone.now())
        audit.record_rows(actor, "key.revoked", REVOKED_ROWS, [actor.workspace_id, uuid_array(ids)], details)
    return len(ids)
