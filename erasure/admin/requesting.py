"""Asking for the erasure of a person, a run, an application, a source, or everything."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from erasure.admin.impact import impact_of, whole_impact
from erasure.models import Erasure, Reach
from erasure.names import name_warnings
from erasure.people import mentioning
from erasure.plan import make_plan
from erasure.requests import Erase, EraseInConsole, erase, erase_in_console
from erasure.shapes import ErasureAnswer
from erasure.targets import Target
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.fields import PEOPLE, CascadeForm, name_field, suggestions_at
from memoryhub.admin.views import OperationFormView, done
from memoryhub.bulk import BLOCKED
from tenants.models import Scope
from tenants.problems import Invalid, StateConflict

FIELD_OF_REACH = {"person": "user_id", "run": "run_id", "application": "application", "source": "source"}


def _requested(request: HttpRequest, answer: ErasureAnswer) -> HttpResponse:
    if answer.id is None:
        raise StateConflict(BLOCKED)
    return done(request, "The erasure is requested.", display.admin_url(Erasure(pk=answer.id)))


class ErasureForm(CascadeForm):
    reference = name_field(
        help_text="Optional: a ticket or case number. The certificate repeats it, so put no name in it."
    )


class WhatToErase(forms.Form):
    reach = forms.ChoiceField(
        label="Erase a", choices=[(each, each.title()) for each in FIELD_OF_REACH], required=False
    )
    q = forms.CharField(
        label="Its userId, runId or name",
        max_length=2_048,
        required=False,
        widget=forms.TextInput({"data-suggest": suggestions_at(PEOPLE)}),
    )


class RequestErasure(OperationFormView):
    title, button, scope, is_dangerous = "Request an erasure", "Request erasure", Scope.GOVERN, True
    template_name, form_class = "admin/erasure/erasure/request.html", ErasureForm
    lead = "A person is erased from every workspace; a run, application or source, from this one."

    def load(self) -> None:
        self.what = WhatToErase(self.request.GET)
        self.what.full_clean()
        self.reach, self.name = self.what.cleaned_data.get("reach") or "person", self.what.cleaned_data.get("q", "")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if self.name:
            target = Target(self.reach, None if self.reach == "person" else self.actor.workspace_id, self.name)
            kwargs["impact"] = impact_of(self.actor, make_plan(self.actor, target, cascade=False))
            kwargs["warnings"] = name_warnings(self.actor, target)
        return super().get_context_data(**kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if not self.name:
            raise Invalid("Name what to erase.")
        if self.reach == "person":
            answer = erase_in_console(self.actor, EraseInConsole(reach="person", user_id=self.name, **data))
        else:
            answer = erase(self.actor, Erase(**{FIELD_OF_REACH[self.reach]: self.name} | data))
        return _requested(self.request, answer)


class ErasePersonAction(RowAction):
    name, label, symbol, is_dangerous = "erase", "Erase", "delete", True
    title, button, scope, form_class = "Erase a person", "Request erasure", Scope.GOVERN, ErasureForm
    template_name = "admin/erasure/erase.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        plan = make_plan(self.actor, Target(Reach.PERSON, None, self.row.user_id), cascade=False)
        lead = f"This erases {self.row} from every workspace, and cannot be undone."
        warnings = name_warnings(self.actor, Target(Reach.PERSON, None, self.row.user_id))
        if mentions := mentioning(self.row.user_id).count():
            warnings.append(
                f"Also named in {display.counted(mentions, 'other memory')}, which stay. Log a request to review them."
            )
        return super().get_context_data(impact=impact_of(self.actor, plan), lead=lead, warnings=warnings, **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        request = EraseInConsole(reach="person", user_id=self.row.user_id, **data)
        return _requested(self.request, erase_in_console(self.actor, request))


class EraseAllForm(forms.Form):
    reach = forms.ChoiceField(label="Erase all memories of", initial="workspace", widget=forms.RadioSelect)
    name = forms.CharField(label="To confirm, type the name of that workspace or tenant", max_length=256)


class EraseAllAction(RowAction):
    name, label, symbol, is_dangerous = "erase", "Erase everything", "delete_forever", True
    title, button, scope, form_class = label, label, Scope.OWN, EraseAllForm
    lead, template_name = "This cannot be undone.", "admin/operation.html"

    def get_form(self, form_class: Any = None) -> Any:
        form: Any = super().get_form()
        own, every = (
            display.counted(whole_impact(self.actor, each)["total"], "memory") for each in (self.row.id, None)
        )
        form.fields["reach"].choices = [
            ("workspace", f"the workspace {self.row}: {own}, and its session entries"),
            ("tenant", f"every workspace of the tenant {self.viewer.tenant}: {every}, and all session entries"),
        ]
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if data["name"] != str(self.viewer.tenant if data["reach"] == "tenant" else self.row).strip():
            raise Invalid(f"That is not the name of this {data['reach']}.")
        request = EraseInConsole(reach=data["reach"], cascade=True)
        return _requested(self.request, erase_in_console(self.actor.in_workspace(self.row), request))
