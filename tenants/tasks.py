"""The only Celery tasks. All other background work is a job or a chore."""

import logging
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.utils import timezone

from tenants.context import tenant_context
from tenants.jobs.health import SWEPT_KEY
from tenants.jobs.kinds import CHORES, LOOKOUTS, chore, wake
from tenants.jobs.runner import due_jobs, run_next
from tenants.models import Job, Tenant
from tenants.redis import redis_client, tenant_key

logger = logging.getLogger(__name__)

KEEP_FINISHED_JOBS = timedelta(days=7)


@shared_task(name="tenants.work")
def work(tenant: str, queue: str) -> None:
    """Run one of the tenant's jobs; if it has more, it goes to the back of the line."""
    tenant_id = UUID(tenant)
    redis_client().delete(tenant_key(tenant_id, "waking", queue))
    if run_next(tenant_id, queue):
        wake_due(tenant_id)


@shared_task(name="tenants.sweep")
def sweep() -> None:
    """Find jobs whose message was lost, whose worker died, or whose back-off is over."""
    redis_client().set(SWEPT_KEY, 1, ex=60)
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        try:
            with tenant_context(tenant_id):
                for look in LOOKOUTS:
                    look()
            wake_due(tenant_id)
        except Exception:
            logger.exception("Could not sweep tenant %s", tenant_id)


def wake_due(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        queues = list(due_jobs().values_list("queue", flat=True).distinct())
    for queue in queues:
        wake(tenant_id, queue)


@shared_task(name="tenants.start_chores")
def start_chores() -> None:
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        do_chores.apply_async([str(tenant_id)], expires=60)


@shared_task(name="tenants.do_chores")
def do_chores(tenant: str) -> None:
    for routine in CHORES:
        try:
            routine(UUID(tenant))
        except Exception:
            logger.exception("Chore %s failed for tenant %s", routine.__name__, tenant)


@chore
def drop_finished_jobs(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        Job.objects.filter(status=Job.Status.DONE, finished_at__lt=timezone.now() - KEEP_FINISHED_JOBS).delete()
