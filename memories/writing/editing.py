"""The few things about a memory that change in place."""

from uuid import UUID

from pydantic import Field

from memories import guard
from memories.events import record_change
from memories.lineage import descendants
from memories.models import Memory, Visibility
from memories.shapes import MemoryView
from memories.visibility import AGENT_BOUND, PERSON_BOUND, access_memory, is_as_wide, narrowest, require_changeable
from memories.writing.superseding import CURATED
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.problems import Forbidden, Invalid
from tenants.schema import Input, Metadata, Tags, Time


class UpdateMemory(Input):
    id: UUID
    visibility: Visibility | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None
    expires_at: Time | None = Field(None, description="Send null to remove the expiry.")


@operation("PATCH /v1/memories/{id}", scope=Scope.WRITE)
def update_memory(actor: Actor, request: UpdateMemory) -> MemoryView:
    """Change a memory's visibility, tags, metadata or expiry. Text changes by superseding."""
    memory = access_memory(actor, request.id)
    require_changeable(actor, memory)
    if memory.kind in CURATED:
        actor.require(Scope.CURATE)
    labels = request.model_dump(include={"tags", "metadata"}, exclude_none=True)
    screened = guard.screen(actor.policy, "", **labels)
    if screened.quarantine:
        raise Invalid.field("metadata", "holds something that this workspace's guard sets aside", code="guard_refused")
    wanted = screened.labels | request.model_dump(include={"expires_at"}, exclude_unset=True)
    changed = [name for name, value in wanted.items() if getattr(memory, name) != value]
    if request.visibility and request.visibility != memory.visibility:
        _rescope(actor, memory, request.visibility)
    if changed:
        for name in changed:
            setattr(memory, name, wanted[name])
        memory.save(update_fields=changed)
        record_change(actor, "updated", [memory.id], fields=changed)
    return MemoryView.of(memory)


def _rescope(actor: Actor, memory: Memory, visibility: Visibility) -> None:
    if not actor.oversees and memory.agent_id != actor.agent_id:
        raise Forbidden("Only a memory's author changes its visibility.", code="not_author")
    if visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    if visibility == Visibility.USER and memory.subject_id is None:
        raise Invalid.field("visibility", "`user` needs a memory that is about a person")
    if memory.method != Memory.VERBATIM and not is_as_wide(memory.visibility, visibility):
        raise Invalid.field("visibility", "what was derived is never more visible than its sources")
    _set_visibility(actor, memory, visibility, memory.agent_id)
    for derived in Memory.objects.filter(id__any=descendants([memory.id])):
        narrowed, keeper = narrowest([derived.visibility, visibility]), derived.agent_id
        if visibility in AGENT_BOUND:
            # Sources that two agents each keep to themselves leave no agent who may see the result.
            keeper = None if derived.visibility in AGENT_BOUND and keeper != memory.agent_id else memory.agent_id
        if visibility in PERSON_BOUND and memory.subject_id not in (None, derived.subject_id):
            narrowed, keeper = Visibility.PRIVATE, None
        if (narrowed, keeper) != (derived.visibility, derived.agent_id):
            _set_visibility(actor, derived, narrowed, keeper)


def _set_visibility(actor: Actor, memory: Memory, visibility: Visibility, agent_id: UUID | None) -> None:
    """The event goes to the wider audience: those who lose sight of a memory must hear of it too."""
    widens = is_as_wide(visibility, memory.visibility) and agent_id == memory.agent_id
    if not widens:
        record_change(actor, "updated", [memory.id], fields=["visibility"])
    memory.visibility, memory.agent_id = visibility, agent_id
    memory.save(update_fields=["visibility", "agent"])
    if widens:
        record_change(actor, "updated", [memory.id], fields=["visibility"])
