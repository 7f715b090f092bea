"""Outcomes and feedback: they credit or penalise what a receipt delivered, once for each receipt and signal."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from django.dispatch import Signal
from django.utils import timezone
from pydantic import Field

from memories.learning import credits, lifecycle
from memories.learning.receipts import access_receipt, visible_receipts
from memories.learning.trust import SIGNAL_WEIGHTS, VERDICT_WEIGHTS, shares
from memories.models import Credit, Delivery, Outcome, Receipt, Run
from memories.sessions.access import access_run
from memories.visibility import access_memory, visible_memories
from tenants import audit
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import Invalid
from tenants.schema import Input, Name, Output, Time

# Sent with `run`, in the transaction that changed the run's outcome.
outcome_changed = Signal()


class ReportOutcome(Input):
    run_id: Name | None = Field(None, description="Credits all your recalls in this run.")
    receipt_id: UUID | None = Field(None, description="Credits this recall only.")
    build_success: bool | None = None
    tests_passed: bool | None = None
    deploy_success: bool | None = None
    user_verdict: Literal["accepted", "rejected"] | None = None
    used_ids: list[UUID] | None = Field(None, max_length=500, description="The memories that you acted on.")

    def signals(self) -> dict[str, bool]:
        given = self.model_dump(by_alias=True, exclude_none=True)
        return {signal: given[signal] in (True, "accepted") for signal in SIGNAL_WEIGHTS if signal in given}


class GiveFeedback(Input):
    receipt_id: UUID
    memory_id: UUID
    verdict: Literal["helpful", "unhelpful", "wrong", "outdated"]


class TrustChange(Output):
    id: UUID
    amount: float
    trust: float = Field(description="The memory's overall trust now.")


class Learned(Output):
    """Both lists are empty when all of the report had been counted before."""

    credited: list[TrustChange]
    penalised: list[TrustChange]

    @classmethod
    def of(cls, given: Sequence[Credit]) -> "Learned":
        changes: dict[UUID, TrustChange] = {}
        for credit in given:
            so_far = changes[credit.memory_id].amount if credit.memory_id in changes else 0
            changes[credit.memory_id] = TrustChange(
                id=credit.memory_id, amount=so_far + credit.amount, trust=credit.trust
            )
        return cls(
            credited=[change for change in changes.values() if change.amount > 0],
            penalised=[change for change in changes.values() if change.amount < 0],
        )


@operation("POST /v1/outcomes", scope=Scope.WRITE)
def outcome(actor: Actor, request: ReportOutcome) -> Learned:
    """Report how a run or a recall turned out, so that what helped ranks higher next time and what misled, lower.

    Give `runId` or `receiptId`, and at least one signal. Reporting a signal again with another value replaces it.
    """
    signals = request.signals()
    if not signals:
        raise Invalid.field("body", f"needs at least one of {', '.join(SIGNAL_WEIGHTS)}")
    run, receipts = _reported_on(actor, request)
    delivered = _delivered(receipts)
    if request.used_ids and not set(request.used_ids) <= {each for ids in delivered.values() for each in ids}:
        raise Invalid.field("usedIds", "names a memory that was not delivered")
    creditable = visible_memories(actor).filter(id__any={each for ids in delivered.values() for each in ids})
    creditable_ids = set(creditable.values_list("id", flat=True))
    given: list[Credit] = []
    is_news = False
    for signal, succeeded in signals.items():
        if run and not request.receipt_id:
            is_news |= _note(actor, signal, succeeded, run=run, receipt=None)
        for receipt in receipts:
            if not _note(actor, signal, succeeded, run=run, receipt=receipt):
                continue
            is_news = True
            credits.withdraw(receipt.credits.filter(signal=signal))
            ranked = [memory_id for memory_id in delivered[receipt.id] if memory_id in creditable_ids]
            weight, verdict = (SIGNAL_WEIGHTS[signal], "success") if succeeded else (-SIGNAL_WEIGHTS[signal], "failure")
            given += [
                _credit(receipt, memory_id, signal, verdict, weight * share)
                for memory_id, share in zip(ranked, shares(ranked, request.used_ids), strict=True)
                if share
            ]
    credits.grant(given)
    lifecycle.revive(actor, [credit.memory_id for credit in given if credit.amount >= lifecycle.REVIVING_CREDIT])
    if is_news:
        audit.record(actor, "outcome.reported", request.receipt_id or (run.id if run else None), signals=signals)
    if is_news and run:
        Run.objects.filter(id=run.id).update(last_active_at=timezone.now())
        outcome_changed.send(Run, run=run)
    return Learned.of(given)


@operation("POST /v1/feedback", scope=Scope.WRITE)
def feedback(actor: Actor, request: GiveFeedback) -> Learned:
    """Judge one memory that a recall delivered. `outdated` also marks it stale; a later verdict replaces this one."""
    receipt = access_receipt(actor, request.receipt_id)
    memory = access_memory(actor, request.memory_id)
    if not receipt.deliveries.filter(memory_id=memory.id).exists():
        raise Invalid.field("memoryId", "was not delivered by this receipt")
    earlier = receipt.credits.filter(signal=Credit.FEEDBACK, memory=memory)
    if earlier.filter(verdict=request.verdict).exists():
        return Learned.of([])
    credits.withdraw(earlier)
    credit = _credit(receipt, memory.id, Credit.FEEDBACK, request.verdict, VERDICT_WEIGHTS[request.verdict])
    credits.grant([credit])
    if request.verdict == "outdated":
        lifecycle.mark_stale(actor, [memory.id])
    elif request.verdict == "helpful":
        lifecycle.revive(actor, [memory.id])
    audit.record(actor, "feedback.given", memory.id, verdict=request.verdict, receiptId=receipt.id)
    return Learned.of([credit])


def _reported_on(actor: Actor, request: ReportOutcome) -> tuple[Run | None, list[Receipt]]:
    if not request.receipt_id:
        if not request.run_id:
            raise Invalid.field("runId", "give runId or receiptId")
        run = access_run(actor, request.run_id)
        return run, list(visible_receipts(actor).filter(run=run).order_by("created_at"))
    receipt = access_receipt(actor, request.receipt_id)
    if receipt.run and request.run_id not in (None, receipt.run.name):
        raise Invalid.field("runId", "is not the run of this receipt")
    return receipt.run or (access_run(actor, request.run_id) if request.run_id else None), [receipt]


def _delivered(receipts: Sequence[Receipt]) -> dict[UUID, list[UUID]]:
    """Best first. Blocks, which every context holds, come last."""
    delivered: dict[UUID, list[UUID]] = {receipt.id: [] for receipt in receipts}
    for delivery in sorted(
        Delivery.objects.filter(receipt__in=receipts), key=lambda each: (each.rank == 0, -each.score, each.rank)
    ):
        if delivery.memory_id not in delivered[delivery.receipt_id]:
            delivered[delivery.receipt_id].append(delivery.memory_id)
    return delivered


def _note(actor: Actor, signal: str, succeeded: bool, *, run: Run | None, receipt: Receipt | None) -> bool:
    """Keep the signal's value, and say whether it is new."""
    same = Outcome.objects.filter(signal=signal, receipt=receipt)
    if receipt is None:
        same = same.filter(run=run, agent_id=actor.agent_id)
    noted = same.first()
    if noted and noted.succeeded == succeeded:
        return False
    noted = noted or Outcome(signal=signal, receipt=receipt, run=run, agent_id=actor.agent_id)
    noted.succeeded, noted.reported_at = succeeded, timezone.now()
    noted.save()
    return True


def _credit(receipt: Receipt, memory_id: UUID, signal: str, verdict: str, amount: float) -> Credit:
    return Credit(
        memory_id=memory_id, receipt=receipt, agent_id=receipt.agent_id, signal=signal, verdict=verdict, amount=amount
    )


def run_signals(run_id: UUID) -> dict[str, bool]:
    """The latest value of each signal that was reported for the run."""
    return dict(Outcome.objects.filter(run_id=run_id).order_by("reported_at").values_list("signal", "succeeded"))


class TrustHistory(Paged):
    id: UUID


class CreditView(Output):
    at: Time
    signal: str = Field(
        description="An outcome's signal, `feedback`, or `practice` for a procedure that a run followed."
    )
    verdict: str
    amount: float
    trust: float = Field(description="The memory's overall trust after this credit.")


@operation("GET /v1/memories/{id}/trust", scope=Scope.READ)
def trust_history(actor: Actor, request: TrustHistory) -> Page[CreditView]:
    """The credits and penalties behind a memory's trust, newest first."""
    page, next_cursor = paginate(access_memory(actor, request.id).credits.all(), request, by="created_at")
    items = [
        CreditView(at=each.created_at, signal=each.signal, verdict=each.verdict, amount=each.amount, trust=each.trust)
        for each in page
    ]
    return Page[CreditView](items=items, next_cursor=next_cursor)
