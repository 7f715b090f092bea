"""The steps of answering a privacy request: review mentions, export or erase, and close."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect

from erasure import desk
from erasure.access import PersonExport
from erasure.admin.exporting import ExportPersonAction
from erasure.admin.impact import impact_of
from erasure.mentions import ReviewMentions, can_be_redacted, mentions_left, review_mentions, unreviewed_mentions
from erasure.models import PrivacyRequest, Reach
from erasure.plan import make_plan
from erasure.targets import Target
from memoryhub.admin.actions import RowAction
from memoryhub.admin.display import Sample, counted
from memoryhub.admin.fields import CascadeForm
from tenants.models import Scope
from tenants.problems import Invalid

AT_ONCE = 50
DECISIONS = {"keep": "Keep", "redact": "Redact the name", "erase": "Erase"}
LETTER = ("letter", "A written answer")
OPEN = Q(closed_at=None)


class ReviewMentionsAction(RowAction):
    name, label, symbol, possible = "mentions", "Review mentions", "fact_check", OPEN
    title, button, scope = "Review mentions", "Apply", Scope.GOVERN
    lead = "These name the person without being about them. Redacting and erasing cannot be undone."
    template_name = "admin/erasure/privacyrequest/mentions.html"

    def get_form(self, form_class: Any = None) -> forms.Form:
        form = super().get_form()
        self.mentions = Sample.of(unreviewed_mentions(self.actor, self.row), AT_ONCE)
        for memory in self.mentions.rows:
            offered = [each for each in DECISIONS.items() if each[0] != "redact" or can_be_redacted(memory)]
            form.fields[str(memory.id)] = forms.ChoiceField(
                label="Decision", choices=offered, widget=forms.RadioSelect, required=False
            )
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(holds=desk.holds_on_person(self.row), **kwargs)
        return context | {"rows": list(zip(self.mentions.rows, context["form"], strict=True))}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        decisions: dict[Any, Any] = {memory_id: decision for memory_id, decision in data.items() if decision}
        if not decisions:
            raise Invalid("Decide on at least one.")
        review_mentions(self.actor, ReviewMentions(id=self.row.id, decisions=decisions))
        response = self.finish(f"Reviewed {counted(len(decisions), 'mention')}.")
        return redirect(self.request.path) if self.mentions.total > len(decisions) else response


class ExportForRequestAction(ExportPersonAction):
    label, possible = (
        "Export their data",
        OPEN & Q(kind__in=[PrivacyRequest.Kind.ACCESS, PrivacyRequest.Kind.CORRECTION]),
    )

    def person(self) -> tuple[Sequence[str], Sequence[str]]:
        desk.require_reviewed(self.actor, self.row)
        return self.row.user_ids, self.row.names

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(left=mentions_left(self.actor, self.row), **kwargs)

    def get_initial(self) -> dict[str, Any]:
        return {"reason": f"Request {self.row}"}

    def exported(self, export: PersonExport, format: str) -> None:
        super().exported(export, format)
        count = len(export.memories) + len(export.mentioned_in)
        desk.note_sent(self.actor, desk.open_request(self.row.id), format, memories=count, withheld=export.withheld)


class CarryOutErasureAction(RowAction):
    name, label, symbol, is_dangerous = "erase", "Erase their data", "delete", True
    title, button, scope, form_class = "Erase their data", "Request erasure", Scope.GOVERN, CascadeForm
    lead = "Each of their userIds is erased from every workspace."
    # A finished erasure takes its userId off the request.
    possible = OPEN & Q(kind=PrivacyRequest.Kind.ERASURE) & ~(Q(user_ids=[]) & ~Q(erasure_ids=[]))
    template_name = "admin/erasure/privacyrequest/erase.html"

    @classmethod
    def page_button(cls, row: PrivacyRequest) -> str:
        return "" if row.erasure_ids and not desk.ids_to_erase(row) else super().page_button(row)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        plans = {
            each: make_plan(self.actor, Target(Reach.PERSON, None, each), cascade=False)
            for each in desk.ids_to_erase(self.row)
        }
        impacts = {each: impact_of(self.actor, plan) for each, plan in plans.items()}
        unanswered = PrivacyRequest.objects.filter(
            OPEN, kind=PrivacyRequest.Kind.ACCESS, sent=[], user_ids__overlap=self.row.user_ids
        )
        left, unheld = mentions_left(self.actor, self.row), desk.ids_outside_holds(self.row)
        return super().get_context_data(impacts=impacts, unanswered=unanswered, left=left, unheld=unheld, **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        desk.carry_out_erasure(self.actor, desk.CarryOutErasure(id=self.row.id, **data))
        return self.finish("The erasure is requested.")


class CloseForm(forms.Form):
    status = forms.ChoiceField(label="It was", choices=PrivacyRequest.Status.choices[1:], widget=forms.RadioSelect)
    sent = forms.MultipleChoiceField(
        label="You sent them",
        choices=[("certificate", "The certificate of erasure"), LETTER],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    forget_person = forms.BooleanField(
        required=False, label="Remove their ids, names and your notes", help_text="An answered erasure always does."
    )


class CloseRequestAction(RowAction):
    name, label, symbol, possible = "close", "Close", "task_alt", OPEN
    title, button, scope, form_class = "Close this request", "Close the request", Scope.GOVERN, CloseForm

    def get_form(self, form_class: Any = None) -> forms.Form:
        form = super().get_form()
        if self.request.method == "GET" and not self.row.erasure_ids:
            form.fields["sent"].choices = [LETTER]
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        desk.close_request(self.actor, desk.CloseRequest(id=self.row.id, **data))
        return self.finish("The request is closed.")
