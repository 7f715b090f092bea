"""What keys changed in place, kept so that a quarantine can undo it."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from erasure.models import Edit
from memories.events import record_change
from memories.models import Memory, Status
from memories.statements.changes import restrict
from memories.writing.signals import editing
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.kinds import periodic_task

KEPT_FOR = timedelta(days=90)
LIMITS = ("visibility", "expires_at")


@receiver(editing)
def record_edits(actor: Actor, memory: Memory, changes: Mapping[str, Any], **signal: Any) -> None:
    if not actor.credential_id:
        return
    edits = [
        Edit(
            memory=memory,
            credential_id=actor.credential_id,
            agent_id=actor.agent_id,
            field=field,
            before=_as_json(getattr(memory, field)),
            after=_as_json(value),
        )
        for field, value in changes.items()
    ]
    Edit.objects.bulk_create(edit for edit in edits if edit.before != edit.after)


def undoable(edits: QuerySet[Edit]) -> list[Edit]:
    """The edits that can still be undone, newest first. One is skipped if its field has been changed again since."""
    values: dict[tuple[UUID, str], Any] = {}
    found = []
    standing = edits.filter(quarantine_id=None).exclude(memory__status=Status.ERASED)
    for edit in standing.select_related("memory").order_by("-at"):
        place = (edit.memory_id, edit.field)
        if values.get(place, _as_json(getattr(edit.memory, edit.field))) == edit.after:
            values[place] = edit.before
            found.append(edit)
    return found


def undo(actor: Actor, edits: Sequence[Edit], quarantine_id: UUID) -> None:
    for edit in edits:
        _change(actor, edit, edit.after, edit.before)
    Edit.objects.filter(id__in=[edit.id for edit in edits]).update(quarantine_id=quarantine_id)


def redo(actor: Actor, quarantine_id: UUID) -> None:
    undone = Edit.objects.filter(quarantine_id=quarantine_id)
    for edit in undone.order_by("at"):
        _change(actor, edit, edit.before, edit.after)
    undone.update(quarantine_id=None)


@periodic_task
def forget_old_edits(tenant_id: UUID) -> None:
    """Old values are not kept for ever, since an edit may have been made precisely to remove one."""
    with tenant_context(tenant_id):
        Edit.objects.filter(at__lt=timezone.now() - KEPT_FOR, quarantine_id=None).delete()


def _change(actor: Actor, edit: Edit, expected: Any, value: Any) -> None:
    memory = Memory.objects.exclude(status=Status.ERASED).filter(id=edit.memory_id).first()
    if memory is None or _as_json(getattr(memory, edit.field)) != expected:
        return
    if edit.field in LIMITS:
        restrict(actor, memory, **{edit.field: Memory._meta.get_field(edit.field).to_python(value)})  # type: ignore[union-attr]
    else:
        Memory.objects.filter(id=memory.id).update(**{edit.field: value})
        record_change(actor, "updated", [memory.id], fields=[edit.field])


def _as_json(value: Any) -> Any:
    return value.astimezone(UTC).isoformat() if isinstance(value, datetime) else value
