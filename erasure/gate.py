"""Decides whether an erasure may go ahead. Every request, approval, release, new hold and purge step passes here.

The erasure is planned with its requester's rights, against the holds now in force. Callers hold the tenant's lock.
"""

from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone

from erasure.claims import Claimed
from erasure.held import binding_holds, holds_over
from erasure.models import Erasure, Hold
from erasure.plan import ErasurePlan, plan_of
from erasure.proof.ledger import note_in_ledger
from erasure.redaction import redact, withhold
from erasure.targets import Target
from memories.models import Memory, Status
from memories.sessions.store import find_entries
from tenants import audit
from tenants.actor import Actor


def admit(actor: Actor, erasure: Erasure, plan: ErasurePlan | None = None) -> ErasurePlan:
    """Hide what the erasure covers, and save it as `pending`.

    If a legal hold is in the way, destroy nothing and save it as `held`.
    """
    was_running = erasure.status in Erasure.RUNNING
    plan = plan or plan_of(actor, erasure)
    if erasure.status == Erasure.Status.HELD and _is_partly_in_recall(plan):
        erasure.withheld_at = timezone.now()
    elif plan.holds or erasure.status == Erasure.Status.HELD:
        erasure.withheld_at = erasure.left_recall_at or timezone.now()
    if not plan.holds:
        erasure.status = Erasure.Status.PENDING
        erasure.hidden_at = erasure.hidden_at if was_running else timezone.now()
        redact(actor, erasure, plan)
    else:
        if erasure.status != Erasure.Status.HELD:
            subject_id = Target.of_erasure(erasure).subject_id
            audit.record(
                actor, "erasure.held", erasure.id, subject_id=subject_id, holds=[hold.id for hold in plan.holds]
            )
            note_in_ledger(erasure)
        erasure.status, erasure.hidden_at = Erasure.Status.HELD, timezone.now()
        if was_running:
            intact = Memory.objects.filter(id__any=Claimed.by(erasure).memory_ids).exclude(text="")
            intact.update(status=Status.WITHHELD)
            plan = plan_of(actor, erasure)
        withhold(actor, erasure, plan)
    erasure.target_ids = list(dict.fromkeys([*erasure.target_ids, *Target.of_erasure(erasure).row_ids]))
    erasure.save()
    return plan


def may_continue(actor: Actor, erasure: Erasure, cleared: set[UUID]) -> bool:
    """Whether a running erasure may destroy more.

    `cleared` holds the ids of the holds already found not to cover it. This adds to it, so that each is checked once.
    """
    # A hold may have stopped it since the last step. If that was released again, another job now runs it, with a later
    # `hidden_at`.
    if not Erasure.objects.filter(id=erasure.id, status__in=Erasure.RUNNING, hidden_at=erasure.hidden_at).exists():
        return False
    if new := [hold for hold in binding_holds(erasure) if hold.id not in cleared]:
        if _is_held(Claimed.by(erasure), new):
            admit(actor, erasure)
        cleared.update(hold.id for hold in new)
    return erasure.status in Erasure.RUNNING


def _is_partly_in_recall(plan: ErasurePlan) -> bool:
    """Whether something escaped being withheld, as session entries do while Redis is down."""
    in_session = any(entry.status == Status.ACTIVE for entry in plan.entries)
    return in_session or Memory.objects.filter(id__any=plan.memory_ids, status=Status.ACTIVE).exists()


def _is_held(claimed: Claimed, holds: Sequence[Hold]) -> bool:
    entries = find_entries(claimed.erasure.tenant_id, claimed.entry_ids)
    return bool(holds_over(claimed.memory_ids, entries, claimed.target, holds))
