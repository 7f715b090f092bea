"""Stores what the service derives from other memories, never more visibly than its sources."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from memories.events import record_change
from memories.index import indexing
from memories.models import SUMMARY_KINDS, Link, Memory, Status, Tombstone, Visibility
from memories.sessions.store import Entry
from memories.statements.copies import cut_text
from memories.statements.cuts import Cause
from memories.visibility import AGENT_BOUND, Seen, narrowest
from tenants.actor import Actor
from tenants.hashing import keyed_hashes


def confine(derived: Memory, sources: Sequence[Seen]) -> None:
    """Give an unsaved memory the widest audience that all its sources allow.

    Sources about two people, or restricted to two agents, have no common audience: derive from each group apart.
    """
    people = {source.subject_id for source in sources} - {None}
    keepers = {source.agent_id for source in sources if source.visibility in AGENT_BOUND}
    if len(people) > 1 or len(keepers) > 1:
        raise ValueError("These sources have no common audience.")
    derived.subject_id = next(iter(people), None)
    derived.agent_id = next(iter(keepers), derived.agent_id)
    derived.visibility = narrowest([Visibility.WORKSPACE, *(source.visibility for source in sources)])


def store_derived(
    actor: Actor, memories: Sequence[Memory], prepared: Sequence[indexing.Prepared], sources: Sequence[Iterable[UUID]]
) -> None:
    """Save confined memories, each with the ids of its source memories.

    Call it under the tenant's lock, having checked with `unchanged` that the sources still stand.
    """
    now = timezone.now()
    for order, memory in enumerate(memories):
        memory.tenant_id, memory.recorded_at = actor.tenant_id, now + timedelta(microseconds=order)
    Memory.objects.bulk_create(memories)
    indexing.store(memories, list(prepared))
    Link.objects.bulk_create(
        Link(type=Link.Type.DERIVED_FROM, source=memory, target_id=source_id)
        for memory, source_ids in zip(memories, sources, strict=True)
        for source_id in set(source_ids)
    )
    record_change(actor, "created", [memory.id for memory in memories])


def unchanged(sources: Sequence[Memory]) -> bool:
    """Whether memories read earlier are still active, and say and allow what they did."""
    limits = ("id", "visibility", "expires_at", "superseded_from")
    now = Memory.objects.filter(id__any=[source.id for source in sources], status=Status.ACTIVE)

    def states(memories: Iterable[Memory]) -> set[tuple[object, ...]]:
        return {(readable_text(memory), *(getattr(memory, name) for name in limits)) for memory in memories}

    return states(now.only(*limits, "kind", "text", "full_text", "cuts")) == states(sources)


def readable_text(source: Memory | Entry) -> str:
    """A turn counts with its superseded words: no one has lost the right to them, and its own run may supersede them."""
    return cut_text(source).without(Cause.OUTDATED).shown if source.kind not in SUMMARY_KINDS else source.text


def derivation_tombstones(memory: Memory) -> list[str]:
    return keyed_hashes("derived", memory.workspace_id, memory.kind, " ".join(memory.text.split()))


def erased_before(memories: Sequence[Memory]) -> list[datetime | None]:
    """For each unsaved memory, when someone deleted this very result, which must then not be derived again."""
    digests = [derivation_tombstones(memory) for memory in memories]
    found = Tombstone.objects.filter(digest__in=[digest for group in digests for digest in group])
    erased = dict(found.values_list("digest", "created_at"))
    return [max((erased[digest] for digest in group if digest in erased), default=None) for group in digests]
