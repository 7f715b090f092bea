"""Writes the audit trail, which is also the change feed."""

import json
import time
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.serializers.json import DjangoJSONEncoder

from tenants.actor import Actor
from tenants.context import lock_tenant
from tenants.databases import current_database, run_prepared
from tenants.models import Event, Reason

APPEND = """
    INSERT INTO tenants_event (id, position, type, at, actor_agent_id, actor_credential_id, actor_member_id,
                               target_id, details, workspace_id, agent_id, subject_id, visibility)
    SELECT gen_random_uuid(), (SELECT greatest(max(position), %s::bigint) FROM tenants_event) + row_number() OVER (),
           %s, clock_timestamp(), %s::uuid, %s::uuid, %s::integer, target_id, %s::jsonb, workspace_id, agent_id,
           subject_id, visibility
    FROM ({rows}) AS rows (target_id, workspace_id, agent_id, subject_id, visibility)
"""


def record(
    actor: Actor,
    type: str,
    target_id: UUID | None = None,
    *,
    reason: str = "",
    subject_id: UUID | None = None,
    **details: Any,
) -> None:
    """Record one event. `details` may hold ids, counts and settings, never users' text; a `reason` may.

    `subject_id` is the person whom it concerns.
    """
    row = "SELECT %s::uuid, %s::uuid, NULL::uuid, %s::uuid, ''"
    record_rows(actor, type, row, [target_id, actor.workspace_id, subject_id], details)
    if reason:
        # Under the tenant's lock, the latest event is this one.
        Reason.objects.create(event_id=Event.objects.latest("position").id, target_id=target_id, text=reason)


def record_rows(actor: Actor, type: str, rows: str, params: Sequence[Any], details: dict[str, Any]) -> None:
    """Record an event for each row of a query that selects (target, workspace, agent, subject, visibility).

    Positions are drawn under the tenant's lock, so they rise in commit order and the feed cannot skip one. They
    never fall behind the clock, so a cursor from before a restore still precedes all that happens after it.
    """
    lock_tenant()
    who = [actor.agent_id, actor.credential_id, actor.member_id]
    values = [time.time_ns() // 1000, type, *who, json.dumps(details, cls=DjangoJSONEncoder), *params]
    run_prepared(current_database.get(), APPEND.replace("{rows}", rows), values)
