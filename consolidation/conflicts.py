"""Reviewing conflicts.

A conflict is a `contradicts` link between two current memories; resolving it revokes the link.
"""

from typing import Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from pydantic import Field

from consolidation.sources import derive, save
from consolidation.updates import page_of_links, revoke_between
from memories import guard
from memories.events import record_change
from memories.index import indexing
from memories.index.traits import speaks_of_self
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, Link, Memory, Status, Visibility
from memories.shapes import MemoryView
from memories.statements.changes import MERGED, revoke, supersede
from memories.statements.cuts import Cause
from memories.statements.withholding import recut
from memories.timeline import in_force, latest_unexpired
from memories.visibility import (
    NAMED_RELATIONS,
    About,
    Audience,
    about_person,
    access_memory,
    require_in_reach,
    visible_memories,
)
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Event, Scope
from tenants.operation import operation
from tenants.paging import Page, Paged
from tenants.problems import Invalid, NotFound, StateConflict
from tenants.schema import ById, Done, Input, Name, Output, Text, Time

RESOLUTION = "resolution"


class ListConflicts(Paged):
    user_id: Name | None = Field(None, description="Only conflicts about this person.")


class ConflictView(Output):
    id: UUID
    found_at: Time
    earlier: MemoryView
    later: MemoryView


class RaiseConflict(Input):
    memory_ids: list[UUID] = Field(min_length=2, max_length=2, description="Two facts that cannot both be true.")


class ResolveConflict(Input):
    id: UUID
    resolution: Literal["keep_one", "keep_both", "merge"]
    keep_id: UUID | None = Field(None, description="For `keep_one`: the memory that is right. It supersedes the other.")
    text: Text | None = Field(None, description="For `merge`: the statement that supersedes both.")


class Resolved(Output):
    kept_ids: list[UUID]
    superseded_ids: list[UUID]


def open_conflicts(actor: Actor, about: UUID | About = About.ANYONE) -> QuerySet[Link]:
    """The open conflicts of which the actor sees both sides. `source` is the later side, and `target` the earlier."""
    sides = visible_memories(actor, about).filter(latest_unexpired(), in_force(), status=Status.ACTIVE)
    links = unrevoked_links(Link.Type.CONTRADICTS).filter(source__in=sides, target__in=sides)
    return links.select_related(*(f"{side}__{name}" for side in ("source", "target") for name in NAMED_RELATIONS))


def resolved_conflicts(actor: Actor) -> QuerySet[Link]:
    """Decisions that still stand, each with its `resolution`, and the member or agent who made it."""
    decisions = Event.objects.filter(target_id=OuterRef("id"), type="conflict.resolved")
    later = Link.objects.filter(
        type=Link.Type.CONTRADICTS,
        source=OuterRef("source"),
        target=OuterRef("target"),
        created_at__gt=OuterRef("created_at"),
    )
    sides = visible_memories(actor)
    links = Link.objects.filter(
        Exists(decisions), ~Exists(later), type=Link.Type.CONTRADICTS, source__in=sides, target__in=sides
    )
    return links.annotate(
        resolution=Subquery(decisions.values("details__resolution")[:1]),
        member_id=Subquery(decisions.values("actor_member_id")[:1]),
        agent_id=Subquery(decisions.values("actor_agent_id")[:1]),
    ).select_related(*(f"{side}__{name}" for side in ("source", "target") for name in NAMED_RELATIONS))


@operation("GET /v1/conflicts", scope=Scope.READ)
def list_conflicts(actor: Actor, request: ListConflicts) -> Page[ConflictView]:
    """Pairs of memories that seem to contradict each other and wait for a decision, newest first."""
    links = open_conflicts(actor, about_person(actor, request.user_id, otherwise=About.EVERYONE))
    page, next_cursor = page_of_links(actor, links, request, request.user_id)
    return Page[ConflictView](items=[_view(link, link.source) for link in page if link.source], next_cursor=next_cursor)


def _view(link: Link, later: Memory) -> ConflictView:
    sides = {"earlier": MemoryView.of(link.target), "later": MemoryView.of(later)}
    return ConflictView(id=link.id, found_at=link.created_at, **sides)


@operation("POST /v1/conflicts", scope=Scope.WRITE, statuses=(201,))
def raise_conflict(actor: Actor, request: RaiseConflict) -> ConflictView:
    """Say that two facts contradict each other. Both are then recalled as disputed, until someone decides."""
    sides = [access_memory(actor, memory_id) for memory_id in request.memory_ids]
    earlier, later = sorted(sides, key=lambda side: (side.occurred_at, side.recorded_at))
    for side in sides:
        require_in_reach(actor, side)
    if earlier == later or any(side.kind not in FACT_KINDS or side.state not in ("active", "stale") for side in sides):
        raise Invalid.field("memoryIds", "must be two different facts that are in force, not messages or summaries")
    if (earlier.workspace_id, earlier.subject_id) != (later.workspace_id, later.subject_id):
        raise Invalid.field("memoryIds", "must be about the same person, or both about no one, in one workspace")
    if len({Audience.of(side).keeper_id for side in sides} - {None}) > 1:
        raise Invalid.field("memoryIds", "are each kept by another agent, so no agent sees both")
    link, is_new = unrevoked_links(Link.Type.CONTRADICTS).get_or_create(
        type=Link.Type.CONTRADICTS, source=later, target=earlier
    )
    if is_new:
        audit.record(actor, "conflict.opened", link.id)
    return _view(link, later)


@operation("POST /v1/conflicts/{id}/resolve", scope=Scope.WRITE, atomic=False)
def resolve_conflict(actor: Actor, request: ResolveConflict) -> Resolved:
    """Decide a conflict: keep one side, keep both, or merge them into a new statement. History keeps what is superseded."""
    for name, given, resolution in (("keepId", request.keep_id, "keep_one"), ("text", request.text, "merge")):
        if (given is None) == (request.resolution == resolution):
            raise Invalid.field(name, f"is given with `{resolution}`, and only then")
    merged = _merged(actor, request) if request.text else None
    prepared = indexing.prepare([merged] if merged else [])
    with tenant_context(actor.tenant_id, lock=True):
        link, sides = _access(actor, request.id)
        if merged:
            merged.visibility, merged.agent_id = (confined := derive(actor, sides)).visibility, confined.agent_id
            save(actor, [(merged, prepared[0], sides)])
        kept = [merged] if merged else [side for side in sides if request.keep_id in (None, side.id)]
        if not kept:
            raise Invalid.field("keepId", "is neither side of this conflict")
        superseded = [side for side in sides if side not in kept]
        revoke_between(actor, link)
        for old in superseded:
            _check_replacement(actor, old, kept[0])
            supersede(actor, old, kept[0], effective_at=max(old.valid_from, kept[0].valid_from), method=RESOLUTION)
        audit.record(actor, "conflict.resolved", link.id, resolution=request.resolution)
    return Resolved(kept_ids=[memory.id for memory in kept], superseded_ids=[memory.id for memory in superseded])


@operation(scope=Scope.WRITE)
def reopen_conflict(actor: Actor, request: ById) -> Done:
    """Undo a decision: both sides are in force and disputed again, and a statement that merged them is retired."""
    link = resolved_conflicts(actor).filter(id=request.id).first()
    if link is None or link.source is None:
        raise NotFound("This conflict has no decision to undo.")
    sides = [link.target, link.source]
    revisions = unrevoked_links(Link.Type.REVISES).filter(target__in=sides)
    decided = list(revisions.filter(Q(source__in=sides) | Q(source__method=MERGED), method=RESOLUTION))
    merged = {each.source for each in decided if each.source and each.source not in sides}
    revoke(actor, decided)
    if len(merged) > 1 or any(each.superseded_from for each in merged) or revisions.exists():
        raise StateConflict("One of these memories has been replaced since, so the decision cannot be undone.")
    for statement in merged:
        supersede(actor, statement, None)
    if any(access_memory(actor, side.id).state not in ("active", "stale") for side in sides):
        raise StateConflict(
            "One of these memories has expired or been set aside since, so the decision cannot be undone."
        )
    raise_conflict(actor, RaiseConflict(memory_ids=[side.id for side in sides]))
    _restore_marks(actor, link, sides)
    audit.record(actor, "conflict.reopened", link.id)
    return Done()


def _restore_marks(actor: Actor, decided: Link, sides: list[Memory]) -> None:
    """Deciding a conflict revokes the mark that one side seems to replace the other. This makes it again."""
    revoked = Link.objects.filter(
        type=Link.Type.UPDATES, source__in=sides, target__in=sides, revoked_at__gte=decided.revoked_at
    )
    for mark in revoked:
        unrevoked_links(Link.Type.UPDATES).get_or_create(
            type=mark.type, source=mark.source, target=mark.target, defaults={"method": mark.method}
        )
        record_change(actor, "updated", [mark.target_id], fields=["updated_by"])
        recut(actor, [mark.target], Cause.OUTDATED)


def _access(actor: Actor, conflict_id: UUID) -> tuple[Link, list[Memory]]:
    link = open_conflicts(actor).filter(id=conflict_id).first()
    if link is None or link.source is None:
        raise NotFound("No open conflict has this id.")
    for side in (link.target, link.source):
        require_in_reach(actor, side)
    return link, [link.target, link.source]


def _merged(actor: Actor, request: ResolveConflict) -> Memory:
    screened = guard.screen(actor.policy, request.text or "")
    if screened.quarantine:
        raise Invalid.field("text", "holds something that this workspace's guard sets aside", code="guard_refused")
    with tenant_context(actor.tenant_id):
        _, sides = _access(actor, request.id)
    author = {"credential_id": actor.credential_id, "member_id": actor.member_id, "workspace_id": sides[1].workspace_id}
    said_by = (
        {"speaker": sides[1].speaker, "source_kind": sides[1].source_kind} if speaks_of_self(screened.text) else {}
    )
    return derive(actor, sides, text=screened.text, kind=sides[1].kind, method=MERGED, **author, **said_by)


def _check_replacement(actor: Actor, old: Memory, new: Memory) -> None:
    if old.visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    if not actor.is_member_or_service and not Audience.of(old).sees(Audience.of(new)):
        raise Invalid.field("resolution", f"a replacement may not be narrower than `{old.visibility}`")
