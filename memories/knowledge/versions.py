"""Blocks and skills are chains of memories under one key, numbered by the write path."""

from typing import Self
from uuid import UUID

from django.db.models import F, Q, QuerySet
from pydantic import Field

from memories.guard import Finding
from memories.models import Kind, Link, Memory, Status, Visibility
from memories.timeline import latest_unexpired
from memories.visibility import NAMED_RELATIONS, About, about_person, visible_memories
from memories.writing.remember import Written, write_one
from memories.writing.request import Draft, Remember
from memories.writing.superseding import version_of
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import Forbidden, NotFound
from tenants.schema import Name, Output, Time

BASE_VERSION = Field(
    None, ge=0, description="The version that you edited, or 0 for a new one. If it is no longer current: 409."
)
VERSION = Field(None, ge=1, le=1_000_000, description="By default, the latest.")


class Version(Output):
    id: UUID
    name: Name | None
    version: int
    text: str
    visibility: Visibility
    user_id: str | None
    application: str | None
    updated_by: str | None = Field(description="The agent; null for an operator.")
    updated_at: Time
    redactions: list[Finding] = Field([], description="After a write: what the workspace's guard took out.")

    @classmethod
    def of(cls, memory: Memory, **more: object) -> Self:
        named: dict[str, object] = {
            "name": memory.key or None,
            "version": version_of(memory),
            "user_id": memory.subject and memory.subject.user_id,
            "application": memory.application and memory.application.name,
            "updated_by": memory.agent and memory.agent.name,
            "updated_at": memory.recorded_at,
            "redactions": [],
        }
        return cls.from_row(memory, **named | more)


def curated(actor: Actor, kind: Kind, user_id: str | None = None) -> QuerySet[Memory]:
    """Every version that the actor may read, its own workspace's and the tenant's."""
    rows = visible_memories(actor, about_person(actor, user_id, About.EVERYONE)).filter(kind=kind, status=Status.ACTIVE)
    return rows.filter(Q(workspace_id=actor.workspace_id) | Q(visibility=Visibility.TENANT)).select_related(
        *NAMED_RELATIONS
    )


def versions_of(
    actor: Actor, kind: Kind, name: str, *, user_id: str | None = None, application: str | None = None
) -> QuerySet[Memory]:
    """The versions under one name.

    The workspace's own take precedence over the tenant's, and a bound key's person's over common ones.
    """
    people = Q(subject__user_id=user_id) | Q(subject__user_id=user_id or actor.user_id)
    named = curated(actor, kind, user_id).filter(people, key=name, application__name=application)
    heads = named.filter(latest_unexpired()).order_by(F("subject_id").asc(nulls_last=True), "-recorded_at")
    head = max(heads, key=lambda memory: memory.workspace_id == actor.workspace_id, default=None)
    if head is None:
        raise NotFound(f"There is no {kind} of this name.")
    return named.filter(Q(subject_id=head.subject_id), workspace_id=head.workspace_id)


def pick(versions: QuerySet[Memory], version: int | None) -> Memory:
    wanted = Q(details__version=version) if version else latest_unexpired()
    # An export brings its own numbers, which must not displace a version that a caller has pinned.
    if found := versions.filter(wanted).order_by(F("import_id").asc(nulls_first=True), "-recorded_at").first():
        return found
    raise NotFound(f"There is no version {version}.", errors={"version": ["does not exist"]})


def write_again(actor: Actor, old: Memory, base_version: int | None) -> Written:
    """Make an earlier version the latest. It is erased with whatever that version was derived from."""
    if old.workspace_id != actor.workspace_id:
        raise Forbidden(f"A {old.kind} is changed only from its home workspace.", code="other_workspace")
    with tenant_context(actor.tenant_id):
        sources = list(Memory.objects.filter(links_in__source=old, links_in__type=Link.Type.DERIVED_FROM))
        place = {
            "user_id": old.subject and old.subject.user_id,
            "application": old.application and old.application.name,
        }
    again = Remember.model_validate(
        place | {name: getattr(old, name) for name in ("text", "kind", "key", "tags", "metadata")}
    )
    return write_one(actor, Draft(again, base_version=base_version, derived_from=sources))
