"""Notes that a tenant is being changed, so that periodic work visits it often. An idle tenant is visited rarely."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, transaction
from django.utils import timezone

from tenants.databases import run_prepared

SWEEP_EVERY, PERIODIC_TASKS_EVERY = timedelta(seconds=5), timedelta(minutes=1)
ACTIVE_FOR = timedelta(minutes=5)
# A process notes a tenant at most this often, which is far less than a note lasts.
NOTE_EVERY_SECONDS = 30

# It never waits: whoever has locked the row is noting the same, or is about to let go.
NOTE = """
    UPDATE tenants_schedule
    SET active_until = %(until)s, sweep_at = least(sweep_at, %(sweep)s), chores_at = least(chores_at, %(chores)s)
    WHERE tenant_id = (SELECT tenant_id FROM tenants_schedule WHERE tenant_id = %(tenant)s FOR UPDATE SKIP LOCKED)
    RETURNING true
"""

_noted_at: dict[UUID, float] = {}
_is_upkeep: ContextVar[bool] = ContextVar("is_upkeep", default=False)


def note_activity(tenant_id: UUID) -> None:
    if not _is_upkeep.get() and time.monotonic() > _noted_at.get(tenant_id, float("-inf")) + NOTE_EVERY_SECONDS:
        keep_active(tenant_id)


def keep_active(tenant_id: UUID) -> None:
    """Also for a periodic task that has more to do than it did."""
    now, noted_at = timezone.now(), time.monotonic()
    times = {"until": now + ACTIVE_FOR, "sweep": now, "chores": now + PERIODIC_TASKS_EVERY}
    if run_prepared(DEFAULT_DB_ALIAS, NOTE, {"tenant": tenant_id, **times}):
        transaction.on_commit(lambda: _noted_at.update({tenant_id: noted_at}))


@contextmanager
def as_upkeep() -> Iterator[None]:
    """What jobs and periodic work change does not count as activity, or no tenant would ever be idle."""
    token = _is_upkeep.set(True)
    try:
        yield
    finally:
        _is_upkeep.reset(token)
