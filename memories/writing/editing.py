"""The few things about a memory that change in place."""

from uuid import UUID

from pydantic import Field

from memories import guard
from memories.events import record_change
from memories.models import Link, Memory, Visibility
from memories.shapes import MemoryView
from memories.statements.changes import following_links, restrict
from memories.statements.withholding import restore_for
from memories.visibility import AGENT_BOUND, access_memory, is_as_wide, narrowest, require_changeable
from memories.writing.signals import editing
from tenants.actor import Actor
from tenants.models import Agent, Event, Scope
from tenants.operation import operation
from tenants.problems import Forbidden, Invalid
from tenants.schema import Done, Input, Metadata, Tags, Time


class UpdateMemory(Input):
    id: UUID
    visibility: Visibility | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None
    expires_at: Time | None = Field(None, description="Send null to remove the expiry.")


class Rescope(Input):
    memory_ids: list[UUID]
    visibility: Visibility
    agent_id: UUID | None = Field(
        None, description="Who keeps those that no agent wrote, if only one agent may see them."
    )


@operation("PATCH /v1/memories/{id}", scope=Scope.WRITE)
def update_memory(actor: Actor, request: UpdateMemory) -> MemoryView:
    """Change a memory's visibility, tags, metadata or expiry. Text changes by superseding."""
    memory = access_memory(actor, request.id)
    require_changeable(actor, memory)
    labels = request.model_dump(include={"tags", "metadata"}, exclude_none=True)
    screened = guard.screen(actor.policy, "", **labels)
    if screened.quarantine:
        raise Invalid.field("metadata", "holds something that this workspace's guard sets aside", code="guard_refused")
    changed = [name for name, value in screened.labels.items() if getattr(memory, name) != value]
    limits = request.model_dump(include={"expires_at"}, exclude_unset=True)
    if request.visibility and request.visibility != memory.visibility:
        _check_visibility(actor, memory, request.visibility, memory.agent_id)
        limits["visibility"] = request.visibility
    editing.send(None, actor=actor, memory=memory, changes={name: screened.labels[name] for name in changed} | limits)
    if changed:
        for name in changed:
            setattr(memory, name, screened.labels[name])
        memory.save(update_fields=changed)
        record_change(actor, "updated", [memory.id], fields=changed)
    if any(getattr(memory, name) != value for name, value in limits.items()):
        _restrict(actor, memory, **limits)
        memory.refresh_from_db(fields=["text", "full_text", "cuts", "metadata"])
    restore_for(actor, [memory])
    return MemoryView.of(memory)


@operation(scope=Scope.WRITE)
def rescope_memories(actor: Actor, request: Rescope) -> Done:
    """Change who may recall several memories, all or none."""
    if request.agent_id and not Agent.objects.filter(id=request.agent_id).exists():
        raise Invalid.field("agentId", "names no agent")
    for memory_id in request.memory_ids:
        # An earlier one may have changed it, as its twin or its source.
        memory = access_memory(actor, memory_id)
        keeper_id = memory.agent_id or (request.agent_id if request.visibility in AGENT_BOUND else None)
        if (request.visibility, keeper_id) != (memory.visibility, memory.agent_id):
            require_changeable(actor, memory)
            _check_visibility(actor, memory, request.visibility, keeper_id)
            _restrict(actor, memory, visibility=request.visibility, agent_id=keeper_id)
    return Done()


def _restrict(actor: Actor, memory: Memory, **limits: object) -> None:
    if memory.method != Memory.VERBATIM:
        # An import makes the memory anew, so the event of its making would no longer tell.
        memory.details["made"] = _as_made(memory)
    restrict(actor, memory, **limits)


def _check_visibility(actor: Actor, memory: Memory, visibility: Visibility, keeper_id: UUID | None) -> None:
    if not actor.is_member_or_service and memory.agent_id != actor.agent_id:
        raise Forbidden("Only a memory's author changes its visibility.", code="not_author")
    if visibility in AGENT_BOUND and keeper_id is None:
        raise Invalid.field("agentId", "is needed for a memory that no agent wrote", code="no_keeper")
    if visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    if visibility == Visibility.USER and memory.subject_id is None:
        raise Invalid.field("visibility", "`user` needs a memory that is about a person")
    if memory.method != Memory.VERBATIM and not any(
        is_as_wide(allowed, visibility) for allowed in (memory.visibility, _widest_allowed(memory))
    ):
        raise Invalid.field("visibility", "what was derived is never more visible than its sources")


def _widest_allowed(derived: Memory) -> Visibility:
    """As wide as the sources that it follows are now. With none, as wide as its sources were when it was made."""
    sources = following_links().filter(source=derived, type=Link.Type.DERIVED_FROM)
    limits = list(sources.values_list("target__visibility", flat=True))
    return narrowest([Visibility.WORKSPACE, *(limits or [_as_made(derived)])])


def _as_made(derived: Memory) -> str:
    made = Event.objects.filter(target_id=derived.id, type="memory.created").values_list("visibility", flat=True)
    return str(derived.details.get("made") or made.first() or derived.visibility)
