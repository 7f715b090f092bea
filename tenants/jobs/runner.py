"""Claims a due job, keeps its lease while it runs, and records how it ended."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

from django.db import DatabaseError, connections
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from tenants.context import tenant_context, tenant_cursor
from tenants.jobs.kinds import JOB_KINDS, JobError, wake
from tenants.models import Job
from tenants.problems import Unavailable
from tenants.tracing import span

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=15)
LONGEST_BACK_OFF = timedelta(minutes=10)


def due_jobs() -> QuerySet[Job]:
    """Jobs that wait for a worker, and jobs whose worker has stopped renewing the lease."""
    now = timezone.now()
    running = Job.objects.filter(kind=OuterRef("kind"), key=OuterRef("key"), status=Job.Status.RUNNING, due_at__gt=now)
    return Job.objects.filter(~Exists(running), finished_at=None, due_at__lte=now, kind__in=list(JOB_KINDS))


def run_next(tenant_id: UUID, queue: str | None = None) -> bool:
    """Run the tenant's longest-waiting job, and say whether there was one."""
    job = _claim(tenant_id, queue)
    if job is None:
        return False
    try:
        if job.attempts > JOB_KINDS[job.kind].max_attempts:
            raise JobError("The worker stopped during the last attempt.")
        with _leased(job), span(f"job {job.kind}", {"memoryhub.job": str(job.id)}, parent=job.trace):
            JOB_KINDS[job.kind].run(job)
    except Exception as error:
        logger.exception("Job %s (%s) failed on attempt %s", job.id, job.kind, job.attempts)
        _record_failure(job, error)
    else:
        with tenant_context(tenant_id):
            _own(job).update(status=Job.Status.DONE, error="", finished_at=timezone.now())
    return True


def _claim(tenant_id: UUID, queue: str | None) -> Job | None:
    with tenant_context(tenant_id):
        with tenant_cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 1))", [str(tenant_id)])
        due = due_jobs().filter(queue=queue) if queue else due_jobs()
        found = list(due.select_for_update(skip_locked=True).order_by("due_at")[:2])
        if not found:
            return None
        job = found[0]
        job.status, job.attempts, job.due_at = Job.Status.RUNNING, job.attempts + 1, timezone.now() + LEASE
        job.save(update_fields=["status", "attempts", "due_at"])
    if queue and len(found) > 1:
        wake(tenant_id, queue)
    return job


def _own(job: Job) -> QuerySet[Job]:
    """The job's row, unless another worker has taken it over."""
    return Job.objects.filter(id=job.id, attempts=job.attempts, status=Job.Status.RUNNING)


@contextmanager
def _leased(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 3):
            with suppress(DatabaseError, Unavailable), tenant_context(job.tenant_id):
                _own(job).update(due_at=timezone.now() + LEASE)
            connections.close_all()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _record_failure(job: Job, error: Exception) -> None:
    kind = JOB_KINDS[job.kind]
    # Other exceptions' messages can quote the data that caused them.
    told = isinstance(error, JobError | Unavailable)
    job.error = str(error) if told else f"{type(error).__name__}; the worker's log has the traceback."
    with tenant_context(job.tenant_id, lock=True):
        if job.attempts < kind.max_attempts:
            back_off = min(timedelta(seconds=2 ** min(job.attempts, 20)), LONGEST_BACK_OFF)
            _own(job).update(status=Job.Status.RETRYING, error=job.error, due_at=timezone.now() + back_off)
        elif (
            _own(job).update(status=Job.Status.FAILED, error=job.error, finished_at=timezone.now()) and kind.on_failure
        ):
            kind.on_failure(job)
