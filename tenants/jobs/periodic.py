"""Schedules each tenant's sweep and periodic tasks, and runs those that are due, the longest overdue first.

A sweep runs the pollers and wakes workers for due jobs. `Schedule.chores_at` is when the periodic tasks are next due.
"""

import logging
import random
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from tenants.activity import PERIODIC_TASKS_EVERY, SWEEP_EVERY, as_upkeep
from tenants.context import tenant_context
from tenants.jobs.kinds import DEADLINES, PERIODIC_TASKS, POLLERS, wake
from tenants.jobs.runner import due_jobs
from tenants.models import Job, Schedule, Tenant

logger = logging.getLogger(__name__)

Column = Literal["sweep_at", "chores_at"]

# An idle tenant's periodic tasks run at its next deadline, and at least this often.
LONGEST_IDLE_INTERVAL = timedelta(hours=6)
# If a worker dies during a visit, the tenant is due again after this.
LEASE = timedelta(minutes=3)
# After this long, the Celery task ends so that other tasks get the worker.
TIME_SLICE_SECONDS = 2


def add_missing_schedules() -> None:
    missing = Tenant.objects.filter(schedule=None).values_list("id", flat=True)
    Schedule.objects.bulk_create([Schedule(tenant_id=each) for each in missing], 1_000, ignore_conflicts=True)


def visit_due(column: Column, visit: Callable[[Schedule], datetime]) -> bool:
    """Call `visit` for each tenant that is due; it returns when that tenant is due again.

    Returns True if the time slice ran out, in which case more tenants may be due.
    """
    began, ends = timezone.now(), time.monotonic() + TIME_SLICE_SECONDS
    # Beat's ticks are a little irregular, and a visit should not wait for the next one because of that.
    while schedule := _claim(column, due_by=began + timedelta(seconds=1)):
        try:
            with as_upkeep():
                next_at = visit(schedule)
        except Exception:
            logger.exception("Periodic work failed for tenant %s", schedule.tenant_id)
            next_at = timezone.now() + PERIODIC_TASKS_EVERY
        # The filter skips the update if someone has asked for an earlier visit meanwhile.
        _update(Schedule.objects.filter(pk=schedule.pk, **{column: getattr(schedule, column)}), **{column: next_at})
        if time.monotonic() > ends:
            return True
    return False


def _claim(column: Column, due_by: datetime) -> Schedule | None:
    with transaction.atomic():
        due = Schedule.objects.select_for_update(skip_locked=True).filter(**{f"{column}__lte": due_by})
        if schedule := due.order_by(column).first():
            setattr(schedule, column, timezone.now() + LEASE)
            schedule.save(update_fields=[column])
    return schedule


def _update(schedules: QuerySet[Schedule], **fields: Any) -> None:
    """Skips locked rows rather than wait.

    Whoever holds the lock is noting activity, which makes the tenant due anyway.
    """
    with transaction.atomic():
        Schedule.objects.filter(pk__in=schedules.select_for_update(skip_locked=True).values("pk")).update(**fields)


def _is_active(schedule: Schedule) -> bool:
    return schedule.active_until is not None and schedule.active_until > timezone.now()


def sweep_tenant(schedule: Schedule) -> datetime:
    """Wake the workers for jobs whose message was lost, whose worker died, or whose delay is over."""
    own, began = Schedule.objects.filter(pk=schedule.pk), timezone.now()
    with tenant_context(schedule.tenant_id):
        # Asked first: a job that ends during the sweep may leave something that only the next one finds.
        under_way = Q(status=Job.Status.RUNNING) | Q(due_at__lte=began)
        is_busy = Job.objects.filter(under_way, finished_at=None).exists()
        for poll in POLLERS:
            poll()
    wake_due(schedule.tenant_id)
    if _is_active(schedule):
        return began + SWEEP_EVERY
    with tenant_context(schedule.tenant_id):
        due_at = Job.objects.filter(finished_at=None).aggregate(first=Min("due_at"))["first"]
        has_failed = Job.objects.filter(status=Job.Status.FAILED).exists()
    if has_failed != schedule.has_failed_jobs:
        _update(own, has_failed_jobs=has_failed)
    if is_busy or (due_at and due_at < began + SWEEP_EVERY):
        _update(own, chores_at=Least("chores_at", began + PERIODIC_TASKS_EVERY))
        return began + SWEEP_EVERY
    return min(due_at or began + LONGEST_IDLE_INTERVAL, began + LONGEST_IDLE_INTERVAL)


def wake_due(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        queues = list(due_jobs().values_list("queue", flat=True).distinct())
    for queue in queues:
        wake(tenant_id, queue)


def run_periodic_tasks(tenant_id: UUID) -> bool:
    """Run every periodic task, even if one fails. Returns whether all of them succeeded."""
    succeeded = True
    for task in PERIODIC_TASKS:
        try:
            task(tenant_id)
        except Exception:
            logger.exception("Periodic task %s failed for tenant %s", task.__name__, tenant_id)
            succeeded = False
    return succeeded


def run_and_reschedule(schedule: Schedule) -> datetime:
    began = timezone.now()
    succeeded = run_periodic_tasks(schedule.tenant_id)
    # Bring the sweep forward, to pick up any jobs that the tasks have enqueued.
    _update(Schedule.objects.filter(pk=schedule.pk), sweep_at=Least("sweep_at", timezone.now()))
    if _is_active(schedule) or not succeeded:
        return began + PERIODIC_TASKS_EVERY
    with tenant_context(schedule.tenant_id):
        deadlines = [moment for find in DEADLINES for moment in find(began) if moment]
    # The jitter keeps tenants that fell idle together from all being due together.
    return max(min([began + LONGEST_IDLE_INTERVAL * random.uniform(0.5, 1), *deadlines]), began + PERIODIC_TASKS_EVERY)
