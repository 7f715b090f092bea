"""Cancelling an erasure that has destroyed nothing yet."""

from collections.abc import Collection
from itertools import pairwise
from uuid import UUID

from pydantic import Field

from consolidation.jobs import request_consolidation
from consolidation.models import Consolidation
from erasure.checks import release_checks
from erasure.models import Claim, Erasure
from erasure.names import forget_unknown_name, name_digest
from erasure.proof.ledger import note_in_ledger
from erasure.shapes import ErasureView
from erasure.targets import BY_ID, Target
from erasure.tracking import access_erasure, view_of
from erasure.uploads import release_uploads
from memories.events import record_change
from memories.models import Memory, Status
from memories.sessions.store import find_entries, set_status
from memories.statements.changes import status_changed, supersede
from memories.statements.cuts import Cause
from memories.statements.withholding import recut_in, recut_in_entries
from memories.writing.superseding import sharing_a_key
from tenants import audit
from tenants.actor import Actor, as_service
from tenants.models import Scope
from tenants.operation import operation
from tenants.problems import Forbidden, StateConflict
from tenants.schema import ById, Reason


class Cancel(ById):
    reason: Reason | None = Field(None, description="Whoever asked for the erasure can read it.")


@operation("POST /v1/erasures/{id}/cancel", scope=Scope.GOVERN, free=True)
def cancel_erasure(actor: Actor, request: Cancel) -> ErasureView:
    """Call off an erasure that is held or awaits review. What it had taken out of recall comes back."""
    erasure = access_erasure(actor, request.id)
    if erasure.all_workspaces and not actor.is_member_or_service:
        raise Forbidden("This erasure reaches every workspace, so only a member cancels it.", code="other_workspace")
    if erasure.status not in Erasure.WAITING:
        raise StateConflict(
            f"This erasure is {erasure.status}; only one that is held or awaits review can be cancelled."
        )
    if erasure.irreversible_at:
        raise StateConflict(
            "Part of this was destroyed before the hold stopped it, so it can only finish.", code="begun"
        )
    cancel(actor, erasure, request.reason or "")
    return view_of(actor, erasure)


def cancel(actor: Actor, erasure: Erasure, reason: str = "") -> None:
    claims = Claim.objects.filter(erasure_id=erasure.id)
    was_quarantined = dict(claims.values_list("item_id", "was_quarantined"))
    claims.delete()
    quarantined = {item_id for item_id, flag in was_quarantined.items() if flag}
    # What another erasure has claimed too stays hidden for that one.
    unfinished = Erasure.objects.filter(status__in=[Erasure.Status.HELD, *Erasure.RUNNING])
    shared = Claim.objects.filter(erasure_id__in=unfinished.values("id"), item_id__any=was_quarantined.keys())
    shared.filter(item_id__any=quarantined).update(was_quarantined=True)
    free = was_quarantined.keys() - set(shared.values_list("item_id", flat=True))
    memories = _restore_memories(actor, erasure, free, quarantined)
    entries = [entry for entry in find_entries(actor.tenant_id, free) if entry.status != Status.ACTIVE]
    # Runs were not consolidated while their data was withheld.
    run_ids = {entry.run_id for entry in entries} | set(memories.values()) - {None}
    for run_id in Consolidation.objects.filter(run__any=run_ids).values_list("run_id", flat=True):
        request_consolidation(run_id)
    release_uploads(erasure)
    release_checks(erasure)
    close(actor, erasure, Erasure.Status.CANCELLED, reason)
    note_in_ledger(erasure)
    # Last, because Redis takes no part in a rollback.
    if entries:
        recut_in_entries(entries, Cause.STATUS)
        set_status(actor.tenant_id, [each for each in entries if each.id in quarantined], Status.QUARANTINED)
        set_status(actor.tenant_id, [each for each in entries if each.id not in quarantined], Status.ACTIVE)


def close(actor: Actor, erasure: Erasure, status: Erasure.Status, reason: str) -> None:
    """End a request that is not carried out."""
    target = Target.of_erasure(erasure)
    erasure.target_digest = name_digest(erasure.reach, erasure.target_name) or erasure.target_digest
    erasure.target_name, erasure.rejection = forget_unknown_name(target, reason)
    erasure.status, erasure.total, erasure.progress = status, 0, {}
    erasure.save()
    audit.record(actor, f"erasure.{status}", erasure.id, subject_id=target.subject_id)


def _restore_memories(
    actor: Actor, erasure: Erasure, ids: Collection[UUID], quarantined: Collection[UUID]
) -> dict[UUID, UUID | None]:
    """Put withheld memories back. Returns the run of each one that is in recall again, by the memory's id."""
    withheld = Memory.objects.filter(id__any=ids, status=Status.WITHHELD)
    withheld.filter(id__any=quarantined).update(status=Status.QUARANTINED, erasure_id=None)
    restored: dict[UUID, UUID | None] = dict(withheld.values_list("id", "run_id"))
    withheld.update(status=Status.ACTIVE, erasure_id=None, quarantine_id=None)
    record_change(actor, "released", restored)
    statement_ids = set(restored)
    if erasure.reach not in BY_ID:
        # A bulk erasure cuts no words from copies, and searching for thousands of statements is slow. So look only at
        # the statements that some other change has cut.
        cuts = Memory.objects.exclude(full_text="").values_list("cuts", flat=True)
        statement_ids &= {UUID(cut["statement"]) for own in cuts for cut in own if cut["cause"] == Cause.STATUS}
        recut_in(actor, list(Memory.objects.filter(id__any=restored.keys())), Cause.STATUS)
    status_changed(actor, statement_ids, elsewhere=False)
    _supersede_rewritten(as_service(actor), restored)
    return restored


def _supersede_rewritten(actor: Actor, restored: Collection[UUID]) -> None:
    """Supersede restored memories whose key or profile was written again while they were hidden."""
    for versions in sharing_a_key(restored):
        for old, new in pairwise(versions):
            supersede(actor, old, new)
