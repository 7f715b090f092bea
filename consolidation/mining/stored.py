"""Finds what is stored of a source, and retires it."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from consolidation.mining.shapes import OfSource
from memories.events import record_change
from memories.lineage import unrevoked_links
from memories.models import Kind, Link, Memory, Status, Visibility
from memories.statements.changes import supersede
from memories.timeline import latest_unexpired
from memories.visibility import AGENT_BOUND, About, audience, may_change, unmasked, visible_memories
from tenants.actor import Actor
from tenants.models import Event, Scope


def mined_passages(actor: Actor, about: About = About.EVERYONE) -> QuerySet[Memory]:
    return visible_memories(actor, about).filter(
        unmasked(actor), latest_unexpired(), workspace_id=actor.workspace_id, details__has_key="mined"
    )


def passages_of(actor: Actor, which: OfSource) -> QuerySet[Memory]:
    """A source is one name per application and person, and per agent where only that agent sees it.

    A passage that was narrowed after it was mined still belongs to the shared source, which must not store it anew.
    """
    bound = Q(visibility__in=AGENT_BOUND)
    made = Event.objects.filter(target_id=OuterRef("id"), type="memory.created")
    was_shared = Q(Exists(made.exclude(visibility__in=AGENT_BOUND)))
    passages = Memory.objects.filter(
        audience(actor) & bound & Q(agent_id=actor.agent_id)
        if which.visibility in AGENT_BOUND
        else (audience(actor) & ~bound) | (bound & was_shared),
        workspace_id=actor.workspace_id,
        status__in=[Status.ACTIVE, Status.QUARANTINED],
        source=which.source,
        application__name=which.application,
        subject__user_id=which.user_id,
        details__has_key="mined",
    ).exclude(source="")
    if Scope.CURATE not in actor.scopes and passages.filter(visibility=Visibility.TENANT).exists():
        actor.require(Scope.CURATE)
    return passages.exclude(details__has_key="retired")


def retire(actor: Actor, passage_ids: Collection[UUID]) -> int:
    """Supersede these passages, their corrections, and the facts that rest only on them. Needs the tenant's lock."""
    passages = list(
        Memory.objects.filter(id__any=passage_ids, status=Status.ACTIVE).exclude(details__has_key="retired")
    )
    standing = [passage for passage in passages if not passage.superseded_from]
    corrections = _corrections(actor, [passage.id for passage in passages if passage.superseded_from])
    linked = set(Link.objects.filter(target__any=passage_ids).values_list("target_id", flat=True))
    linked.update(Link.objects.filter(source__any=passage_ids).values_list("source_id", flat=True))
    for memory in (*(passage for passage in standing if passage.id in linked), *corrections):
        supersede(actor, memory, None)
    # Passages without links affect nothing else, so they can be superseded in bulk.
    alone, now = [passage.id for passage in standing if passage.id not in linked], timezone.now()
    Link.objects.bulk_create(
        Link(type=Link.Type.REVISES, target_id=each, effective_at=now, created_at=now) for each in alone
    )
    Memory.objects.filter(id__any=alone).update(superseded_from=now)
    record_change(actor, "superseded", alone)
    _retire_summaries(actor, {passage.run_id for passage in standing if passage.run_id})
    for passage in passages:
        passage.details |= {"retired": True}
    Memory.objects.bulk_update(passages, ["details"])
    return len(standing) + len(corrections)


def _retire_summaries(actor: Actor, run_ids: Collection[UUID]) -> None:
    """Supersede the episodes and observations of chats that have no turn left."""
    current = Memory.objects.filter(run__any=run_ids, superseded_from=None, status=Status.ACTIVE)
    summaries = current.filter(kind__in=[Kind.EPISODE, Kind.OBSERVATION])
    for summary in summaries.exclude(run__in=current.filter(kind=Kind.MESSAGE).values("run")) if run_ids else ():
        supersede(actor, summary, None)


def _corrections(actor: Actor, passage_ids: Collection[UUID]) -> list[Memory]:
    """The current corrections of these passages.

    A decision, or the winner of a conflict, is no correction, and stays.
    """
    rewordings = (
        unrevoked_links(Link.Type.REVISES).filter(method="", source__isnull=False).exclude(source__kind=Kind.DECISION)
    )
    found: set[UUID] = set()
    frontier = set(passage_ids)
    while frontier := set(rewordings.filter(target__any=frontier).values_list("source_id", flat=True)) - found:
        found |= frontier
    current = visible_memories(actor).filter(id__any=found, status=Status.ACTIVE, superseded_from=None)
    current = current if Scope.CURATE in actor.scopes else current.exclude(visibility=Visibility.TENANT)
    return [memory for memory in current if may_change(actor, memory)]
