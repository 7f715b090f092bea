"""Twins are notes or facts that say exactly the same, such as two agents' notes of one sentence."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from memories.index.holders import holders_of
from memories.index.traits import likeness
from memories.lineage import standing_links
from memories.models import FACT_KINDS, Link, Memory, Status, Visibility
from memories.speakers import ROLES
from memories.visibility import Audience, may_change, visible_memories
from tenants.actor import Actor
from tenants.models import Scope


def twins_of(actor: Actor, memories: Collection[Memory]) -> dict[UUID, list[Memory]]:
    """Those that the actor could change by themselves, and those that an earlier change has tied to the memory.

    A twin that more agents can see is not one: what an agent does to its private note is its own affair.
    """
    notes = [memory for memory in memories if memory.kind in FACT_KINDS and not memory.key]
    found: dict[UUID, list[Memory]] = defaultdict(list)
    if not notes:
        return found
    holders = holders_of({note: note.text for note in notes})
    if holder_ids := set().union(*holders.values()):
        shared = Q() if Scope.CURATE in actor.scopes else ~Q(visibility=Visibility.TENANT)
        seen = visible_memories(actor).filter(shared, id__any=holder_ids, kind__in=FACT_KINDS).in_bulk()
        for note in notes:
            others = (seen[holder_id] for holder_id in holders[note.id] if holder_id in seen)
            found[note.id] = [other for other in others if may_change(actor, other) and _are_twins(note, other)]
    tied = standing_links(Link.Type.REPEATS).filter(target__any=[note.id for note in notes])
    for link in tied.exclude(source__status=Status.ERASED).select_related("source"):
        if link.source and link.source not in found[link.target_id]:
            found[link.target_id].append(link.source)
    return found


def tie(twins: dict[UUID, list[Memory]]) -> None:
    """From now on each twin follows its memory, so that undoing a change reaches it wherever the change has put it."""
    pairs = {(twin.id, memory_id) for memory_id, own in twins.items() for twin in own}
    if pairs:
        leading = standing_links(Link.Type.REPEATS).filter(target__any={twin_id for twin_id, _ in pairs})
        pairs -= set(leading.values_list("target_id", "source_id"))
        links = [
            Link(type=Link.Type.REPEATS, source_id=twin_id, target_id=memory_id)
            for twin_id, memory_id in pairs
            if (memory_id, twin_id) not in pairs or twin_id < memory_id
        ]
        Link.objects.bulk_create(links, ignore_conflicts=True)


def _are_twins(note: Memory, other: Memory) -> bool:
    """Labels that a caller may tell two notes apart by must agree as well."""
    same = ("application_id", "key", "source", "topic", "metadata", "valid_to", "expires_at")
    names = {each.speaker.casefold() for each in (note, other)} - ROLES - {""}
    both_written = note.method == other.method == Memory.VERBATIM
    return (
        all(getattr(note, name) == getattr(other, name) for name in same)
        and (note.tags == other.tags or not both_written)
        and len(names) <= 1
        and likeness(note.text) == likeness(other.text)
        and Audience.of(other).sees(Audience.of(note))
    )
