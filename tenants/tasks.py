"""The only Celery tasks. All other background work is a job or a periodic task."""

from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.utils import timezone

from tenants.activity import SWEEP_EVERY, as_upkeep
from tenants.context import tenant_context
from tenants.jobs import periodic
from tenants.jobs.health import SWEPT_KEY
from tenants.jobs.kinds import periodic_task
from tenants.jobs.runner import run_next
from tenants.models import Job
from tenants.redis import redis_client, tenant_key

KEEP_FINISHED_JOBS = timedelta(days=7)


@shared_task(name="tenants.work")
def work(tenant: str, queue: str) -> None:
    """Run one of the tenant's jobs. If it has more, a new message puts the tenant at the back of the queue."""
    tenant_id = UUID(tenant)
    redis_client().delete(tenant_key(tenant_id, "waking", queue))
    with as_upkeep():
        if run_next(tenant_id, queue):
            periodic.wake_due(tenant_id)


@shared_task(name="tenants.sweep")
def sweep() -> None:
    redis_client().set(SWEPT_KEY, 1, ex=60)
    periodic.add_missing_schedules()
    if periodic.visit_due("sweep_at", periodic.sweep_tenant):
        sweep.apply_async(expires=SWEEP_EVERY.seconds)


@shared_task(name="tenants.start_chores")
def start_periodic_tasks() -> None:
    """Run the periodic tasks of due tenants for one time slice, and requeue itself if any are left."""
    if periodic.visit_due("chores_at", periodic.run_and_reschedule):
        start_periodic_tasks.apply_async(expires=SWEEP_EVERY.seconds)


@shared_task(name="tenants.do_chores")
def run_periodic_tasks(tenant: str) -> None:
    """Nothing sends this any more. It stays for messages that release 0.1.0 queued before an upgrade."""
    periodic.run_periodic_tasks(UUID(tenant))


@periodic_task
def drop_finished_jobs(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        Job.objects.filter(status=Job.Status.DONE, finished_at__lt=timezone.now() - KEEP_FINISHED_JOBS).delete()
