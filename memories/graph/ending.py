"""Ends a fact. A memory that says nothing else is retired; one that says more stays, and a denial is kept beside it."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from memories.graph.triples import DENIAL, triple
from memories.index import indexing
from memories.models import Memory, Triple, Visibility
from memories.statements.changes import supersede
from memories.visibility import Audience, may_change, require_changeable
from memories.writing.derived import confine, store_derived
from tenants.actor import Actor
from tenants.models import Scope


def end_triples(actor: Actor, triples: Sequence[Triple], ended_at: datetime) -> list[Triple]:
    """End the triples that the actor may change, and return them. Needs the tenant's lock."""
    memories = Memory.objects.in_bulk({each.memory_id for each in triples})
    ended = [each for each in triples if may_change(actor, memories[each.memory_id])] or list(triples)
    denied = set()
    for each in sorted(ended, key=lambda each: memories[each.memory_id].occurred_at, reverse=True):
        memory = memories[each.memory_id]
        require_changeable(actor, memory)
        if memory.visibility == Visibility.TENANT:
            actor.require(Scope.CURATE)
        if each.is_whole:
            # An earlier pass of this loop may have superseded it already, as a twin.
            memory.refresh_from_db(fields=["superseded_from"])
            if not memory.superseded_from:
                supersede(actor, memory, None, effective_at=ended_at)
        elif (readers := (Audience.of(memory), memory.visibility, memory.application_id)) not in denied:
            denied.add(readers)
            _deny(actor, each, memory, ended_at)
    return ended


def _deny(actor: Actor, stated: Triple, source: Memory, ended_at: datetime) -> None:
    """It repeats the source's names, so it is derived from the source, and is hidden and erased with it."""
    denial = Memory(
        workspace_id=source.workspace_id,
        application_id=source.application_id,
        agent_id=actor.agent_id,
        credential_id=actor.credential_id,
        member_id=actor.member_id,
        method=DENIAL,
        text=f"{stated.subject} no longer {stated.predicate.replace('_', ' ')} {stated.object}",
        tags=["graph"],
        details=triple(stated.subject, stated.predicate, stated.object),
        occurred_at=max(timezone.now(), source.occurred_at),
        valid_from=ended_at,
        expires_at=source.expires_at,
    )
    confine(denial, [source])
    if source.visibility == Visibility.TENANT:
        denial.visibility = Visibility.TENANT
    store_derived(actor, [denial], [indexing.unembedded(denial)], [[source.id]])
