"""Imports: uploading a file, following its job, and undoing it."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from erasure.admin.impact import impact_of, large_impact
from erasure.admin.import_review import ReviewImportAction, in_plain_words, rejections
from erasure.admin.memory_actions import MOST_PLANNED
from erasure.imports.background import IMPORT, report_of, stage_for_import, upload_of
from erasure.imports.history import (
    UndoImport,
    discard_import,
    imports_of,
    status_of,
    target_of,
    undo_import_in_console,
    uploads_by_id,
)
from erasure.models import Erasure, Import
from erasure.plan import make_plan
from memories.models import Memory
from memories.uploads import next_upload
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import CascadeForm
from memoryhub.admin.memory_lists import named_memories
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import OperationFormView, done
from memoryhub.bulk import BLOCKED
from tenants.actor import Actor
from tenants.models import Scope
from tenants.problems import StateConflict
from tenants.schema import ById

FORMATS = {"csv": "CSV", "xlsx": "Excel", "json": "JSON", "jsonl": "JSON Lines", "memoryhub": "MemoryHub export"}
FORMATS |= {"mempalace": "MemPalace", "mcp-memory": "MCP memory server"}
UNDER_WAY = ("waiting", "running")


class FileForm(forms.Form):
    file = forms.FileField(help_text="Up to 2 GB; the format is detected. Pack a MemPalace folder as a zip file.")


class UploadForImport(OperationFormView):
    title, button, scope, form_class, is_atomic = "Import a file", "Show a preview", Scope.IMPORT, FileForm, False
    lead = "CSV, Excel, JSON Lines, a MemoryHub export, or the data of mem0, MemPalace, agentsmemory or the MCP server."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        record = stage_for_import(self.actor, data["file"].file, None, data["file"].name)
        return redirect(display.admin_url(record, ReviewImportAction.name))


class UndoImportAction(RowAction):
    name, label, symbol, is_dangerous, in_rows = "undo", "Undo", "undo", True, True
    title, button, scope, form_class = "Undo this import", "Undo the import", Scope.IMPORT, CascadeForm
    lead = (
        "All that it stored is erased, with what was derived from that. What it had replaced is current again, "
        "and corrections that were made since stay. You can then import the file again."
    )
    template_name = "admin/erasure/erase.html"

    @classmethod
    def applies_to(cls, row: Import) -> bool:
        return bool(row.imported) and not row.is_undone

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if self.row.imported <= MOST_PLANNED:
            impact = impact_of(self.actor, make_plan(self.actor, target_of(self.row), cascade=False))
        else:
            memories = named_memories(self.actor).filter(import_id=self.row.id)
            impact = large_impact(self.actor, memories, memories.count()) | {
                "entries": display.Sample([], len(self.row.entry_ids))
            }
        return super().get_context_data(impact=impact, **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if (answer := undo_import_in_console(self.actor, UndoImport(id=self.row.id, **data))).id is None:
            raise StateConflict(BLOCKED)
        return done(self.request, "The erasure that undoes it is requested.", display.admin_url(Erasure(pk=answer.id)))


class DiscardImportAction(RowAction):
    name, label, symbol, is_dangerous = "discard", "Discard the file", "close", True
    title, button, scope = "Discard this file", "Discard", Scope.IMPORT
    lead = "The file goes, and its job stops. What it has stored stays, unless you undo the import."

    @classmethod
    def applies_to(cls, row: Any) -> bool:
        return status_of(row, row.upload if hasattr(row, "upload") else upload_of(row)) in ("review", *UNDER_WAY)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        discard_import(self.actor, ById(id=self.row.id))
        return done(self.request, "The file is discarded.", display.admin_url(Import))


@admin.register(Import)
class ImportAdmin(TenantAdmin):
    lead = "Each can be undone as a whole. A file is kept until it is stored; its name and report, for seven days."
    empty_text = "Nothing has been imported."
    list_display = ["file", "state", "outcome", "sent_by", "created_at"]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    readonly_fields = ["state", "outcome", "sent_by", "created_at", "id"]
    row_actions = [ReviewImportAction, UndoImportAction, DiscardImportAction]
    site_views = [("transfer/import/", UploadForImport, "import_file")]

    def visible_rows(self, actor: Actor) -> QuerySet[Import]:
        return imports_of(actor).defer("undoing__target_ids", "undoing__progress", "undoing__certificate")

    def load_page(self, rows: list[Any]) -> None:
        held = uploads_by_id(rows)
        for row in rows:
            row.upload = held.get(row.id)

    def label(self, row: Any) -> str:
        return display.name((getattr(row, "upload", None) and row.upload.source) or row, 80)

    def file(self, row: Any) -> str:
        return display.with_note(self.label(row), FORMATS.get(row.format, row.format))

    @admin.display(description="Status")
    def state(self, row: Any) -> str:
        status = status_of(row, row.upload)
        if status == "done" and row.skipped:
            status = "partly_left_out" if row.imported or row.unchanged else "left_out"
        return display.badge("needs_a_decision" if status == "review" else status)

    @admin.display(description="Records")
    def outcome(self, row: Any) -> str:
        if status_of(row, row.upload) == "running":
            return display.progress(row.upload.done, row.upload.total)
        counts = {"imported": row.imported, "already there": row.unchanged, "rejected": row.skipped}
        return display.joined((f"{count:,} {name}" for name, count in counts.items() if count), ", ")

    def sent_by(self, row: Import) -> str:
        return current_viewer().name_of(row.member_id, row.agent_id)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        is_live = next_upload(str(viewer_of(request).actor.workspace_id), IMPORT) is not None
        return super().changelist_view(request, {"is_live": is_live})

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        status, report = status_of(row, row.upload), row.upload and report_of(row.upload)
        return {
            "status": status,
            "is_live": status in UNDER_WAY,
            "error": row.upload and row.upload.error and in_plain_words(row.upload.error),
            "report": report,
            "rejected": report and rejections(report),
            "memories": row.imported and not row.is_undone and display.admin_url(Memory, imported=row.id),
        }
