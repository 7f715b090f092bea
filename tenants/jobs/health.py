"""Which workers are alive, and how far behind each queue is."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from uuid import UUID

from django.db.models import Count, Min, Q
from django.utils import timezone
from redis import RedisError

from tenants.context import tenant_context
from tenants.jobs.kinds import Queue
from tenants.jobs.periodic import LEASE
from tenants.jobs.runner import due_jobs
from tenants.models import Job, Schedule, Tenant
from tenants.problems import Unavailable
from tenants.redis import redis_client

# These Redis keys belong to no tenant. They hold only host names and times.
WORKERS_KEY = "memoryhub:workers"
SWEPT_KEY = "memoryhub:swept"
STARTING_KEY = "memoryhub:starting"
LONGEST_START_SECONDS = 60
HEARTBEAT_SECONDS = 5
SILENCE_SECONDS = 20
LONGEST_LAG_SECONDS = 120


@dataclass
class QueueHealth:
    workers: int = 0
    due: int = 0
    lag_seconds: float = 0
    failed: int = 0


def start_heartbeat(name: str, queues: Iterable[str]) -> None:
    def beat() -> None:
        while True:
            with suppress(RedisError):
                redis_client().zadd(WORKERS_KEY, {f"{name} {','.join(queues)}": time.time()})
                redis_client().zremrangebyscore(WORKERS_KEY, "-inf", time.time() - SILENCE_SECONDS)
            time.sleep(HEARTBEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()


def live_workers() -> dict[str, list[str]]:
    """The queues that each live worker serves, by the worker's name. Empty if Redis is down."""
    with suppress(RedisError):
        heard = redis_client().zrangebyscore(WORKERS_KEY, time.time() - SILENCE_SECONDS, "+inf")
        return {name: queues.split(",") for name, queues in map(str.split, heard)}  # type: ignore[arg-type]
    return {}


def is_sweeping() -> bool:
    """Whether beat, and a worker for the maintenance queue, have swept lately."""
    with suppress(RedisError):
        return bool(redis_client().exists(SWEPT_KEY))
    return False


def note_starting() -> None:
    """Say that workers and beat have just been started, so that their silence is no fault yet."""
    with suppress(RedisError):
        redis_client().set(STARTING_KEY, time.time(), ex=LONGEST_START_SECONDS)


def wait_while_starting() -> None:
    with suppress(RedisError):
        while redis_client().exists(STARTING_KEY):
            if is_sweeping() and set(Queue) <= set(chain(*live_workers().values())):
                return
            time.sleep(0.5)


def periodic_lag_seconds(tenant_id: UUID | None = None) -> float:
    """How long the most overdue sweep or periodic tasks have waited: of this tenant, or of any."""
    schedules = Schedule.objects.filter(tenant=tenant_id) if tenant_id else Schedule.objects.all()
    firsts = schedules.aggregate(Min("sweep_at"), Min("chores_at")).values()
    return max([0.0, *((timezone.now() - first).total_seconds() for first in firsts if first)])


def queue_health(tenant_ids: Iterable[UUID] | None = None) -> dict[str, QueueHealth]:
    """Each queue's backlog, summed over these tenants, or over all of them if none is given."""
    workers = live_workers().values()
    health = {str(queue): QueueHealth(workers=sum(queue in queues for queues in workers)) for queue in Queue}
    # Idle tenants can be skipped: one with a due job would have its sweep due soon.
    is_idle = Q(schedule__sweep_at__gt=timezone.now() + LEASE, schedule__has_failed_jobs=False)
    for tenant_id in tenant_ids or Tenant.objects.exclude(is_idle).values_list("id", flat=True):
        with suppress(Unavailable), tenant_context(tenant_id):
            for queue, count, oldest in due_jobs().values_list("queue").annotate(Count("id"), Min("due_at")):
                health[queue].due += count
                health[queue].lag_seconds = max(health[queue].lag_seconds, (timezone.now() - oldest).total_seconds())
            for queue, count in Job.objects.filter(status=Job.Status.FAILED).values_list("queue").annotate(Count("id")):
                health[queue].failed += count
    return health
