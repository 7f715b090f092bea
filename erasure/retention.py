"""Retention: what is past its age goes through the same erasure as anything else."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from erasure.held import active_holds, held_receipts
from erasure.models import Reach
from erasure.plan import make_plan
from erasure.requests import open_erasure
from erasure.rows import delete_cascading
from erasure.targets import Target
from memories.attribution import NOTED
from memories.lineage import descendants, unrevoked_links
from memories.models import Kind, Link, Memory, Receipt, Status
from tenants.activity import keep_active
from tenants.actor import system_actor
from tenants.context import lock_tenant, tenant_context
from tenants.jobs.kinds import deadlines, next_to_reach_age, periodic_task
from tenants.models import Workspace
from tenants.policy import Policy

AT_ONCE = 5_000


@periodic_task
def apply_retention(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        workspaces = list(Workspace.objects.all())
    for workspace in workspaces:
        with tenant_context(tenant_id):
            _age_receipts(workspace)
        if workspace.policy.retention_days:
            with tenant_context(tenant_id, lock=True):
                _age_memories(workspace)


@deadlines
def next_to_age(since: datetime) -> Iterator[datetime | None]:
    for workspace in Workspace.objects.all():
        policy, receipts = workspace.policy, Receipt.objects.filter(workspace=workspace)
        ageing: list[tuple[QuerySet[Any], str, int | None]] = [
            (receipts.filter(request__isnull=False), "created_at", policy.query_retention_days),
            (receipts, "created_at", policy.receipt_retention_days),
        ]
        for kind, kept_days in policy.retention_days.items():
            ageing.append((Memory.objects.filter(workspace=workspace, kind=kind), "recorded_at", kept_days))
        for rows, column, days in ageing:
            yield next_to_reach_age(rows, column, timedelta(days=days), since) if days else None


def past_retention(workspace: Workspace, policy: Policy) -> dict[str, int]:
    """How much this policy would erase now, by what it is. What a hold keeps is not counted."""
    old = set(_old_memories(workspace, policy).exclude(id__any=_kept_by_holds()).values_list("id", flat=True))
    queries, receipts = map(_unheld, _old_receipts(workspace, policy))
    return {
        "memory": len(old),
        "derived memory": len(descendants(old)),
        "receipt": receipts.count(),
        "stored query": queries.count(),
    }


def _old_memories(workspace: Workspace, policy: Policy) -> QuerySet[Memory]:
    now = timezone.now()
    rules = (Q(kind=kind, recorded_at__lt=now - timedelta(days=days)) for kind, days in policy.retention_days.items())
    return Memory.objects.filter(
        reduce(or_, rules, Q(pk__in=[])), workspace=workspace, status__in=[Status.ACTIVE, Status.QUARANTINED]
    )


def _age_memories(workspace: Workspace) -> None:
    old = _old_memories(workspace, workspace.policy)
    if not old.exists():
        return
    if ids := list(old.exclude(id__any=_kept_by_holds()).values_list("id", flat=True)[:AT_ONCE]):
        actor, target = system_actor(workspace), Target(Reach.RETENTION, workspace.id, ids=ids)
        open_erasure(actor, target, make_plan(actor, target, cascade=False), cascade=False, digests=[])


def _kept_by_holds() -> set[UUID]:
    """The ids of held memories and of their sources, since erasing a source would take the held memory with it."""
    kept: set[UUID] = set()
    held = [Target.of_hold(hold) for hold in active_holds()]
    rules = (target.memories() if target.reach == Reach.MEMORY else target.labelled_memories() for target in held)
    # In a held person's run, a turn that names no one may be theirs too.
    their_runs = Memory.objects.filter(subject__any=[each.subject_id for each in held if each.subject_id]).values("run")
    unnamed = Q(subject=None, run__in=their_runs) & (Q(kind=Kind.MESSAGE) | ~Q(method__in=NOTED))
    frontier = set(Memory.objects.filter(reduce(or_, rules, unnamed)).values_list("id", flat=True))
    while frontier:
        kept |= frontier
        sources = (
            unrevoked_links(Link.Type.DERIVED_FROM).filter(source__any=frontier).values_list("target_id", flat=True)
        )
        frontier = set(sources) - kept
    return kept


def _old_receipts(workspace: Workspace, policy: Policy) -> tuple[QuerySet[Receipt], QuerySet[Receipt]]:
    """The receipts whose query is past its retention, and the receipts that are past their own."""
    now, receipts = timezone.now(), Receipt.objects.filter(workspace=workspace)
    queries = receipts.filter(request__isnull=False, created_at__lt=now - timedelta(days=policy.query_retention_days))
    days = policy.receipt_retention_days
    return queries, receipts.filter(created_at__lt=now - timedelta(days=days)) if days else receipts.none()


def _age_receipts(workspace: Workspace) -> None:
    queries, receipts = _old_receipts(workspace, workspace.policy)
    if any(old.exists() and _unheld(old).exists() for old in (queries, receipts)):
        # Take the lock, so that a hold which has just been placed is seen.
        lock_tenant()
        _unheld(queries).update(request=None)
        delete_cascading(Receipt, ids := list(_unheld(receipts).values_list("id", flat=True)[:AT_ONCE]))
        if len(ids) == AT_ONCE:
            keep_active(workspace.tenant_id)


def _unheld(receipts: QuerySet[Receipt]) -> QuerySet[Receipt]:
    return receipts.exclude(id__in=receipts.filter(held_receipts(map(Target.of_hold, active_holds()))).values("id"))
