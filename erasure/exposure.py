"""Who received a memory: the first question when one turns out to be wrong or malicious."""

from uuid import UUID

from django.db.models import F
from pydantic import Field

from memories.lineage import descendants
from memories.models import Delivery, Memory
from memories.visibility import access_memory, visible_memories
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.schema import ById, Output, Time

MOST_DELIVERIES = 1_000


class Received(Output):
    receipt_id: UUID
    memory_id: UUID = Field(description="The memory itself, or something derived from it.")
    agent: str | None
    run_id: str | None
    at: Time


class Exposure(Output):
    derived: list[UUID]
    deliveries: list[Received] = Field(description=f"The latest {MOST_DELIVERIES:,}.")


@operation("GET /v1/memories/{id}/exposure", scope=Scope.GOVERN, free=True)
def get_exposure(actor: Actor, request: ById) -> Exposure:
    """Which receipts delivered a memory or something derived from it, and to which agents and runs."""
    actor.require_unbound()
    return exposure_of(actor, access_memory(actor, request.id))


def exposure_of(actor: Actor, memory: Memory) -> Exposure:
    derived = list(visible_memories(actor).filter(id__any=descendants([memory.id])).values_list("id", flat=True))
    deliveries = Delivery.objects.filter(memory_id__any=[memory.id, *derived])
    if not actor.is_member_or_service:
        deliveries = deliveries.filter(receipt__workspace_id=actor.workspace_id)
    rows = deliveries.order_by("-receipt__created_at").values(
        "receipt_id",
        "memory_id",
        agent=F("receipt__agent__name"),
        run_id=F("receipt__run__name"),
        at=F("receipt__created_at"),
    )
    return Exposure(derived=derived, deliveries=[Received(**row) for row in rows[:MOST_DELIVERIES]])
