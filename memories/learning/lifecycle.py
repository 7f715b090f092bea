"""Staleness. A stale memory is still recalled, a little lower, until it proves useful again."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memories.events import record_change
from memories.models import Delivery, Kind, Memory, Status
from memories.timeline import latest_unexpired
from tenants.actor import Actor, system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job, periodic_task
from tenants.models import Job, Workspace

# A credit this large revives a stale memory. Only one that came first, or was named as used, gets so much.
REVIVING_CREDIT = 0.5
# Records of what was said and curated texts do not go out of date by lying unused.
TIMELESS = (Kind.MESSAGE, Kind.DIARY, Kind.BLOCK, Kind.SKILL, Kind.EPISODE, Kind.OBSERVATION, Kind.PROFILE)
AT_ONCE = 1_000


def mark_stale(actor: Actor, memory_ids: Collection[UUID]) -> None:
    _set_stale(actor, Memory.objects.filter(id__any=memory_ids, stale_at=None), stale=True)


def revive(actor: Actor, memory_ids: Collection[UUID]) -> None:
    _set_stale(actor, Memory.objects.filter(id__any=memory_ids, stale_at__isnull=False), stale=False)


def _set_stale(actor: Actor, memories: QuerySet[Memory], *, stale: bool) -> None:
    if changing := list(memories.values_list("id", flat=True)):
        Memory.objects.filter(id__any=changing).update(stale_at=timezone.now() if stale else None)
        record_change(actor, "updated", changing, fields=["state"])


@job("mark_unused_stale", Queue.MAINTENANCE)
def mark_unused_stale(job: Job) -> None:
    with tenant_context(job.tenant_id):
        actors = [system_actor(workspace) for workspace in Workspace.objects.all()]
    for actor in actors:
        while unused := _unused(actor):
            with tenant_context(job.tenant_id, lock=True):
                mark_stale(actor, unused)


def _unused(actor: Actor) -> list[UUID]:
    if not actor.policy.stale_after_days:
        return []
    since = timezone.now() - timedelta(days=actor.policy.stale_after_days)
    recalled = Delivery.objects.filter(memory_id=OuterRef("id"), receipt__created_at__gt=since)
    with tenant_context(actor.tenant_id):
        old = Memory.objects.filter(
            latest_unexpired(), workspace_id=actor.workspace_id, status=Status.ACTIVE, recorded_at__lt=since
        )
        unused = old.filter(~Exists(recalled), stale_at=None, support=1).exclude(kind__in=TIMELESS)
        return list(unused.values_list("id", flat=True)[:AT_ONCE])


@periodic_task
def plan_stale_check(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        mark_unused_stale.enqueue(delay=timedelta(days=1))
