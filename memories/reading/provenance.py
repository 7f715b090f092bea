"""Provenance: who stored a memory, what it came from, and what has replaced it."""

from uuid import UUID

from django.db.models import Q
from pydantic import Field

from memories.lineage import later_versions
from memories.models import Kind, Link, Memory, SourceKind
from memories.statements.changes import MERGED
from memories.statements.twins import twins_of
from memories.visibility import access_memory, visible_memories
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.schema import ById, Output, Time

ORIGINS = {
    SourceKind.USER: "from what a user said",
    SourceKind.AGENT: "from its own work",
    SourceKind.TOOL: "from a tool's output",
    SourceKind.DOCUMENT: "from a document",
    SourceKind.IMPORT: "from an import",
}


class Lineage(Output):
    derived_from: list[UUID]
    derived: list[UUID]
    depends_on: list[UUID]
    dependents: list[UUID]
    supersedes: list[UUID]
    contradicts: list[UUID]
    related: list[UUID]
    updates: list[UUID] = Field(description="Earlier statements that this one seems to replace.")
    updated_by: list[UUID]
    twins: list[UUID] = Field(description="Memories that say exactly the same, and change with it.")


class Provenance(Output):
    id: UUID
    source_kind: SourceKind
    source: str | None
    speaker: str | None
    agent: str | None
    run_id: str | None
    method: str
    model: str | None
    occurred_at: Time
    recorded_at: Time
    lineage: Lineage = Field(description="Only memories that the caller may see.")
    entry_ids: list[UUID] = Field(description="The session entries that it was derived from; they may have expired.")
    superseded_by: UUID | None
    current_id: UUID | None = Field(description="The latest version.")
    explanation: str


@operation("GET /v1/memories/{id}/provenance", scope=Scope.READ)
def get_provenance(actor: Actor, request: ById) -> Provenance:
    """Answer "how do you know this?": who stored a memory, from what, by which method, and what replaced it."""
    memory = access_memory(actor, request.id)
    links = list(Link.objects.filter(Q(source=memory) | Q(target=memory), revoked_at=None).order_by("created_at"))
    later = later_versions(memory.id)
    near = {end for link in links for end in (link.source_id, link.target_id) if end}.union(later)
    twins = [twin.id for twin in twins_of(actor, [memory])[memory.id]]
    seen = set(visible_memories(actor).filter(id__any=near.union(twins)).values_list("id", flat=True)) - {memory.id}

    def targets(type: str) -> list[UUID]:
        return [link.target_id for link in links if link.type == type and link.target_id in seen]

    def sources(type: str) -> list[UUID]:
        return [link.source_id for link in links if link.type == type and link.source_id and link.source_id in seen]

    lineage = Lineage(
        derived_from=targets(Link.Type.DERIVED_FROM),
        derived=sources(Link.Type.DERIVED_FROM),
        depends_on=targets(Link.Type.DEPENDS_ON),
        dependents=sources(Link.Type.DEPENDS_ON),
        supersedes=targets(Link.Type.REVISES),
        contradicts=targets(Link.Type.CONTRADICTS) + sources(Link.Type.CONTRADICTS),
        related=targets(Link.Type.RELATED) + sources(Link.Type.RELATED),
        updates=targets(Link.Type.UPDATES),
        updated_by=sources(Link.Type.UPDATES),
        twins=sorted(seen.intersection(twins).union(targets(Link.Type.REPEATS))),
    )
    current_id = (
        (later[-1] if later[-1] in seen else None) if later else (None if memory.superseded_from else memory.id)
    )
    return Provenance(
        id=memory.id,
        source_kind=memory.source_kind,
        source=memory.source or None,
        speaker=memory.speaker or None,
        agent=memory.agent and memory.agent.name,
        run_id=memory.run and memory.run.name,
        method=memory.method,
        model=memory.model or None,
        occurred_at=memory.occurred_at,
        recorded_at=memory.recorded_at,
        lineage=lineage,
        entry_ids=_entry_ids([memory.id, *lineage.derived_from] if memory.run_id else [memory.id]),
        superseded_by=next(iter(sources(Link.Type.REVISES)), None),
        current_id=current_id,
        explanation=_sentence(memory, lineage),
    )


def _entry_ids(memory_ids: list[UUID]) -> list[UUID]:
    """The session entries behind the first memory, directly or through the kept turns among the others."""
    behind = Memory.objects.filter(Q(id=memory_ids[0]) | Q(id__any=memory_ids, kind=Kind.MESSAGE))
    entry_ids = behind.order_by("entry_sources__recorded_at").values_list("entry_sources__entry_id", flat=True)
    return list(dict.fromkeys(filter(None, entry_ids)))


def _sentence(memory: Memory, lineage: Lineage) -> str:
    when = f"on {memory.recorded_at:%Y-%m-%d}" + (f" in run {memory.run.name}" if memory.run else "")
    if memory.method == Memory.VERBATIM:
        who = f"Agent {memory.agent.name}" if memory.agent and not memory.member_id else "An operator"
        origin = ORIGINS[SourceKind(memory.source_kind)] + (f" ({memory.source})" if memory.source else "")
        sentences = [f"{who} stored this {when}, {origin}."]
    elif memory.method == MERGED:
        sentences = [f"{'An operator' if memory.member_id else 'An agent'} merged two memories into this {when}."]
    elif memory.member_id:
        sentences = [f"An operator made this {when}, from what MemoryHub had derived."]
    else:
        how = f"with the model {memory.model}" if memory.model else f"without a model ({memory.method})"
        count = len(lineage.derived_from)
        sources = f"{count} {'memory' if count == 1 else 'memories'}" if count else "session entries"
        sentences = [f"MemoryHub derived this {when} from {sources}, {how}."]
    if memory.speaker:
        sentences.append(f"{memory.speaker} said it on {memory.occurred_at:%Y-%m-%d}.")
    if lineage.supersedes:
        sentences.append("It replaced an earlier version.")
    if lineage.updated_by:
        sentences.append("A later statement seems to replace it.")
    if memory.superseded_from:
        sentences.append(f"It is superseded from {memory.superseded_from:%Y-%m-%d}.")
    return " ".join(sentences)
