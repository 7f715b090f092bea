"""What consolidation found replaced, and undoing it."""

from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from memories.models import Link, Status, Visibility
from memories.shapes import MemoryView
from memories.statements.changes import AS_TWIN, WITH_SOURCE, revoke
from memories.visibility import NAMED_RELATIONS, About, about_person, require_in_reach, visible_memories
from tenants import audit
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound
from tenants.schema import ById, Done, Name, Output, Time


class ListUpdates(Paged):
    user_id: Name | None = Field(None, description="Only those about this person.")


class UpdateView(Output):
    id: UUID
    found_at: Time
    effect: Literal["marked", "superseded"] = Field(description="A marked memory is still recalled, after the later.")
    method: str = Field(description="classifier, correction, model, or resolution for a conflict that was decided.")
    earlier: MemoryView
    later: MemoryView


def updates_in_force(actor: Actor, about: UUID | About = About.ANYONE) -> QuerySet[Link]:
    """Automatic replacements of which the actor sees both sides.

    `source` is the later side, and `target` the earlier.
    """
    sides = visible_memories(actor, about).filter(status=Status.ACTIVE)
    marked = Q(type=Link.Type.UPDATES, target__superseded_from=None, source__superseded_from=None)
    superseded = Q(type=Link.Type.REVISES) & ~Q(method__in=["", AS_TWIN, WITH_SOURCE])
    links = Link.objects.filter(marked | superseded, revoked_at=None, source__in=sides, target__in=sides)
    return links.select_related(*(f"{side}__{name}" for side in ("source", "target") for name in NAMED_RELATIONS))


def page_of_links(
    actor: Actor, links: QuerySet[Link], paged: Paged, user_id: str | None
) -> tuple[list[Link], str | None]:
    """A page of the links whose later side is in the actor's workspace, and about this person if one is named."""
    links = links.filter(source__workspace_id=actor.workspace_id)
    if user_id:
        links = links.filter(source__subject__user_id=user_id)
    return paginate(links, paged, by="created_at")


@operation("GET /v1/updates", scope=Scope.READ)
def list_updates(actor: Actor, request: ListUpdates) -> Page[UpdateView]:
    """Statements that were found to be replaced by later ones, newest first, with the method that decided it."""
    links = updates_in_force(actor, about_person(actor, request.user_id, otherwise=About.EVERYONE))
    page, next_cursor = page_of_links(actor, links, request, request.user_id)
    items = [
        UpdateView(
            id=link.id,
            found_at=link.created_at,
            effect="marked" if link.type == Link.Type.UPDATES else "superseded",
            method=link.method,
            earlier=MemoryView.of(link.target),
            later=MemoryView.of(link.source),
        )
        for link in page
        if link.source
    ]
    return Page[UpdateView](items=items, next_cursor=next_cursor)


@operation("POST /v1/updates/{id}/undo", scope=Scope.WRITE)
def undo_update(actor: Actor, request: ById) -> Done:
    """Say that both statements are true. The earlier one is current again everywhere, and the pair is not judged again."""
    link = updates_in_force(actor).filter(id=request.id).first()
    if link is None:
        raise NotFound("No update in force has this id.")
    require_in_reach(actor, link.target)
    if link.type == Link.Type.REVISES and link.target.visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    revoke_between(actor, link)
    audit.record(actor, "update.undone", link.id, method=link.method)
    return Done()


def revoke_between(actor: Actor, link: Link) -> None:
    """Revoke all that says that one of this link's two memories replaces or contradicts the other."""
    ends = [link.source_id, link.target_id]
    between = Link.objects.filter(source__any=ends, target__any=ends, revoked_at=None)
    between.filter(type=Link.Type.CONTRADICTS).update(revoked_at=timezone.now())
    revoke(actor, between.filter(type__in=[Link.Type.UPDATES, Link.Type.REVISES]))
