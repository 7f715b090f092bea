"""Exporting all that is held about a person, after a preview in which others' details can be withheld."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpResponse

from erasure import access
from memoryhub.admin.actions import RowAction
from memoryhub.admin.fields import LinesField, reason_field
from memoryhub.admin.reveal import Reveal, reveal_text
from memoryhub.admin.views import download
from tenants.models import Scope

SECTIONS = ("About them", "Name them, and are about no one", "Recent messages", "Queries", "Their requests", "Checks")


class IdsField(forms.TypedMultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """Accept any id: the checkboxes are made from the preview, and an unknown id simply withholds nothing."""
        return True


class ExportForm(forms.Form):
    format = forms.ChoiceField(
        choices=[("html", "A page that the person can read"), ("json", "JSON, for another system")],
        initial="html",
        widget=forms.RadioSelect,
    )
    black_out = LinesField(
        label="Words to black out",
        max_length=5_000,
        help_text="Other people's names and numbers, one to a line. Give a first name its own line too.",
    )
    reason = reason_field("The export holds private text too, so the audit trail keeps why you made it.")
    withhold = IdsField(required=False, coerce=forms.UUIDField().clean)


class ExportPersonAction(RowAction):
    name, label, symbol = "export", "Export", "download"
    title, scope, form_class = "Export a person's data", Scope.GOVERN, ExportForm
    lead = "All that this tenant holds about them. Preview it, to withhold what belongs to others."
    template_name = "admin/erasure/export.html"

    def person(self) -> tuple[Sequence[str], Sequence[str]]:
        """Their userIds, and their other names."""
        return [self.row.user_id], []

    def exported(self, export: access.PersonExport, format: str) -> None:
        access.record_export(self.actor, self.person()[0], export)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        whole = access.collect_export(self.actor, *self.person())
        reveal_text(self.actor, Reveal(id=self.row.id, reason=data["reason"]))
        if "preview" in self.request.POST:
            shown = access.redacted_export(whole, [], data["black_out"])
            shown.memories = access.worth_reading(shown.memories)
            sections = {label: getattr(shown, name) for label, name in zip(SECTIONS, access.ITEMS, strict=True)}
            context = {
                "sections": sections,
                "withheld": data["withhold"],
                "about_others": len(whole.mentions) - len(whole.mentioned_in),
            }
            return self.render_to_response(self.get_context_data(**context))
        export = access.redacted_export(whole, data["withhold"], data["black_out"])
        self.exported(export, data["format"])
        name = f"person-{str(self.row.id)[:8]}.{data['format']}"
        if data["format"] == "html":
            return download(access.as_page(export), name, "text/html; charset=utf-8")
        return download(export.model_dump_json(indent=2, exclude={"html"}), name, "application/json")
