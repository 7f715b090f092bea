"""Which events may leave the database for an archive, and their removal. The rest are read by some feature."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from erasure.held import active_holds
from erasure.models import Hold, Webhook
from erasure.reconciling import excise_deleted_facts, reconcile_copies
from memories.models import Memory
from memories.reading.feed import ARCHIVED
from tenants.context import lock_tenant, tenant_context
from tenants.databases import admin_connection, current_database
from tenants.models import Event, Job, Reason
from tenants.problems import StateConflict
from tenants.schema import write_time
from tenants.tables import require_every_row

BATCH = 5_000
# The events of everyday work, besides changes to memories. Any other type stays, so a new one is safe by default.
ROUTINE = ("entry.", "outcome.", "feedback.", "run.", "check.", "upload.", "job.", "login.")
# An entry's event is what refuses a replay of its idempotency key, once the entry has expired or been erased.
ENTRY_REPLAYS_REFUSED_FOR = timedelta(days=90)

REMOVE = "DELETE FROM tenants_event WHERE tenant_id = %s AND id = ANY(%s)"
# As `audit.record` would write it, but in the transaction of the role that may remove events.
RECORD = """
    INSERT INTO tenants_event (id, tenant_id, position, type, at, target_id, details, visibility)
    SELECT gen_random_uuid(), %(tenant)s, greatest(max(position), %(clock)s) + 1, %(type)s, clock_timestamp(),
           %(tenant)s, %(details)s::jsonb, ''
    FROM tenants_event WHERE tenant_id = %(tenant)s
"""


def archivable_events(tenant_id: UUID, before: datetime) -> Iterator[Mapping[str, Any]]:
    """Oldest first, with every column. No transaction is open while the caller handles them."""
    position = -1
    while True:
        with tenant_context(tenant_id):
            batch = list(_archivable(before).filter(position__gt=position).order_by("position").values()[:BATCH])
        if not batch:
            return
        yield from batch
        position = batch[-1]["position"]


def remove_events(tenant_id: UUID, batches: Iterable[list[UUID]], before: datetime, file_digest: str) -> int:
    """Remove those that are still archivable, and record that, in one transaction. The tenant's writers wait only at its end."""
    removed, feed_position = 0, 0
    with tenant_context(tenant_id), admin_connection(current_database.get()) as admin, admin.transaction():
        require_every_row(admin)
        holds = {hold.id for hold in active_holds()}
        for ids in batches:
            going = list(_archivable(before).filter(id__any=ids).values_list("id", "position", "visibility"))
            removed += admin.execute(REMOVE, [tenant_id, [event_id for event_id, _, _ in going]]).rowcount
            feed_position = max([feed_position, *(position for _, position, is_change in going if is_change)])
        if not removed:
            return 0
        lock_tenant()
        if Hold.objects.filter(released_at=None).exclude(id__any=holds).exists():
            raise StateConflict("A legal hold was placed meanwhile, so its tenant lost no event. Run this again.")
        details = {
            "events": removed,
            "before": write_time(before),
            "sha256": file_digest,
            "feed_position": feed_position,
        }
        values = {"tenant": tenant_id, "clock": time.time_ns() // 1000, "type": ARCHIVED}
        admin.execute(RECORD, values | {"details": json.dumps(details)})
    return removed


def _archivable(before: datetime) -> QuerySet[Event]:
    is_change = ~Q(visibility="")
    events = Event.objects.filter(
        Q(is_change, *(Q(type__startswith=prefix) for prefix in ROUTINE), _connector=Q.OR),
        # A memory's history lasts as long as the memory. Mining and editing read how it was first shared.
        ~Exists(Memory.objects.filter(id=OuterRef("target_id"))),
        # A reason is text, and must stay where an erasure finds it.
        ~Exists(Reason.objects.filter(event_id=OuterRef("id"))),
        at__lt=before,
    ).exclude(type="entry.created", at__gte=timezone.now() - ENTRY_REPLAYS_REFUSED_FOR)
    # An event does not say which run, application or source it concerns, so a hold keeps its whole workspace's.
    holds = active_holds()
    if any(hold.all_workspaces for hold in holds):
        return events.none()
    events = events.exclude(workspace_id__in=[hold.workspace_id for hold in holds])
    if (delivered := Webhook.objects.filter(disabled_at=None).aggregate(least=Min("position"))["least"]) is not None:
        events = events.exclude(is_change, position__gt=delivered)
    upgrading = Job.objects.filter(kind__in=[reconcile_copies.name, excise_deleted_facts.name])
    return events.exclude(type="memory.deleted") if upgrading.exclude(status=Job.Status.DONE).exists() else events
