"""Reading a receipt. A key sees its own agent's receipts in its workspace; one bound to a person, only that person's."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from memories.models import Credit, Receipt
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound
from tenants.schema import ById, Name, Output, Time


def own_receipts(actor: Actor) -> Q:
    own = Q(workspace_id=actor.workspace_id, agent_id=actor.agent_id)
    return own & Q(subject_id=actor.subject_id) if actor.subject_id else own


def visible_receipts(actor: Actor) -> QuerySet[Receipt]:
    return Receipt.objects.filter(Q() if actor.is_member_or_service else own_receipts(actor))


def access_receipt(actor: Actor, receipt_id: UUID) -> Receipt:
    if receipt := visible_receipts(actor).filter(id=receipt_id).first():
        return receipt
    raise NotFound("No receipt has this id.")


def search_of(receipt: Receipt) -> dict[str, Any]:
    """Its arguments, by their names in the API. A key that is bound to a person need not have named them."""
    person = {"userId": receipt.subject.user_id, "allUsers": False} if receipt.subject else {}
    return (receipt.request or {}) | person


class DeliveredItem(Output):
    id: UUID
    rank: int = Field(description="From 1; blocks have 0.")
    score: float
    start: int | None
    end: int | None
    duplicates: list[UUID] = Field(description="Memories that say the same, and were folded into this one.")


class OutcomeView(Output):
    signal: str
    succeeded: bool
    reported_at: Time


class FeedbackView(Output):
    memory_id: UUID
    verdict: str
    given_at: Time


class ReceiptView(Output):
    id: UUID
    created_at: Time
    agent: str | None
    user_id: str | None
    run_id: str | None
    query: str | None = Field(description="Null once the workspace no longer keeps it.")
    tokens: int
    items: list[DeliveredItem]
    outcomes: list[OutcomeView]
    feedback: list[FeedbackView]


@operation("GET /v1/receipts/{id}", scope=Scope.READ)
def get_receipt(actor: Actor, request: ById) -> ReceiptView:
    """What a recall delivered, to whom and when, and what came of it."""
    return _view(access_receipt(actor, request.id))


class ListReceipts(Paged):
    run_id: Name | None = None
    memory_id: UUID | None = Field(None, description="Only the recalls that delivered this memory.")


@operation("GET /v1/receipts", scope=Scope.READ)
def list_receipts(actor: Actor, request: ListReceipts) -> Page[ReceiptView]:
    """Your recalls in this workspace, newest first."""
    receipts = visible_receipts(actor).filter(workspace_id=actor.workspace_id)
    if request.run_id:
        receipts = receipts.filter(run__name=request.run_id)
    if request.memory_id:
        receipts = receipts.filter(deliveries__memory_id=request.memory_id)
    page, next_cursor = paginate(receipts.select_related("agent", "subject", "run"), request, by="created_at")
    return Page[ReceiptView](items=[_view(receipt) for receipt in page], next_cursor=next_cursor)


def _view(receipt: Receipt) -> ReceiptView:
    return ReceiptView(
        id=receipt.id,
        created_at=receipt.created_at,
        agent=receipt.agent.name if receipt.agent else None,
        user_id=receipt.subject.user_id if receipt.subject else None,
        run_id=receipt.run.name if receipt.run else None,
        query=(receipt.request or {}).get("query"),
        tokens=receipt.tokens,
        items=[DeliveredItem.from_row(each, id=each.memory_id) for each in receipt.deliveries.order_by("rank", "id")],
        outcomes=[
            OutcomeView(signal=each.signal, succeeded=each.succeeded, reported_at=each.reported_at)
            for each in receipt.outcomes.order_by("reported_at")
        ],
        feedback=[
            FeedbackView(memory_id=each.memory_id, verdict=each.verdict, given_at=each.created_at)
            for each in receipt.credits.filter(signal=Credit.FEEDBACK).order_by("created_at")
        ],
    )
