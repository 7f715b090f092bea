"""Listing imports, following one, and undoing it."""

from typing import Literal, Self
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from erasure.imports.background import report_of, upload_of
from erasure.imports.importing import require_importer
from erasure.imports.shapes import ImportReport
from erasure.models import Erasure, Import, Reach
from erasure.plan import make_plan
from erasure.proof.certificate import warnings_of
from erasure.requests import CASCADE, answer_for, open_erasure
from erasure.shapes import ErasureAnswer
from erasure.targets import Target
from memories.models import Memory, Upload
from tenants import audit
from tenants.actor import ANY_SCOPE, Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound, StateConflict
from tenants.schema import ById, Output, Time

ImportStatus = Literal["review", "waiting", "running", "done", "failed", "incomplete", "undoing", "undone"]


class ImportView(Output):
    id: UUID
    status: ImportStatus = Field(
        description="`incomplete`: it was interrupted, or its caller is still waiting for it. Send the file again to finish."
    )
    format: str
    imported: int
    unchanged: int
    skipped: int
    done: int = Field(description="Of a job: the records that have been read.")
    total: int = Field(description="Of a job: the records in the file, or 0 while that is not known.")
    error: str | None
    report: ImportReport | None = Field(description="Of a job, for seven days. Lists leave it out.")
    erasure_id: UUID | None = Field(description="The erasure that undoes it.")
    created_at: Time

    @classmethod
    def of(cls, record: Import, upload: Upload | None, report: ImportReport | None = None) -> Self:
        return cls.from_row(
            record,
            status=status_of(record, upload),
            done=upload.done if upload else 0,
            total=upload.total if upload else 0,
            error=(upload and upload.error) or None,
            report=report,
            erasure_id=record.undoing_id if record.is_undone else None,
        )


class UndoImport(ById):
    cascade: bool = CASCADE
    dry_run: bool = Field(False, description="Only say what would go, and what blocks it.")


def status_of(record: Import, upload: Upload | None) -> str:
    if record.undoing and record.is_undone:
        return "undone" if record.undoing.status == Erasure.Status.COMPLETE else "undoing"
    return upload.status if upload else "done" if record.finished_at else "incomplete"


def imports_of(actor: Actor) -> QuerySet[Import]:
    actor.require_unbound()
    return Import.objects.filter(workspace_id=actor.workspace_id).select_related("undoing")


def uploads_by_id(records: list[Import]) -> dict[UUID, Upload]:
    return Upload.objects.filter(erasure_id=None).defer("result", "names").in_bulk([record.id for record in records])


def _access_import(actor: Actor, import_id: UUID) -> Import:
    if record := imports_of(actor).filter(id=import_id).first():
        return record
    raise NotFound("No import has this id.")


@operation("GET /v1/imports", scope=Scope.GOVERN)
def list_imports(actor: Actor, request: Paged) -> Page[ImportView]:
    """The workspace's imports, newest first."""
    page, cursor = paginate(imports_of(actor), request, by="created_at")
    held = uploads_by_id(page)
    return Page[ImportView](items=[ImportView.of(record, held.get(record.id)) for record in page], next_cursor=cursor)


@operation("GET /v1/imports/{id}", scope=Scope.GOVERN)
def get_import(actor: Actor, request: ById) -> ImportView:
    """How far an import has come, and what came of it."""
    upload = upload_of(record := _access_import(actor, request.id))
    return ImportView.of(record, upload, report_of(upload) if upload else None)


@operation("POST /v1/imports/{id}/undo", scope=Scope.GOVERN, statuses=(202, 200, 409), destructive=True, free=True)
def undo_import(actor: Actor, request: UndoImport) -> ErasureAnswer:
    """Stop an import, and erase what it stored and what was derived from that. What it had replaced is current again.

    Holds and approval apply as to any erasure. Afterwards the file can be imported again.
    """
    return undo_import_in_console(actor, request)


@operation(scope=ANY_SCOPE, read_only=False, destructive=True, free=True)
def undo_import_in_console(actor: Actor, request: UndoImport) -> ErasureAnswer:
    """Whoever may import may undo it."""
    require_importer(actor)
    record = _access_import(actor, request.id)
    if record.undoing and record.is_undone:
        return ErasureAnswer(id=record.undoing.id, status=record.undoing.status, warnings=warnings_of(record.undoing))
    plan = make_plan(actor, target := target_of(record), cascade=request.cascade)
    answer = answer_for(plan)
    if request.dry_run or plan.blockers:
        return answer if request.dry_run else answer.model_copy(update={"status": "blocked"})
    Upload.objects.filter(id=record.id, erasure_id=None).delete()
    erasure = open_erasure(actor, target, plan, request.cascade, digests=[])
    Import.objects.filter(id=record.id).update(undoing=erasure)
    return answer.model_copy(update={"id": erasure.id, "status": str(erasure.status), "warnings": warnings_of(erasure)})


def target_of(record: Import) -> Target:
    memory_ids = Memory.objects.filter(import_id=record.id).values_list("id", flat=True)
    return Target(Reach.IMPORT, record.workspace_id, ids=[*memory_ids, *record.entry_ids])


@operation(scope=Scope.IMPORT, destructive=True)
def discard_import(actor: Actor, request: ById) -> ImportView:
    """Drop an import's file, and stop its job. What it has stored stays."""
    record = _access_import(actor, request.id)
    if not Upload.objects.filter(id=record.id, erasure_id=None).delete()[0]:
        raise StateConflict("This import has no file any more.")
    audit.record(actor, "upload.discarded", record.id)
    Import.objects.filter(id=record.id, imported=0).delete()
    return ImportView.of(record, None)
