"""Withholds new writes that fall under an erasure which is waiting for a legal hold, as the older data was withheld."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from erasure.models import Erasure, Reach
from erasure.names import STORED_IN
from erasure.plan import ErasurePlan
from erasure.redaction import withhold
from erasure.targets import COLUMNS, EVERYTHING, Target
from memories.attribution import implied_people
from memories.index.sql import fetch
from memories.models import Kind, Memory, Status
from memories.sessions.store import Entry, run_entries
from memories.writing.signals import arrived
from tenants.actor import Actor, as_service
from tenants.problems import Unavailable

# Raw SQL, because it runs on every write.
HELD_REACHES = "SELECT DISTINCT reach FROM erasure_erasure WHERE status = 'held'"


@receiver(arrived)
def withhold_arrivals(actor: Actor, memories: Sequence[Memory], entries: Sequence[Entry], **signal: Any) -> set[UUID]:
    reaches = {reach for (reach,) in fetch(HELD_REACHES, {}, prepare=True)}
    if not reaches:
        return set()
    items: list[Memory | Entry] = [*memories, *entries]
    # A turn without a userId may still belong to a held person, and a new turn may show that earlier ones did.
    run_ids = {item.run_id for item in items if item.kind == Kind.MESSAGE and item.run_id and Reach.PERSON in reaches}
    in_session = list(entries)
    with suppress(Unavailable):
        in_session += [entry for run_id in run_ids for entry in run_entries(actor.tenant_id, run_id)]
    implied = implied_people(run_ids, in_session)
    withheld: set[UUID] = set()
    for erasure in _held_erasures_of(actor, items, set(implied.values())):
        target = Target.of_erasure(erasure)
        ids = {item.id for item in items if target.is_label_of(item)}
        ids.update(item_id for item_id, person in implied.items() if person == target.subject_id)
        own_entries = [entry for entry in in_session if entry.id in ids and entry.status != Status.ERASED]
        own = Memory.objects.filter(id__any=ids).exclude(status=Status.ERASED).values_list("id", flat=True)
        plan = ErasurePlan(direct=set(own), entries=own_entries, entry_ids={entry.id for entry in own_entries})
        withhold(as_service(actor), erasure, plan)
        erasure.save(update_fields=["total"])
        withheld |= ids
    return withheld


def _held_erasures_of(actor: Actor, items: Sequence[Memory | Entry], people: set[UUID]) -> QuerySet[Erasure]:
    sources = {item.source for item in items if isinstance(item, Memory)} - {""}
    named = Q(reach__in=EVERYTHING) | Q(reach=Reach.SOURCE, target_name__in=sources)
    for reach, pointer in COLUMNS.items():
        model, column = STORED_IN[reach]
        row_ids = {getattr(item, pointer) for item in items} - {None} | (people if reach == Reach.PERSON else set())
        named |= Q(reach=reach, target_name__in=model.objects.filter(id__any=row_ids).values(column))
    here = Q(workspace_id=actor.workspace_id) | Q(all_workspaces=True)
    return Erasure.objects.filter(named, here, status=Erasure.Status.HELD)
