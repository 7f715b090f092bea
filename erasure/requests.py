"""Asking for an erasure, and reviewing a request."""

from dataclasses import replace
from datetime import timedelta
from typing import Literal
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from erasure.cancelling import close
from erasure.gate import admit
from erasure.models import Erasure, Reach
from erasure.names import name_digest, name_warnings
from erasure.plan import ErasurePlan, make_plan
from erasure.proof.certificate import warnings_of
from erasure.purge.job import purge_erasure
from erasure.shapes import Deletion, ErasureAnswer, Impact
from erasure.targets import BY_ID, NamesTarget, Target, only_one
from memories.models import Memory, Status
from memories.sessions.store import Entry, find_entry
from memories.visibility import admits, audience, require_changeable, visible_memories
from tenants import audit
from tenants.actor import Actor
from tenants.hashing import keyed_hashes
from tenants.keys import issuer_of
from tenants.models import Scope, Workspace
from tenants.operation import operation
from tenants.problems import Forbidden, NotFound, StateConflict
from tenants.schema import ById, Done, Input, Name, Reason

CASCADE = Field(False, description="Also erase the memories that depend on it.")
IDEMPOTENCY_KEY = Field(None, description="Makes a retry safe.")
REFERENCE = Field(None, description="A ticket or case number. It outlives an erasure, so put no one's name in it.")


class Forget(Input):
    id: UUID = Field(description="A memory or a session entry.")
    cascade: bool = CASCADE
    idempotency_key: Name | None = IDEMPOTENCY_KEY


class Erase(NamesTarget):
    cascade: bool = CASCADE
    dry_run: bool = Field(False, description="Only say what would go, and what blocks it.")
    reference: Name | None = REFERENCE
    idempotency_key: Name | None = IDEMPOTENCY_KEY


class EraseInConsole(Input):
    reach: Literal["person", "selection", "workspace", "tenant"]
    user_id: Name | None = Field(None, description="For `person`, who is then erased from every workspace.")
    memory_ids: list[UUID] = Field([], description="For `selection`.")
    cascade: bool = False
    dry_run: bool = False
    reference: Name | None = REFERENCE


class Reject(ById):
    reason: Reason


@operation("DELETE /v1/memories/{id}", scope=Scope.FORGET, statuses=(200, 409), destructive=True, free=True)
def forget(actor: Actor, request: Forget) -> Deletion:
    """Erase a memory for good, with its earlier versions and all that was derived from it.

    To fix a wrong memory, supersede it instead. If others depend on it, the answer is `blocked` and lists them.
    """
    target = Target(Reach.MEMORY, actor.workspace_id, ids=[request.id])
    digests = _replay_digests(actor, target, request.idempotency_key)
    spared = []
    if not (erasure := _replayed(digests)):
        item = _access_item(actor, request.id)
        require_changeable(actor, item)  # type: ignore[arg-type]
        plan = make_plan(actor, target, cascade=request.cascade)
        if plan.blockers:
            return Deletion(status="blocked", dependents=plan.blockers)
        erasure = open_erasure(actor, replace(target, workspace_id=item.workspace_id), plan, request.cascade, digests)
        spared = plan.spared
    if erasure.status == Erasure.Status.HELD:
        return Deletion(status="held", erasure_id=erasure.id, spared=spared)
    is_pending = erasure.status != Erasure.Status.COMPLETE
    return Deletion(status="deleted", pending=is_pending, erasure_id=erasure.id, spared=spared)


@operation("POST /v1/erasures", scope=Scope.GOVERN, statuses=(202, 200, 409), destructive=True, free=True)
def erase(actor: Actor, request: Erase) -> ErasureAnswer:
    """Erase all that the workspace holds of one person, run, application or source, whatever its visibility."""
    only_one(len(request.named()), ["userId", "runId", "application", "source"])
    ((reach, name),) = request.named().items()
    if (reach, name) != (Reach.PERSON, actor.user_id):
        actor.require_unbound()
    target = Target(reach, actor.workspace_id, name)
    digests = _replay_digests(actor, target, None if request.dry_run else request.idempotency_key)
    if erasure := _replayed(digests):
        return ErasureAnswer(id=erasure.id, status=erasure.status, warnings=warnings_of(erasure))
    return _erase_in_bulk(actor, target, request, digests)


@operation(scope=Scope.FORGET, destructive=True, free=True)
def erase_in_console(actor: Actor, request: EraseInConsole) -> ErasureAnswer:
    """Erase chosen memories, a person in every workspace, the actor's whole workspace, or the whole tenant."""
    actor.require({"selection": Scope.FORGET, "person": Scope.GOVERN}.get(request.reach, Scope.OWN))
    only_one(int(request.reach != "person" or bool(request.user_id)), ["userId"])
    ids = list(visible_memories(actor).filter(id__any=request.memory_ids).values_list("id", flat=True))
    workspace_id = None if request.reach in ("person", "tenant") else actor.workspace_id
    target = Target(request.reach, workspace_id, (request.reach == "person" and request.user_id) or "", ids)
    answer = _erase_in_bulk(actor, target, request, digests=[])
    if unknown := len(set(request.memory_ids)) - len(ids):
        answer.warnings.append(f"{unknown:,} of these ids match no memory.")
    return answer


@operation(scope=Scope.GOVERN, destructive=True, free=True)
def approve_erasure(actor: Actor, request: ById) -> Done:
    """Let a request go ahead. It takes what matches now, and whoever asked, or issued the key that did, cannot approve."""
    erasure = _awaiting_review(request.id)
    if actor.member_id is None or actor.member_id == requesting_member(erasure):
        raise Forbidden("An erasure needs the approval of a second person.", code="same_person")
    erasure.reviewer_id = actor.member_id
    audit.record(actor, "erasure.approved", erasure.id, subject_id=Target.of_erasure(erasure).subject_id)
    proceed(actor, erasure)
    return Done()


@operation(scope=Scope.GOVERN, free=True)
def reject_erasure(actor: Actor, request: Reject) -> Done:
    """Turn a request down, with the reason."""
    erasure = _awaiting_review(request.id)
    erasure.reviewer_id = actor.member_id
    close(actor, erasure, Erasure.Status.REJECTED, request.reason)
    return Done()


def requesting_member(erasure: Erasure) -> int | None:
    """A key counts as the member who issued it."""
    return erasure.member_id or issuer_of(erasure.credential_id)


def proceed(actor: Actor, erasure: Erasure, plan: ErasurePlan | None = None) -> None:
    """Hide the data now and have it purged, unless a hold keeps it. Dependents that came since are flagged."""
    admit(actor, erasure, plan)
    if erasure.status == Erasure.Status.PENDING:
        purge_erasure.enqueue(erasure.id)


def resume_held_erasures(actor: Actor) -> None:
    for erasure in Erasure.objects.filter(status=Erasure.Status.HELD).order_by("requested_at"):
        proceed(actor, erasure)


def open_erasure(
    actor: Actor, target: Target, plan: ErasurePlan, cascade: bool, digests: list[str], reference: str = ""
) -> Erasure:
    erasure = Erasure(
        tenant_id=actor.tenant_id,
        workspace_id=target.workspace_id or actor.workspace_id,
        all_workspaces=target.workspace_id is None,
        reach=target.reach,
        target_name=target.name,
        target_ids=target.row_ids,
        target_digest=name_digest(target.reach, target.name),
        reference=reference,
        cascade=cascade,
        status=Erasure.Status.AWAITING_REVIEW,
        agent_id=actor.agent_id,
        credential_id=actor.credential_id,
        member_id=actor.member_id,
        scopes=sorted(actor.scopes),
        bound_subject_id=actor.subject_id,
        idempotency_digest=next(iter(digests), ""),
        due_at=timezone.now() + timedelta(days=actor.policy.erasure_due_days),
    )
    audit.record(actor, "erasure.requested", erasure.id, subject_id=target.subject_id, reach=target.reach)
    if _needs_approval(target, plan):
        erasure.save()
    else:
        proceed(actor, erasure, plan)
    return erasure


def _needs_approval(target: Target, plan: ErasurePlan) -> bool:
    if target.reach in (Reach.MEMORY, Reach.RETENTION):
        return False
    workspaces = Workspace.objects.filter(settings__erasure_needs_approval=True)
    if not workspaces.exists():
        return False
    # A member's cascade can reach other workspaces.
    touched = Q(id__in=Memory.objects.filter(id__any=plan.direct).values("workspace_id"))
    if target.reach not in BY_ID:
        touched |= Q(id=target.workspace_id) if target.workspace_id else Q(id__isnull=False)
    return workspaces.filter(touched).exists()


def answer_for(plan: ErasurePlan) -> ErasureAnswer:
    """The answer to a dry run of this plan."""
    return ErasureAnswer(
        id=None,
        status="dry_run",
        counts=Impact.of(plan),
        dependents=plan.blockers,
        spared=plan.spared,
        holds=[hold.id for hold in plan.holds],
    )


def _erase_in_bulk(actor: Actor, target: Target, request: Erase | EraseInConsole, digests: list[str]) -> ErasureAnswer:
    plan = make_plan(actor, target, cascade=request.cascade)
    answer = answer_for(plan).model_copy(update={"warnings": name_warnings(actor, target)})
    if request.dry_run:
        return answer
    if plan.blockers:
        return answer.model_copy(update={"status": "blocked"})
    erasure = open_erasure(actor, target, plan, request.cascade, digests, request.reference or "")
    if erasure.status == Erasure.Status.AWAITING_REVIEW:
        answer.warnings += warnings_of(erasure)
    return answer.model_copy(update={"id": erasure.id, "status": str(erasure.status)})


def _access_item(actor: Actor, item_id: UUID) -> Memory | Entry:
    if memory := visible_memories(actor).filter(id=item_id).first():
        return memory
    entry = find_entry(actor.tenant_id, item_id)
    if entry and admits(audience(actor), entry) and (entry.status == Status.ACTIVE or actor.is_member_or_service):
        return entry
    raise NotFound("No memory has this id.")


def _replay_digests(actor: Actor, target: Target, idempotency_key: str | None) -> list[str]:
    named = (target.reach, target.name, list(target.ids))
    return (
        keyed_hashes("erasure", actor.workspace_id, actor.agent_id, idempotency_key, *named) if idempotency_key else []
    )


def _replayed(digests: list[str]) -> Erasure | None:
    """The erasure that an earlier request with this idempotency key opened. A cancelled one does not count."""
    earlier = Erasure.objects.filter(idempotency_digest__in=digests).exclude(idempotency_digest="")
    return earlier.exclude(status=Erasure.Status.CANCELLED).first()


def _awaiting_review(erasure_id: UUID) -> Erasure:
    erasure = Erasure.objects.filter(id=erasure_id).first()
    if erasure is None:
        raise NotFound("No erasure has this id.")
    if erasure.status != Erasure.Status.AWAITING_REVIEW:
        raise StateConflict(f"This erasure is {erasure.get_status_display().lower()}, not awaiting review.")
    return erasure
