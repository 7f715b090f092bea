"""Detects records that an earlier import stored differently, such as without their person or with another date."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet

from memories import guard
from memories.models import Memory, Status
from memories.models.memory import IMPORTED
from memories.visibility import NAMED_RELATIONS, visible_memories
from memories.writing.request import Remember
from tenants.actor import Actor
from tenants.problems import StateConflict

# A record without a date gets the time at which it was read, and is stored within this time.
STORED_WITHIN = timedelta(minutes=10)


def earlier_imports(actor: Actor, import_id: UUID) -> QuerySet[Memory]:
    memories = visible_memories(actor).filter(IMPORTED, workspace_id=actor.workspace_id)
    return memories.filter(status__in=[Status.ACTIVE, Status.QUARANTINED]).exclude(import_id=import_id)


def stored_before(actor: Actor, import_id: UUID, requests: Sequence[Remember]) -> list[Memory | StateConflict | None]:
    """For each request: the memory that already stores it, a conflict if it would be a near duplicate, or None if it is
    new.
    """
    texts = [guard.screen(actor.policy, request.text).text for request in requests]
    alike = defaultdict(list)
    for memory in earlier_imports(actor, import_id).filter(text__in=set(texts)).select_related(*NAMED_RELATIONS):
        alike[memory.text, memory.application and memory.application.name, memory.run and memory.run.name].append(
            memory
        )
    return [
        _among(request, alike[text, request.application, request.run_id])
        for request, text in zip(requests, texts, strict=True)
    ]


def _among(request: Remember, memories: list[Memory]) -> Memory | StateConflict | None:
    for memory in memories:
        person = memory.subject and memory.subject.user_id
        is_same_time = request.occurred_at == memory.occurred_at if request.occurred_at else _had_no_date(memory)
        is_misdated = not is_same_time and _is_misdated(memory, request.occurred_at, is_only=len(memories) == 1)
        if person == request.user_id and is_same_time and request.key and memory.key == request.key:
            # The first release read fewer of mem0's fields. Writing the key again would undo a correction.
            if memory.import_id is None:
                return memory
        elif person == request.user_id and is_misdated:
            return _doubles(memory, "with another time", "Correct")
        elif request.user_id and not person and (is_same_time or is_misdated):
            return _doubles(memory, "without its person, so that every customer's search gets it", "Erase")
    return None


def _had_no_date(memory: Memory) -> bool:
    return (
        bool(memory.occurred_at.microsecond) and timedelta() <= memory.recorded_at - memory.occurred_at < STORED_WITHIN
    )


def _is_misdated(memory: Memory, said_at: datetime | None, *, is_only: bool) -> bool:
    """Whether a lost date, another zone, or day and month the other way round explain the difference."""
    if said_at is None:
        return False
    old, new = memory.occurred_locally, said_at
    days = [(new.month, new.day), (new.day, new.month)] if is_only else [(new.month, new.day)]
    reads_the_same = (old.year, old.time()) == (new.year, new.time()) and (old.month, old.day) in days
    return reads_the_same or (_had_no_date(memory) and said_at < memory.recorded_at)


def _doubles(memory: Memory, how: str, by_hand: str) -> StateConflict:
    remedy = (
        f"Undo import {memory.import_id}, and import the file again."
        if memory.import_id
        else f"{by_hand} memory {memory.id}."
    )
    return StateConflict(f"An earlier import stored this {how}. {remedy}", code="imported_differently")
