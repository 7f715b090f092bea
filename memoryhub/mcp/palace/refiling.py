"""Moves memories to another application, which only the palace tools do."""

from uuid import UUID

from django.db.models import Count, Q
from pydantic import Field

from erasure.held import holds_over
from memories.events import record_change
from memories.lineage import unrevoked_links
from memories.models import Link, Memory, Visibility
from memories.places import applications_named
from memories.timeline import latest_unexpired
from memories.visibility import CURATED, is_in_reach, visible_memories
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.problems import StateConflict
from tenants.schema import Input, Name, Output


class Refile(Input):
    target: Name
    sources: list[Name] = Field([], max_length=100)
    ids: list[UUID] = []


class Refiled(Output):
    memories: int


@operation(scope=Scope.WRITE)
def refile(actor: Actor, request: Refile) -> Refiled:
    """Move what the caller may change of some applications, or some memories with their versions, to another."""
    ids = {*request.ids, *earlier_versions(request.ids)}
    wanted = visible_memories(actor).filter(
        Q(application__name__in=request.sources) | Q(id__any=ids), workspace_id=actor.workspace_id
    )
    wanted = wanted.exclude(application__name=request.target)
    ids = {memory.id for memory in wanted.only("workspace_id", "subject_id") if is_in_reach(actor, memory)}
    moving = Memory.objects.filter(id__any=ids)
    if moving.filter(Q(kind__in=CURATED) | Q(visibility=Visibility.TENANT)).exists():
        actor.require(Scope.CURATE)
    if holds_over(ids, []):
        raise StateConflict("Some of this is under a legal hold, and stays where it is.", code="held")
    named = visible_memories(actor).filter(
        latest_unexpired(), Q(id__any=ids) | Q(application__name=request.target), workspace_id=actor.workspace_id
    )
    if (
        named.exclude(key="")
        .values("key", "subject_id")
        .annotate(homes=Count("application", distinct=True))
        .filter(homes__gt=1)
        .exists()
    ):
        raise StateConflict(
            "Two of these applications have a memory with the same key; delete one first.", code="key_taken"
        )
    if ids:
        moving.update(application=applications_named(actor.workspace_id, [request.target])[request.target])
        record_change(actor, "updated", ids, fields=["application"])
    return Refiled(memories=len(ids))


def earlier_versions(memory_ids: list[UUID]) -> set[UUID]:
    found: set[UUID] = set()
    frontier = set(memory_ids)
    while (
        frontier := set(
            unrevoked_links(Link.Type.REVISES).filter(source__any=frontier).values_list("target_id", flat=True)
        )
        - found
    ):
        found |= frontier
    return found
