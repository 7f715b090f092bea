"""Twins are notes or facts that say the same: in the same words, or in words that consolidation found to restate them."""

import re
from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from memories.index.holders import holders_of
from memories.index.traits import likeness
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, Link, Memory, Status
from memories.speakers import ROLES
from memories.statements.wording import Phrase
from memories.visibility import Audience, is_as_wide, may_change, visible_memories
from tenants.actor import Actor

_SIGN = re.compile(r"[^\w\s'’.,!]")


def twins_of(actor: Actor, memories: Collection[Memory]) -> dict[UUID, list[Memory]]:
    """Each memory's twins: those that the actor could change directly, and those that an earlier change has linked to
    it.

    A more widely visible memory is no twin, so that changing a private note never changes a shared one.
    """
    notes = [memory for memory in memories if memory.kind in FACT_KINDS and not memory.key]
    found: dict[UUID, list[Memory]] = defaultdict(list)
    if not notes:
        return found
    holders = holders_of({note: note.text for note in notes})
    wordings = _restatements([note.id for note in notes])
    if holder_ids := set().union(*holders.values(), *wordings.values()):
        seen = visible_memories(actor).filter(id__any=holder_ids, kind__in=FACT_KINDS).in_bulk()
        for note in notes:
            same = {each for each in holders[note.id] & seen.keys() if _in_same_words(seen[each].text, note.text)}
            others = (seen[each] for each in (same | wordings[note.id]) & seen.keys())
            found[note.id] = [other for other in others if may_change(actor, other) and _are_twins(note, other)]
    tied = unrevoked_links(Link.Type.REPEATS).filter(target__any=[note.id for note in notes])
    for link in tied.exclude(source__status=Status.ERASED).select_related("source"):
        if link.source and link.source not in found[link.target_id]:
            found[link.target_id].append(link.source)
    return found


def link_twins(twins: dict[UUID, list[Memory]]) -> None:
    """Link each twin to its memory, so that undoing a change still finds the twin after the change has hidden it."""
    pairs = {(twin.id, memory_id) for memory_id, own in twins.items() for twin in own}
    if pairs:
        leading = unrevoked_links(Link.Type.REPEATS).filter(target__any={twin_id for twin_id, _ in pairs})
        pairs -= set(leading.values_list("target_id", "source_id"))
        links = [
            Link(type=Link.Type.REPEATS, source_id=twin_id, target_id=memory_id)
            for twin_id, memory_id in pairs
            if (memory_id, twin_id) not in pairs or twin_id < memory_id
        ]
        Link.objects.bulk_create(links, ignore_conflicts=True)


def _restatements(memory_ids: Collection[UUID]) -> dict[UUID, set[UUID]]:
    """Each memory's restatements, direct or indirect.

    Recall shows them as one item, so a change must reach them all.
    """
    groups = {memory_id: {memory_id} for memory_id in memory_ids}
    frontier = set(memory_ids)
    while frontier:
        links = unrevoked_links(Link.Type.RESTATES).filter(Q(source__any=frontier) | Q(target__any=frontier))
        known = set(groups)
        for ends in links.values_list("source_id", "target_id"):
            group = set().union(*(groups.get(end, {end}) for end in ends))
            groups |= dict.fromkeys(group, group)
        frontier = groups.keys() - known
    return {memory_id: groups[memory_id] - {memory_id} for memory_id in memory_ids}


def _in_same_words(first: str, second: str) -> bool:
    """Whether the texts are equal but for case or contractions.

    Contractions are ignored only if there are no signs, as in "x < 3".
    """
    are_plain = not any(map(_SIGN.search, (first, second)))
    return likeness(first) == likeness(second) or (are_plain and Phrase(first).tokens == Phrase(second).tokens)


def _are_twins(note: Memory, other: Memory) -> bool:
    """Labels that a caller may tell two notes apart by must agree as well."""
    same = ("application_id", "key", "source", "topic", "metadata", "valid_to", "expires_at")
    names = {each.speaker.casefold() for each in (note, other)} - ROLES - {""}
    both_written = note.method == other.method == Memory.VERBATIM
    return (
        all(getattr(note, name) == getattr(other, name) for name in same)
        and (note.tags == other.tags or not both_written)
        and len(names) <= 1
        and Audience.of(other).sees(Audience.of(note))
        and is_as_wide(note.visibility, other.visibility)
    )
