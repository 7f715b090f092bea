"""A memory's events carry its audience, so that the change feed obeys the visibility rule."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from tenants import audit
from tenants.actor import Actor
from tenants.models.base import uuid_array

AUDIENCES = """
    SELECT id, workspace_id, agent_id, subject_id, visibility
    FROM unnest(%s::uuid[]) changed, LATERAL (SELECT * FROM memories_memory WHERE id = changed OFFSET 0) memory
    ORDER BY recorded_at, id
"""


def record_change(actor: Actor, type: str, memory_ids: Collection[UUID], **details: Any) -> None:
    """One `memory.<type>` event for each memory. `details` never holds text."""
    if memory_ids:
        audit.record_rows(actor, f"memory.{type}", AUDIENCES, [uuid_array(set(memory_ids))], details)
