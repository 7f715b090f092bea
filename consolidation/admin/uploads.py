"""Files on their way in: how far each is, what came of it, and what is to be decided."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from consolidation.mining.uploads import MINE, DecideUpload, confirm_upload, discard_upload, result_of
from consolidation.models import Source
from memories.models import Upload
from memories.uploads import UNFINISHED, visible_uploads
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.models import Scope
from tenants.schema import ById

# By the conflict's code.
CHOICES = {
    "unrelated_source": {
        "keep_both": "Keep both; this one gets a number after its name",
        "replace": "Replace the stored document with this one",
    },
    "similar_source": {
        "replace": "Make this that source's next version, under its name and application",
        "keep_both": "Keep both as sources of their own",
    },
}


class ConfirmUploadAction(RowAction):
    name, label, symbol, is_primary, in_rows = "store", "Store", "check", True, True
    title, button, scope, possible = "Store this file", "Store", Scope.WRITE, Q(status=Upload.Status.REVIEW)

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if choices := CHOICES.get(self.row.result.get("conflict")):
            form.fields["on_conflict"] = forms.ChoiceField(
                label=self.row.error, choices=list(choices.items()), widget=forms.RadioSelect
            )
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        confirm_upload(self.actor, DecideUpload(id=self.row.id, **data))
        return redirect(self.back())


class DiscardUploadAction(RowAction):
    name, label, symbol, takes_many = "discard", "Discard", "close", True
    button, scope, is_dangerous = "Discard", Scope.WRITE, True
    lead = "The file and its result go, and its job stops. Passages that are stored already stay."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        for upload_id in self.ids:
            discard_upload(self.actor, ById(id=upload_id))
        return done(self.request, f"Discarded {self.counted(self.count)}.", display.admin_url(Upload))


@admin.register(Upload)
class UploadAdmin(TenantAdmin):
    lead = "A file is kept only until it is stored. Its result stays here for seven days, as does a file that waits for you."
    empty_text = "Nothing was uploaded in the last seven days."
    list_display = ["file", "state", "outcome", "sent_by", "created_at"]
    list_filter = ["status"]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    search_fields, search_help_text = ["source"], "Part of a name"
    readonly_fields = ["state", "outcome", "application", "person", "sent_by", "created_at"]
    row_actions = [ConfirmUploadAction, DiscardUploadAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Upload]:
        return visible_uploads(actor).filter(purpose=MINE)

    def label(self, row: Upload) -> str:
        return display.name(row.source, 80)

    @admin.display(ordering="source")
    def file(self, row: Upload) -> str:
        return display.with_note(self.label(row), row.error and display.name(row.error, 300))

    @admin.display(description="Status", ordering="status")
    def state(self, row: Upload) -> str:
        mined = result_of(row)
        if row.status == Upload.Status.DONE and mined and mined.refused:
            return display.badge("partly_left_out" if mined.added or mined.unchanged else "left_out")
        return display.badge("needs_a_decision" if row.status == Upload.Status.REVIEW else row.status)

    @admin.display(description="Passages")
    def outcome(self, row: Upload) -> str:
        if row.status == Upload.Status.RUNNING and row.total:
            return display.progress(row.done, row.total, "pages read" if row.unit == "pages" else "")
        if not (mined := result_of(row)):
            return display.NOTHING
        counts = {"added": mined.added, "unchanged": mined.unchanged, "retired": mined.retired}
        if row.status == Upload.Status.REVIEW:
            counts = {"to add": mined.added, "unchanged": mined.unchanged, "to retire": mined.retired}
        counts["erased before"] = mined.erased
        return display.joined((f"{count:,} {name}" for name, count in counts.items() if count), ", ")

    def person(self, row: Upload) -> str:
        return display.name(row.user_id or display.NOTHING)

    def sent_by(self, row: Upload) -> str:
        return current_viewer().name_of(row.member_id, row.agent_id)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        is_live = self.visible_rows(viewer_of(request).actor).filter(UNFINISHED).exists()
        return super().changelist_view(request, {"is_live": is_live})

    def details(self, request: HttpRequest, row: Upload) -> dict[str, Any]:
        placed = {"application__name": row.application or None, "subject__user_id": row.user_id or None}
        stored = admin.site.get_model_admin(Source).get_queryset(request).filter(source=row.source, **placed).first()
        is_live = row.status in (Upload.Status.WAITING, Upload.Status.RUNNING)
        return {"is_live": is_live, "mined": result_of(row), "stored": stored and display.admin_url(stored)}
