"""Keeps credits, reputations and each memory's overall trust in step. Writers hold the tenant's lock."""

from collections.abc import Collection, Sequence
from functools import reduce
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memories.learning.trust import Tally, tallied, trust
from memories.models import Credit, Memory, Reputation

# Tallies are rebuilt from this many of the latest credits. They are bounded, so older credits no longer affect them.
REPLAYED_CREDITS = 2_000


def tallies_of(memory_ids: Collection[UUID]) -> dict[UUID, list[Tally]]:
    rows = Reputation.objects.filter(memory__any=memory_ids).values_list("memory_id", "tallies")
    return {memory_id: [Tally(*tally) for tally in tallies] for memory_id, tallies in rows}


def grant(credits: Sequence[Credit]) -> None:
    """Save new credits, and move trust by them."""
    known = tallies_of({credit.memory_id for credit in credits})
    for credit in credits:
        known[credit.memory_id] = tallied(known.get(credit.memory_id, []), _as_tally(credit))
        credit.trust = trust(known[credit.memory_id], credit.created_at.timestamp())
    Credit.objects.bulk_create(credits)
    _save(known)


def withdraw(credits: QuerySet[Credit]) -> None:
    """Delete credits, and leave trust as if they had never been given."""
    memory_ids = set(credits.values_list("memory_id", flat=True))
    if not memory_ids:
        return
    credits.delete()
    remaining = Credit.objects.select_related("receipt").order_by("-created_at", "-id")
    latest = {memory_id: list(remaining.filter(memory_id=memory_id)[:REPLAYED_CREDITS]) for memory_id in memory_ids}
    _save({memory_id: reduce(tallied, map(_as_tally, reversed(own)), []) for memory_id, own in latest.items()})


def transfer(old: Memory, new: Memory) -> None:
    """Move a procedure's credits and trust to its revision."""
    Credit.objects.filter(memory=old).update(memory=new)
    _save({new.id: tallies_of([old.id]).get(old.id, []), old.id: []})


def _as_tally(credit: Credit) -> Tally:
    task = credit.receipt.task if credit.receipt else ""
    return Tally(str(credit.agent_id), task, credit.amount, credit.created_at.timestamp())


def _save(tallies: dict[UUID, list[Tally]]) -> None:
    now = timezone.now().timestamp()
    Reputation.objects.bulk_create(
        [Reputation(memory_id=memory_id, tallies=own) for memory_id, own in tallies.items()],
        update_conflicts=True,
        unique_fields=["memory"],
        update_fields=["tallies"],
    )
    Memory.objects.bulk_update(
        [Memory(id=memory_id, trust=trust(own, now)) for memory_id, own in tallies.items()], ["trust"]
    )
