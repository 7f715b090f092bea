"""The erasure queue, the review of one request, and its certificate."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from erasure.admin import transfer
from erasure.admin.impact import impact_of, whole_impact
from erasure.admin.requesting import RequestErasure
from erasure.cancelling import Cancel, cancel_erasure
from erasure.models import Erasure
from erasure.papers import certificate_paper
from erasure.plan import plan_of
from erasure.proof.certificate import warnings_of
from erasure.purge.job import purge_erasure
from erasure.requests import Reject, approve_erasure, reject_erasure, requesting_member
from erasure.targets import EVERYTHING
from erasure.tracking import erasures_of_person, get_certificate, visible_erasures
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import reason_field
from memoryhub.admin.memory_lists import sample_of
from memoryhub.admin.navigation import OPEN_ERASURES
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import MemberView, download
from tenants.actor import Actor
from tenants.models import Job, Scope
from tenants.schema import ById

MOST_MENTIONS = 200


def _impact(actor: Actor, erasure: Erasure) -> dict[str, Any]:
    if erasure.reach in EVERYTHING:
        return whole_impact(actor, None if erasure.all_workspaces else erasure.workspace_id)
    return impact_of(actor, plan_of(actor, erasure))


class ReviewErasureAction(RowAction):
    scope, possible = Scope.GOVERN, Q(status=Erasure.Status.AWAITING_REVIEW)


class ApproveErasureAction(ReviewErasureAction):
    name, label, symbol, is_primary, is_dangerous = "approve", "Approve", "check", True, True
    title, button, template_name = "Approve this erasure", "Approve and erase", "admin/erasure/erase.html"
    lead = "It takes what matches now, and cannot be undone."

    @classmethod
    def page_button(cls, row: Erasure) -> str:
        return "" if requesting_member(row) == current_viewer().actor.member_id else super().page_button(row)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(impact=_impact(self.actor, self.row), **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        approve_erasure(self.actor, ById(id=self.row.id))
        return self.finish("Approved.")


class RejectForm(forms.Form):
    reason = reason_field("Whoever asked can read it.")


class RejectErasureAction(ReviewErasureAction):
    name, label, symbol = "reject", "Reject", "close"
    title, button, form_class = "Reject this erasure", "Reject", RejectForm

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        reject_erasure(self.actor, Reject(id=self.row.id, **data))
        return self.finish("Rejected.")


class CancelForm(forms.Form):
    reason = reason_field("Whoever asked can read it.")


class CancelErasureAction(RowAction):
    name, label, symbol, possible = "cancel", "Cancel it", "undo", Q(status__in=Erasure.WAITING, irreversible_at=None)
    title, button, scope, form_class = "Cancel this erasure", "Keep the data", Scope.GOVERN, CancelForm
    lead = "Nothing is erased, and what it had hidden from agents comes back."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        cancel_erasure(self.actor, Cancel(id=self.row.id, **data))
        return self.finish("The erasure is cancelled.")


class CertificatePage(MemberView):
    title, template_name = "Certificate", "admin/erasure/erasure/certificate.html"

    def load(self) -> None:
        self.erasure = get_object_or_404(visible_erasures(self.actor), id=self.kwargs["id"])
        self.certificate = get_certificate(self.actor, ById(id=self.erasure.id))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(erasure=self.erasure, **certificate_paper(self.erasure))


class CertificateFile(CertificatePage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        content = self.certificate.model_dump_json(indent=2)
        return download(content, f"certificate-{self.erasure.id}.json", "application/json")


@admin.register(Erasure)
class ErasureAdmin(TenantAdmin):
    lead = "Requests to erase, in every workspace of this tenant. Those that wait come first, the soonest due on top."
    empty_text = "No erasure has been requested."
    list_display = ["what", "reference", "status", "due", "asked_by", "requested_at"]
    list_filter = ["status", "reach"]
    date_hierarchy = "requested_at"
    search_fields, search_help_text = (
        ["target_name", "reference"],
        "A name, a reference, an id, or the exact userId of someone erased",
    )
    readonly_fields = ["reference", "due", "reaches", "dependents", "recipients", "id"]
    row_actions = [CancelErasureAction, RejectErasureAction, ApproveErasureAction]
    views = [
        ("add/", RequestErasure, "add"),
        ("<uuid:id>/certificate/", CertificatePage, "certificate"),
        ("<uuid:id>/certificate.json", CertificateFile, "certificate_file"),
    ]
    site_views = transfer.VIEWS
    add_scope, add_title = Scope.GOVERN, RequestErasure.title

    def get_ordering(self, request: HttpRequest) -> Any:
        return [Case(When(status__in=OPEN_ERASURES, then="due_at")).asc(nulls_last=True), "-requested_at"]

    def visible_rows(self, actor: Actor) -> QuerySet[Erasure]:
        return visible_erasures(actor).defer("target_ids", "progress", "certificate")

    def search(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        by_hash = erasures_of_person(viewer_of(request).actor, term)
        return super().search(request, queryset, term) | queryset.filter(id__in=by_hash.values("id"))

    def label(self, row: Erasure) -> str:
        return display.joined([display.words(row.reach), display.name(row.target_name or f"erasure {str(row.id)[:8]}")])

    def summary(self, row: Erasure) -> str:
        return display.with_note(display.link(row), display.words(row.status), display.when(row.requested_at))

    def what(self, row: Erasure) -> str:
        return display.with_note(self.label(row), row.total and display.counted(row.total, "memory"))

    @admin.display(ordering="due_at")
    def due(self, row: Erasure) -> str:
        return (
            display.days_left(row.due_at) if row.status in (*OPEN_ERASURES, Erasure.Status.PENDING) else display.NOTHING
        )

    def asked_by(self, row: Erasure) -> str:
        return display.name(current_viewer().name_of(row.member_id, row.agent_id))

    def reaches(self, row: Erasure) -> str:
        return "Every workspace" if row.all_workspaces else display.name(row.workspace)

    def dependents(self, row: Erasure) -> str:
        return "Erased too" if row.cascade else "Kept"

    @admin.display(description="Had reached")
    def recipients(self, row: Erasure) -> str:
        if row.status in Erasure.WAITING and not row.recipient_ids:
            return "Listed once it is purged"
        return display.joined(sorted(filter(None, map(current_viewer().agents.get, row.recipient_ids))), ", ")

    def details(self, request: HttpRequest, row: Erasure) -> dict[str, Any]:
        viewer = viewer_of(request)
        is_ahead = row.status in (Erasure.Status.AWAITING_REVIEW, Erasure.Status.HELD)
        return {
            "erasure": row,
            "impact": _impact(viewer.actor, row) if is_ahead else None,
            "requester": self.asked_by(row),
            "reviewer": row.reviewer_id and viewer.username(row.reviewer_id),
            "is_own": requesting_member(row) == viewer.actor.member_id,
            "warnings": warnings_of(row),
            "job": Job.objects.filter(kind=purge_erasure.name, key=str(row.id)).exclude(error="").first(),
            "mentions": sample_of(viewer.actor, row.mention_ids, MOST_MENTIONS),
        }
