"""The change feed."""

from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from memories.visibility import audience
from tenants.actor import Actor
from tenants.models import Event, Scope
from tenants.operation import operation
from tenants.paging import Paged, bad_cursor, decode_cursor, encode_cursor
from tenants.schema import Output, Time


class ListChanges(Paged):
    limit: int = Field(100, ge=1, le=1_000)


class Change(Output):
    id: UUID
    type: str = Field(description="created, updated, superseded, quarantined, released or deleted")
    memory_id: UUID
    workspace_id: UUID
    at: Time
    erasure_id: UUID | None

    @classmethod
    def of(cls, event: Event) -> "Change":
        return cls(
            id=event.id,
            type=event.type.removeprefix("memory."),
            memory_id=event.target_id,
            workspace_id=event.workspace_id,
            at=event.at,
            erasure_id=event.details.get("erasure_id"),
        )


class Changes(Output):
    items: list[Change]
    next_cursor: str = Field(description="Never null: keep it, and ask again later.")


def changes_after(actor: Actor, position: int) -> QuerySet[Event]:
    # Only a change to a memory carries a visibility; the rest of the audit trail is for the console.
    return Event.objects.filter(audience(actor), position__gt=position).exclude(visibility="").order_by("position")


@operation("GET /v1/changes", scope=Scope.READ)
def list_changes(actor: Actor, request: ListChanges) -> Changes:
    """Every change to a memory that the caller may see: once, in order, and without text."""
    position = _read_position(request.cursor) if request.cursor else 0
    events = list(changes_after(actor, position)[: request.limit])
    return Changes(
        items=[Change.of(event) for event in events],
        next_cursor=encode_cursor("feed", events[-1].position if events else position),
    )


def _read_position(cursor: str) -> int:
    try:
        name, position = decode_cursor(cursor)
        if name == "feed" and 0 <= int(position) < 2**63:
            return int(position)
    except ValueError:
        pass
    raise bad_cursor()
