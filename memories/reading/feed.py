"""The change feed."""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from memories.visibility import audience
from tenants.actor import Actor
from tenants.models import Event, Scope
from tenants.operation import operation
from tenants.paging import Paged, bad_cursor, decode_cursor, encode_cursor
from tenants.problems import StateConflict
from tenants.schema import Output, Time

# The event that says what was moved to an archive. Its target is the tenant.
ARCHIVED = "audit.archived"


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
    # A new reader misses nothing in an earlier archive, which has only the changes of memories that were gone by then.
    position, known = _read_cursor(request.cursor) if request.cursor else (0, max(_archives(actor), default=0))
    events = list(changes_after(actor, position)[: request.limit])
    # After the events, so that an archive that is made meanwhile is noticed.
    if any(made > known and last > position for made, last in _archives(actor).items()):
        message = (
            "Changes after this cursor were archived. Compare your copy with the memories, and start without a cursor."
        )
        raise StateConflict(message, code="cursor_expired")
    position = events[-1].position if events else position
    if len(events) < request.limit:
        position = max(position, _settled_position())
    return Changes(
        items=[Change.of(event) for event in events],
        next_cursor=encode_cursor("feed", position, *([known] if known else [])),
    )


def _archives(actor: Actor) -> dict[int, int]:
    """By the position of each archive's own event, that of the last change that it took."""
    events = Event.objects.filter(target_id=actor.tenant_id, type=ARCHIVED)
    return dict(events.values_list("position", "details__feed_position"))


def _settled_position() -> int:
    """The start of yesterday. Positions follow the clock, so no event will still come before it.

    A reader that has caught up moves on to here, so its cursor does not expire merely because nothing changed for it.
    """
    yesterday = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
    return int(yesterday.timestamp()) * 1_000_000


def _read_cursor(cursor: str) -> tuple[int, int]:
    """The position reached, and that of the latest archive when the reader began."""
    try:
        name, *numbers = decode_cursor(cursor)
        position, known = map(int, numbers if len(numbers) == 2 else [*numbers, "0"])
        if name == "feed" and 0 <= position < 2**63:
            return position, known
    except ValueError:
        pass
    raise bad_cursor()
