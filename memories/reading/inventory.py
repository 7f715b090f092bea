"""Memories by id and in lists."""

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from memories.filters import Filters
from memories.shapes import MemoryView
from memories.statements.withholding import restore_for
from memories.timeline import in_force, not_superseded
from memories.visibility import NAMED_RELATIONS, About, about_person, access_memory, visible_memories
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.schema import ById, Name, Source


class ListMemories(Filters, Paged):
    all_users: bool = Field(False, description="Accepted as in search; a list covers everyone already.")
    run_id: Name | None = None
    source: Source | None = None
    key: Name | None = None
    key_prefix: Name | None = None


@operation("GET /v1/memories/{id}", scope=Scope.READ)
def get_memory(actor: Actor, request: ById) -> MemoryView:
    """Read one memory in full, whatever its state."""
    memory = access_memory(actor, request.id)
    restore_for(actor, [memory])
    return MemoryView.of(memory)


@operation("GET /v1/memories", scope=Scope.READ)
def list_memories(actor: Actor, request: ListMemories) -> Page[MemoryView]:
    """List what is stored, newest first. Each filter narrows; superseded and expired memories need `includeSuperseded`."""
    exact = {
        "subject__user_id": request.user_id,
        "application__name": request.application,
        "run__name": request.run_id,
        "source": request.source,
        "key": request.key,
        "key__startswith": request.key_prefix,
    }
    about = about_person(actor, request.user_id, otherwise=About.EVERYONE)
    rows = visible_memories(actor, about)
    rows = rows.filter(request.labels(), _held_then(request), **{name: value for name, value in exact.items() if value})
    if request.application or request.run_id:
        rows = rows.filter(workspace_id=actor.workspace_id)
    page, cursor = paginate(rows.select_related(*NAMED_RELATIONS), request, by="recorded_at")
    restore_for(actor, page, about)
    return Page[MemoryView](items=[MemoryView.of(memory) for memory in page], next_cursor=cursor)


def _held_then(request: ListMemories) -> Q:
    if request.as_of or request.valid_at:
        return in_force(as_of=request.as_of, valid_at=request.valid_at, include_superseded=request.include_superseded)
    if request.include_superseded:
        return Q()
    # Unlike recall, an inventory also shows what has stopped being true.
    now = timezone.now()
    return not_superseded(as_of=None, true_at=now) & ~Q(expires_at__lte=now)
