"""Declares background work, and enqueues jobs.

A job is a database row, so it commits with the change that caused it. The Celery message only wakes a worker sooner.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from celery import current_app
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Min, QuerySet
from django.utils import timezone
from kombu.exceptions import KombuError
from redis import RedisError

from tenants.activity import note_activity
from tenants.context import after_commit, current_tenant_id
from tenants.models import Job
from tenants.redis import redis_client, redis_fault, tenant_key
from tenants.tracing import current_trace

logger = logging.getLogger(__name__)

WAKE_SECONDS = 15


class Queue(StrEnum):
    ERASURE = "erasure"
    CONSOLIDATION = "consolidation"
    EMBEDDING = "embedding"
    MAINTENANCE = "maintenance"


class JobError(Exception):
    """A failure whose message holds no users' text, so that operators may be shown it."""


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: Queue
    run: Callable[[Job], None]
    max_attempts: int
    on_failure: Callable[[Job], None] | None

    def enqueue(self, key: object = "", *, delay: timedelta | None = None, **payload: Any) -> None:
        """Enqueue the job in the current transaction.

        If one with this key is already queued, that one does for both.
        """
        due_at = timezone.now() + (delay or timedelta())
        new = Job(kind=self.name, key=str(key), queue=self.queue, payload=payload, due_at=due_at, trace=current_trace())
        # Locking the waiting job keeps a worker from starting it before this transaction's changes can be seen.
        waiting = Job.objects.select_for_update().filter(kind=self.name, key=new.key, status=Job.Status.QUEUED).first()
        if waiting is None:
            Job.objects.bulk_create([new], ignore_conflicts=True)
        elif waiting.due_at > due_at:
            Job.objects.filter(id=waiting.id).update(due_at=due_at)
        note_activity(tenant_id := current_tenant_id())
        if not delay:
            after_commit(lambda: wake(tenant_id, self.queue))


JOB_KINDS: dict[str, JobKind] = {}
PERIODIC_TASKS: list[Callable[[UUID], None]] = []
POLLERS: list[Callable[[], None]] = []
Deadlines = Callable[[datetime], Iterable[datetime | None]]
DEADLINES: list[Deadlines] = []


def job(
    kind: str, queue: Queue, *, max_attempts: int = 6, on_failure: Callable[[Job], None] | None = None
) -> Callable[[Callable[[Job], None]], JobKind]:
    """Declare a job. List its module in `memoryhub/registration.py`.

    `kind` is stored in the job's row, so it must never change once released.
    The function opens its own tenant contexts, and must be safe to run again after a crash at any point.
    `on_failure` runs in the tenant context once the last attempt has failed.
    """

    def declare(function: Callable[[Job], None]) -> JobKind:
        if kind in JOB_KINDS:
            raise ImproperlyConfigured(f"Two jobs are declared with the kind {kind!r}.")
        JOB_KINDS[kind] = JobKind(kind, queue, function, max_attempts, on_failure)
        return JOB_KINDS[kind]

    return declare


def periodic_task(function: Callable[[UUID], None]) -> Callable[[UUID], None]:
    """Declare quick work that runs each minute for an active tenant, and every few hours for an idle one.

    It opens its own tenant contexts. If the mere passing of time makes it urgent, declare its `deadlines` too.
    """
    PERIODIC_TASKS.append(function)
    return function


def deadlines(function: Deadlines) -> Deadlines:
    """Declare a function that says when, after the given time, a periodic task or a poller next has work.

    It runs in the context of an idle tenant, which is then visited at the earliest such time.
    """
    DEADLINES.append(function)
    return function


def next_to_reach_age(rows: QuerySet[Any], column: str, age: timedelta, since: datetime) -> datetime | None:
    """When the next of these rows reaches `age`. Rows that had reached it before `since` do not count."""
    oldest = rows.filter(**{f"{column}__gte": since - age}).aggregate(oldest=Min(column))["oldest"]
    return oldest and oldest + age


def poller(function: Callable[[], None]) -> Callable[[], None]:
    """Declare a cheap query that looks for work and enqueues jobs. Every sweep runs it, in the tenant's context."""
    POLLERS.append(function)
    return function


def wake(tenant_id: UUID, queue: str) -> None:
    """Send a Celery message for this tenant and queue, unless one is already waiting.

    With one message for each tenant, workers serve tenants in rotation, however large a backlog one of them has.
    """
    try:
        if redis_client().set(tenant_key(tenant_id, "waking", queue), 1, nx=True, ex=WAKE_SECONDS):
            current_app.send_task("tenants.work", args=[str(tenant_id), str(queue)], queue=str(queue))
    except (RedisError, KombuError, OSError) as error:
        logger.warning("%s; the sweep will start the job later", redis_fault(error))
