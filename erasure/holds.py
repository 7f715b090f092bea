"""Legal holds: they keep data from erasure and retention until they are released."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from erasure.checks import purge_released_checks
from erasure.claims import Claimed
from erasure.gate import may_continue
from erasure.held import active_holds, labels_of
from erasure.models import Erasure, Hold, Reach
from erasure.names import forget_unknown_name, name_digest, name_digests, name_warnings
from erasure.proof.ledger import note_in_ledger
from erasure.requests import REFERENCE, resume_held_erasures
from erasure.targets import NamesTarget, Target, only_one
from memories.models import Memory
from memories.sessions.store import entries_with, pin_run, pinned_runs, runs_with, unpin_run
from memories.visibility import access_memory, require_in_reach
from tenants import audit
from tenants.activity import keep_active
from tenants.actor import Actor, system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job, periodic_task
from tenants.models import Job, Scope, Subject, Workspace
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import Forbidden, NotFound, Unavailable
from tenants.schema import ById, Done, Name, Output, Reason, Time, write_time


class PlaceHold(NamesTarget):
    memory_id: UUID | None = None
    whole_workspace: bool = False
    reason: Reason
    reference: Name | None = REFERENCE


class ListHolds(Paged):
    include_released: bool = False


class HoldView(Output):
    id: UUID
    reach: str
    target: str | None = Field(description="The userId, runId, application, source or memory id, until that is erased.")
    all_workspaces: bool = Field(description="A hold on a person reaches every workspace, present and future.")
    reason: str
    reference: str | None
    placed_at: Time
    placed_by_key: UUID | None
    placed_by_member: int | None
    released_at: Time | None
    released_by_key: UUID | None
    released_by_member: int | None

    @classmethod
    def of(cls, hold: Hold) -> "HoldView":
        return cls.from_row(
            hold,
            target=hold.target_name or (hold.target_id and str(hold.target_id)),
            reference=hold.reference or None,
            placed_by_key=hold.credential_id,
            placed_by_member=hold.member_id,
            released_by_key=hold.releasing_credential_id,
            released_by_member=hold.releasing_member_id,
        )


class Loss(Output):
    erasure_id: UUID
    memories: int
    session_entries: int


class PlacedHold(HoldView):
    stopped_erasures: list[UUID] = Field(description="Erasures that were under way, and now wait for this hold.")
    already_erased: list[Loss] = Field(description="What an erasure had destroyed before this hold could keep it.")
    warnings: list[str]


@operation("POST /v1/holds", scope=Scope.GOVERN, statuses=(201,), free=True)
def place_hold(actor: Actor, request: PlaceHold) -> PlacedHold:
    """Keep a person's, run's, application's or source's data, or one memory, from erasure and retention.

    It stops an erasure that is under way. Read `warnings`: they tell of an unknown name, and of what is already gone.
    """
    actor.require_unbound()
    hold = _new_hold(actor, request)
    target = Target.of_hold(hold)
    # A key is not told whether another workspace knows the person.
    seen = target if actor.is_member_or_service else Target(hold.reach, actor.workspace_id, hold.target_name)
    warnings = name_warnings(actor, seen)
    hold.save()
    audit.record(actor, "hold.placed", hold.id, subject_id=target.subject_id, reach=hold.reach)
    note_in_ledger(hold)
    stopped = []
    for erasure in Erasure.objects.filter(status__in=Erasure.RUNNING).order_by("requested_at"):
        # If Redis is down, this check is skipped, and the purge finds the hold before its next step.
        with suppress(Unavailable):
            stopped += [] if may_continue(actor, erasure, set()) else [erasure]
    losses = _losses(actor, target)
    warnings += map(_loss_warning, losses.items())
    if not pin_held_runs(actor.tenant_id):
        warnings.append("Redis cannot be reached, or is full. Session entries are kept from expiring once it is back.")
    return PlacedHold(
        **dict(HoldView.of(hold)),
        stopped_erasures=[erasure.id for erasure in stopped if _concerns(actor, erasure)],
        already_erased=list(losses.values()),
        warnings=warnings,
    )


@operation("GET /v1/holds", scope=Scope.GOVERN, free=True)
def list_holds(actor: Actor, request: ListHolds) -> Page[HoldView]:
    """The legal holds that were placed in this workspace, and those on people whom it knows."""
    actor.require_unbound()
    holds = visible_holds(actor) if request.include_released else visible_holds(actor).filter(released_at=None)
    page, cursor = paginate(holds, request, by="placed_at")
    return Page[HoldView](items=[HoldView.of(hold) for hold in page], next_cursor=cursor)


@operation("DELETE /v1/holds/{id}", scope=Scope.GOVERN, destructive=True, free=True)
def release_hold(actor: Actor, request: ById) -> Done:
    """Release a hold. Erasures that waited only for it go ahead at once."""
    actor.require_unbound()
    hold = visible_holds(actor).filter(id=request.id, released_at=None).first()
    if hold is None:
        raise NotFound("No hold in force has this id.")
    if not actor.is_member_or_service and hold.workspace_id != actor.workspace_id:
        raise Forbidden("A hold is released where it was placed, or in the console.", code="other_workspace")
    hold.released_at = timezone.now()
    hold.releasing_member_id, hold.releasing_credential_id = actor.member_id, actor.credential_id
    end_hold(actor, hold)
    resume_held_erasures(actor)
    pin_held_runs(actor.tenant_id)
    return Done()


def end_hold(actor: Actor, hold: Hold) -> None:
    target = Target.of_hold(hold)
    hold.target_name, hold.reason = forget_unknown_name(target, hold.reason)
    hold.save()
    purge_released_checks()
    audit.record(actor, "hold.released", hold.id, subject_id=target.subject_id)
    note_in_ledger(hold)


def visible_holds(actor: Actor) -> QuerySet[Hold]:
    """The holds that the actor may see, released ones included."""
    if actor.is_member_or_service:
        return Hold.objects.all()
    known_here = Subject.objects.filter(memories__workspace_id=actor.workspace_id).values("user_id")
    return Hold.objects.filter(Q(workspace_id=actor.workspace_id) | Q(reach=Reach.PERSON, target_name__in=known_here))


def _new_hold(actor: Actor, request: PlaceHold) -> Hold:
    given = request.named() | ({Reach.WORKSPACE: ""} if request.whole_workspace else {})
    only_one(
        len(given) + bool(request.memory_id), ["userId", "runId", "application", "source", "memoryId", "wholeWorkspace"]
    )
    hold = Hold(
        workspace_id=actor.workspace_id,
        reason=request.reason,
        reference=request.reference or "",
        member_id=actor.member_id,
        credential_id=actor.credential_id,
    )
    if request.memory_id:
        memory = access_memory(actor, request.memory_id)
        require_in_reach(actor, memory)
        hold.reach, hold.target_id, hold.workspace_id = Reach.MEMORY, memory.id, memory.workspace_id
    else:
        ((hold.reach, hold.target_name),) = given.items()
        hold.target_digest = name_digest(hold.reach, hold.target_name)
    return hold


def _losses(actor: Actor, held: Target) -> dict[Erasure, Loss]:
    """What unfinished erasures have destroyed of the target, and what finished erasures of the same name did."""
    digests = name_digests(held.reach, held.name)
    unfinished = Q(status__in=[Erasure.Status.HELD, *Erasure.RUNNING], irreversible_at__isnull=False)
    finished = Q(status=Erasure.Status.COMPLETE, target_digest__in=digests)
    losses = {}
    for erasure in Erasure.objects.filter(unfinished | finished).order_by("requested_at"):
        erased = Target.of_erasure(erasure)
        is_here = len({held.workspace_id, erased.workspace_id} - {None}) <= 1
        if held.is_same_as(erased) or (erasure.target_digest in digests and is_here):
            claimed = Claimed.by(erasure).memory_ids
            memories = len(claimed) - Memory.objects.filter(id__any=claimed).exclude(text="").count()
            entries = erasure.counts.get("sessionEntries", 0)
        else:
            memories, entries = (
                sum(erasure.progress.get(tally, {}).get(label, 0) for label in labels_of(held))
                for tally in ("goneMemories", "goneEntries")
            )
        if (memories or entries) and (_concerns(actor, erasure) or erasure.status != Erasure.Status.COMPLETE):
            losses[erasure] = Loss(erasure_id=erasure.id, memories=memories, session_entries=entries)
    return losses


def _concerns(actor: Actor, erasure: Erasure) -> bool:
    return actor.is_member_or_service or erasure.all_workspaces or erasure.workspace_id == actor.workspace_id


def _loss_warning(lost: tuple[Erasure, Loss]) -> str:
    erasure, loss = lost
    return (
        f"Already gone, and not kept by this hold: {loss.memories:,} memories and {loss.session_entries:,} session "
        f"entries, destroyed by erasure {erasure.id}, which was requested at {write_time(erasure.requested_at)}."
    )


@job("review_held_erasures", Queue.ERASURE)
def review_held_erasures(job: Job) -> None:
    """Queued by a migration: release 0.1.0 did not hide what was written after an erasure was held."""
    with tenant_context(job.tenant_id, lock=True):
        resume_held_erasures(system_actor(Workspace.objects.earliest("created_at")))


@periodic_task
def keep_held_sessions(tenant_id: UUID) -> None:
    """Catches runs that began after a hold was placed, and holds that changed while Redis was down."""
    with tenant_context(tenant_id):
        if not Hold.objects.exists():
            return
    with tenant_context(tenant_id, lock=True):
        if not pin_held_runs(tenant_id):
            keep_active(tenant_id)


def pin_held_runs(tenant_id: UUID) -> bool:
    """Keep held session entries from expiring. False if Redis is down."""
    targets = [Target.of_hold(hold) for hold in active_holds()]
    try:
        held = {run_id for target in targets for run_id in target.session_runs()}
        if people := [target.subject_id for target in targets if target.subject_id]:
            # A turn without a `userId` may be the person's too.
            theirs = Memory.objects.filter(run__any=runs_with(tenant_id) - held, subject__any=people)
            entries = entries_with(tenant_id, "run_id", set(theirs.values_list("run_id", flat=True).distinct()))
            held.update(entry.run_id for entry in entries if not entry.subject_id)
        pinned = pinned_runs(tenant_id)
        for run_id in held - pinned:
            pin_run(tenant_id, run_id)
        for run_id in pinned - held:
            unpin_run(tenant_id, run_id)
    except Unavailable:
        return False
    return True
