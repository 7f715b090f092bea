"""The page that leads to imports, and exports."""

from typing import Any

from django import forms
from django.http import HttpRequest

from erasure.export.writing import export_workspace
from memoryhub.admin.display import Sample, admin_url
from memoryhub.admin.fields import reason_field
from memoryhub.admin.views import MemberView, OperationFormView
from memoryhub.api.files import export_response
from tenants.models import Event, Scope

SHOWN = 20


class Transfer(MemberView):
    title, template_name = "Import and export", "admin/erasure/transfer.html"
    lead = "Bring memories in from another product or a spreadsheet, or take all of this workspace with you."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        here = self.actor.workspace_id
        events = Event.objects.filter(target_id=here, type__in=["workspace.imported", "workspace.exported"])
        return super().get_context_data(
            earlier=Sample.of(events.order_by("-position"), SHOWN, admin_url(Event, target=here))
        )


class ExportWorkspace(MemberView):
    is_atomic = False

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return export_response(export_workspace(self.actor))


class ReasonForm(forms.Form):
    reason = reason_field("The export holds private text, so the audit trail keeps why you made it.")


class ExportEverything(OperationFormView):
    title, button, scope, form_class, is_atomic = (
        "Export with private text",
        "Download",
        Scope.EXPORT,
        ReasonForm,
        False,
    )

    def perform(self, data: dict[str, Any]) -> Any:
        return export_response(export_workspace(self.actor, data["reason"]))


VIEWS = [
    ("transfer/", Transfer, "transfer"),
    ("transfer/export/", ExportWorkspace, "export_workspace"),
    ("transfer/export/private/", ExportEverything, "export_everything"),
]
