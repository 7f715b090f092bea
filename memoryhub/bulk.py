"""Changes that a member makes to many rows. A worker makes a large one in batches, and reports its progress."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from consolidation.updates import undo_update
from erasure.checks import delete_check
from erasure.quarantine import (
    QuarantineWrites,
    ReleaseMemories,
    quarantine_in_console,
    release_memories,
    release_quarantine_in_console,
)
from erasure.requests import EraseInConsole, erase_in_console
from memories.visibility import visible_memories
from memories.writing.editing import Rescope, rescope_memories
from memoryhub.admin.wording import explain
from tenants import audit
from tenants.actor import Actor, member_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import JobError, Queue, job
from tenants.jobs.retry import retry_job
from tenants.keys import revoke_key
from tenants.models import Job, Membership, Workspace
from tenants.operation import Operation
from tenants.problems import NotFound, Problem, StateConflict
from tenants.schema import ById

BLOCKED = "Other memories depend on this, so nothing was erased. Choose to erase them too, or correct them first."


@dataclass(frozen=True)
class BulkChange:
    description: str
    apply: Callable[[Actor, list[UUID], dict[str, Any]], Any]
    # Rows in one transaction, for which the tenant's other changes wait. None takes them all.
    batch: int | None = 50


def _rescope(actor: Actor, ids: list[UUID], arguments: dict[str, Any]) -> None:
    # Sources first: what was derived cannot be made more visible than they are.
    left = visible_memories(actor).filter(id__any=ids).order_by("recorded_at").values_list("id", flat=True)
    rescope_memories(actor, Rescope(memory_ids=list(left), **arguments))


def _erase(actor: Actor, ids: list[UUID], arguments: dict[str, Any]) -> UUID:
    answer = erase_in_console(actor, EraseInConsole(reach="selection", memory_ids=ids, **arguments))
    if answer.id is None:
        raise StateConflict(BLOCKED)
    return answer.id


def _to_each(operation: Operation[ById, Any]) -> Callable[[Actor, list[UUID], dict[str, Any]], None]:
    def apply(actor: Actor, ids: list[UUID], arguments: dict[str, Any]) -> None:
        for row_id in ids:
            # Someone else, or the change to an earlier row, has got there first.
            with suppress(NotFound):
                operation(actor, ById(id=row_id))

    return apply


# Queued jobs store these names.
CHANGES = {
    "rescope": BulkChange("Re-scope memories", _rescope),
    "quarantine": BulkChange(
        "Quarantine memories", lambda actor, ids, _: quarantine_in_console(actor, QuarantineWrites(memory_ids=ids)), 500
    ),
    "release": BulkChange(
        "Release memories", lambda actor, ids, _: release_memories(actor, ReleaseMemories(memory_ids=ids)), 500
    ),
    # One erasure, so that there is one approval and one certificate.
    "erase": BulkChange("Erase memories", _erase, None),
    "undo_quarantine": BulkChange("Undo quarantines", _to_each(release_quarantine_in_console), 1),
    "undo_replacement": BulkChange("Undo replacements", _to_each(undo_update)),
    "retry": BulkChange("Retry jobs", _to_each(retry_job)),
    "delete_checks": BulkChange("Delete checks", _to_each(delete_check)),
    "revoke": BulkChange("Revoke keys", _to_each(revoke_key)),
}


def change_later(actor: Actor, change: str, ids: list[UUID], arguments: dict[str, Any]) -> Job:
    key, rows = uuid4(), list(map(str, ids))
    bulk_change.enqueue(
        key, change=change, ids=rows, arguments=arguments, member=actor.member_id, workspace=str(actor.workspace_id)
    )
    queued = Job.objects.filter(kind=bulk_change.name, key=str(key))
    queued.update(total=len(ids))
    created = queued.only("id").get()
    audit.record(actor, "job.requested", created.id, change=change, rows=len(ids))
    return created


@job("bulk_change", Queue.MAINTENANCE, max_attempts=3)
def bulk_change(job: Job) -> None:
    """Each batch commits with the job's progress, so none is made twice."""
    change, ids, own = CHANGES[job.payload["change"]], job.payload["ids"], Job.objects.filter(id=job.id)
    while True:
        with tenant_context(job.tenant_id, lock=True):
            done = own.values_list("done", flat=True).get()
            if not (batch := ids[done:][: change.batch]):
                return
            try:
                made = change.apply(_requester(job), list(map(UUID, batch)), job.payload["arguments"])
            except Problem as problem:
                raise JobError(f"Stopped after {done:,} of {len(ids):,}. {explain(problem)}") from None
            own.update(done=done + len(batch))
            if isinstance(made, UUID):
                own.update(payload=job.payload | {"made": str(made)})


def _requester(job: Job) -> Actor:
    """With the role that the member has now: nothing gains rights by waiting."""
    membership = Membership.objects.filter(tenant_id=job.tenant_id, user_id=job.payload["member"]).first()
    if membership is None:
        raise JobError("The member who asked for this has left the tenant.")
    return member_actor(membership, Workspace.objects.get(id=job.payload["workspace"]))
