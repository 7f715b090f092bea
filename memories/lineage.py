"""Walks the links between memories."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Link, Memory, Status
from memories.visibility import Audience


def unrevoked_links(type: Link.Type) -> QuerySet[Link]:
    return Link.objects.filter(type=type, revoked_at=None)


def pointing_at(memory_ids: Collection[UUID], type: Link.Type) -> set[UUID]:
    return _sources(unrevoked_links(type).filter(target__any=memory_ids))


def pointing_at_many(memories: QuerySet[Memory], type: Link.Type) -> set[UUID]:
    """As `pointing_at`, without reading the id of each of these."""
    return _sources(unrevoked_links(type).filter(target__in=memories.values("id")))


def _sources(links: QuerySet[Link]) -> set[UUID]:
    return set(links.filter(source__isnull=False).values_list("source_id", flat=True).distinct())


def descendants(memory_ids: Collection[UUID]) -> set[UUID]:
    """All that was derived from these memories, directly or indirectly."""
    given = set(memory_ids)
    found: set[UUID] = set()
    frontier = given
    while frontier := pointing_at(frontier, Link.Type.DERIVED_FROM) - given - found:
        found |= frontier
    return found


def descendants_of_many(memories: QuerySet[Memory]) -> set[UUID]:
    """As `descendants`, without reading the id of each of these."""
    children = pointing_at_many(memories, Link.Type.DERIVED_FROM)
    reached = children | descendants(children)
    return reached.difference(memories.filter(id__any=reached).values_list("id", flat=True))


def later_versions(memory_id: UUID) -> list[UUID]:
    """What replaced the memory, what replaced that, and so on; the last is the current version."""
    chain = [memory_id]
    while later := pointing_at(chain[-1:], Link.Type.REVISES).difference(chain):
        chain.append(later.pop())
    return chain[1:]


def updates_of(memories: Collection[Memory]) -> dict[UUID, list[UUID]]:
    """For each memory that is marked as outdated: the lasting statements that replace it, if all of its readers can see
    them.
    """
    audiences = {memory.id: Audience.of(memory) for memory in memories}
    marks = unrevoked_links(Link.Type.UPDATES).filter(
        target__any=audiences.keys(), source__status=Status.ACTIVE, source__valid_to=None, source__expires_at=None
    )
    found = defaultdict(list)
    for mark in marks.select_related("source") if audiences else ():
        if mark.source and audiences[mark.target_id].sees(Audience.of(mark.source)):
            found[mark.target_id].append(mark.source.id)
    return dict(found)
