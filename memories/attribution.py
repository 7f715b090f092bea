"""Tells whom a turn is about when its writer gave no `userId`.

In a run whose turns name one person, every turn is about that person, and so is what was distilled from them. In a run
with several people, a reply is about the person whom it answers. A note keeps the `userId` that it was given, or none.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from memories.events import record_change
from memories.index import indexing
from memories.models import Kind, Memory, SourceKind, Status
from memories.sessions import store
from memories.sessions.store import Entry
from memories.speakers import is_assistant, source_kind_of
from tenants.actor import Actor
from tenants.context import lock_tenant
from tenants.models import Subject

# The methods of what an agent chose to note: a memory as written, and the fact kept from a tagged session entry.
NOTED = (Memory.VERBATIM, "tagged")


class _Item(NamedTuple):
    """A memory or a session entry of a run."""

    id: UUID
    run_id: UUID
    subject_id: UUID | None
    kind: str
    speaker: str
    occurred_at: datetime
    recorded_at: datetime
    method: str = Memory.VERBATIM
    support: int = 1


def implied_people(run_ids: Collection[UUID], entries: Iterable[Entry]) -> dict[UUID, UUID]:
    """The implied person of each memory and entry that names none, by id.

    `entries` must hold all the entries of these runs.
    """
    entries = [entry for entry in entries if entry.run_id in run_ids]
    unnamed = Memory.objects.filter(Q(kind=Kind.MESSAGE) | ~Q(method__in=NOTED), run__any=run_ids, subject=None)
    in_doubt = {entry.run_id for entry in entries if entry.kind == Kind.MESSAGE and not entry.subject_id}
    in_doubt.update(unnamed.values_list("run_id", flat=True).distinct() if run_ids else ())
    if not in_doubt:
        return {}
    items = [_Item(*row) for row in Memory.objects.filter(run__any=in_doubt).values_list(*_Item._fields)]
    items += (
        _Item(each.id, each.run_id, each.subject_id, each.kind, each.speaker, each.occurred_at, each.recorded_at)
        for each in entries
        if each.run_id in in_doubt
    )
    by_run = defaultdict(list)
    for item in sorted(items, key=lambda each: (each.occurred_at, each.recorded_at)):
        by_run[item.run_id].append(item)
    return {item_id: person for run in by_run.values() for item_id, person in _implied_in(run).items()}


def _implied_in(run: Sequence[_Item]) -> dict[UUID, UUID]:
    turns = [item for item in run if item.kind == Kind.MESSAGE]
    distilled = [item for item in run if item.kind != Kind.MESSAGE and item.method not in NOTED]
    # If the turns have expired, use the people of the facts distilled from them, except anyone who comes from a note.
    people = _named(turns) or _named(distilled) - _named(item for item in run if item.method in NOTED)
    if len(people) == 1:
        # A fact that was also said elsewhere is not this person's alone.
        own = [*turns, *(item for item in distilled if item.support == 1)]
        return dict.fromkeys((item.id for item in own if not item.subject_id), people.pop())
    speaking = next((turn.subject_id for turn in turns if not is_assistant(turn.speaker)), None)
    answered = {}
    for turn in turns:
        if source_kind_of(turn.speaker) == SourceKind.USER:
            speaking = turn.subject_id
        elif speaking and not turn.subject_id and is_assistant(turn.speaker):
            answered[turn.id] = speaking
    return answered


def _named(items: Iterable[_Item]) -> set[UUID]:
    return {item.subject_id for item in items if item.subject_id}


def attribute_new_turns(memories: Sequence[Memory]) -> None:
    """Give unsaved turns their run's one person, so that no one else's recall gets them before consolidation."""
    turns = [memory for memory in memories if memory.kind == Kind.MESSAGE and memory.run_id]
    unnamed = [turn for turn in turns if not turn.subject_id and not turn.key]
    if not unnamed:
        return
    stored = Memory.objects.filter(run__any={turn.run_id for turn in unnamed}, kind=Kind.MESSAGE, subject__isnull=False)
    people = defaultdict(set)
    for run_id, subject_id in [
        *stored.values_list("run_id", "subject_id").distinct(),
        *((turn.run_id, turn.subject_id) for turn in turns if turn.subject_id),
    ]:
        people[run_id].add(subject_id)
    subjects = Subject.objects.in_bulk(set().union(*people.values()))
    for turn in unnamed:
        if len(people[turn.run_id]) == 1:
            turn.subject = subjects[next(iter(people[turn.run_id]))]


def attribute_run(actor: Actor, run_id: UUID) -> list[Entry]:
    """Record what `implied_people` finds in a run, and give its entries as they then are."""
    entries = store.run_entries(actor.tenant_id, run_id)
    if not implied_people({run_id}, entries):
        return entries
    lock_tenant()
    entries = store.run_entries(actor.tenant_id, run_id)
    people = implied_people({run_id}, entries)
    memories = list(Memory.objects.filter(id__any=people.keys()).exclude(status=Status.ERASED))
    # Record the event first, while it still reaches the agents who are about to lose sight of these memories.
    record_change(actor, "updated", [memory.id for memory in memories], fields=["subject"])
    for memory in memories:
        memory.subject_id = people[memory.id]
    Memory.objects.bulk_update(memories, ["subject"], batch_size=100)
    indexing.reindex(
        list(Memory.objects.filter(id__any=[each.id for each in memories], passages__isnull=False).distinct())
    )
    entries = [each.model_copy(update={"subject_id": people.get(each.id, each.subject_id)}) for each in entries]
    store.replace_entries(actor.tenant_id, [entry for entry in entries if entry.id in people])
    return entries
