"""The erasure queue, the review of one request, and its certificate."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from erasure.models import Erasure
from erasure.plan import make_plan, plan_of
from erasure.requests import Erase, EraseInConsole, Reject, approve_erasure, erase, erase_in_console, reject_erasure
from erasure.targets import EVERYTHING, Target
from erasure.tracking import get_certificate, visible_erasures
from memoryhub.console.attention import OPEN_ERASURES
from memoryhub.console.fields import CascadeForm, any_of, reason_field
from memoryhub.console.impact import BLOCKED, impact_tree, whole_impact
from memoryhub.console.lookups import memories_among, usernames
from memoryhub.console.pages import PAGE_SIZE, Action, Page, download, route
from tenants.models import Agent, Job, Scope
from tenants.problems import Conflict
from tenants.schema import ById

FIELD_OF_REACH = {"person": "user_id", "run": "run_id", "application": "application", "source": "source"}


def requesters(erasures: list[Erasure]) -> dict[Any, str]:
    members = usernames(erasure.member_id for erasure in erasures)
    agents = dict(Agent.objects.filter(id__in=[each.agent_id for each in erasures]).values_list("id", "name"))
    return {each.id: members.get(each.member_id) or agents.get(each.agent_id) or "MemoryHub" for each in erasures}  # type: ignore[arg-type]


class ErasureFilters(forms.Form):
    status = any_of(Erasure.Status.choices)


@route("erasures/", "erasures")
class Erasures(Page):
    title, section, template, filter_class = "Erasures", "erasures", "console/erasures.html", ErasureFilters
    lead = "Requests to erase, in every workspace of this tenant."

    def context(self) -> dict[str, Any]:
        erasures = visible_erasures(self.actor).defer("target_ids", "progress", "certificate")
        due = list(erasures.filter(status__in=OPEN_ERASURES).order_by("due_at")[:PAGE_SIZE])
        page = self.paged(
            erasures.filter(status=self.wanted["status"]) if self.wanted.get("status") else erasures, "requested_at"
        )
        return page | {"due": due, "requesters": requesters(due + page["rows"])}


class AboutErasure(Page):
    section = "erasures"

    def load(self) -> None:
        self.erasure = self.one(visible_erasures(self.actor).select_related("workspace"))

    def impact(self) -> dict[str, Any]:
        if self.erasure.reach in EVERYTHING:
            return whole_impact(self.actor, None if self.erasure.all_workspaces else self.erasure.workspace_id)
        return impact_tree(self.actor, plan_of(self.actor, self.erasure))


@route("erasures/<uuid:id>/", "erasure")
class ErasurePage(AboutErasure):
    title, template = "Erasure", "console/erasure.html"

    def context(self) -> dict[str, Any]:
        erasure = self.erasure
        is_ahead = erasure.status in (Erasure.Status.AWAITING_REVIEW, Erasure.Status.HELD)
        return {
            "erasure": erasure,
            "impact": self.impact() if is_ahead else None,
            "requester": requesters([erasure])[erasure.id],
            "reviewer": usernames([erasure.reviewer_id]).get(erasure.reviewer_id),
            "is_own": erasure.member_id == self.actor.member_id,
            "job": Job.objects.filter(kind="purge_erasure", key=str(erasure.id)).exclude(error="").first(),
            "mentions": memories_among(self.actor, erasure.mention_ids, PAGE_SIZE),
            "recipients": Agent.objects.filter(id__in=erasure.recipient_ids).order_by("name"),
        }


@route("erasures/<uuid:id>/approve/", "approve_erasure")
class Approve(AboutErasure, Action):
    title, button, scope, template, is_dangerous = (
        "Approve this erasure",
        "Approve and erase",
        Scope.GOVERN,
        "console/erase.html",
        True,
    )
    lead = "It takes what matches now, and cannot be undone."

    def context(self) -> dict[str, Any]:
        return {"impact": self.impact()}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        approve_erasure(self.actor, ById(id=self.erasure.id))
        return self.done("Approved.", "erasure", self.erasure.id)


class RejectForm(forms.Form):
    reason = reason_field("Whoever asked can read it.")


@route("erasures/<uuid:id>/reject/", "reject_erasure")
class RejectErasure(AboutErasure, Action):
    title, button, scope, form_class = "Reject this erasure", "Reject", Scope.GOVERN, RejectForm

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        reject_erasure(self.actor, Reject(id=self.erasure.id, **data))
        return self.done("Rejected.", "erasure", self.erasure.id)


@route("erasures/<uuid:id>/certificate/", "certificate")
class CertificatePage(AboutErasure):
    title, template = "Certificate", "console/certificate.html"

    def context(self) -> dict[str, Any]:
        return {"erasure": self.erasure, "certificate": get_certificate(self.actor, ById(id=self.erasure.id))}


@route("erasures/<uuid:id>/certificate.json", "certificate_file")
class CertificateFile(AboutErasure):
    def get(self, request: HttpRequest) -> HttpResponse:
        certificate = get_certificate(self.actor, ById(id=self.erasure.id))
        return download(
            certificate.model_dump_json(indent=2), f"certificate-{self.erasure.id}.json", "application/json"
        )


class WhatToErase(forms.Form):
    reach = forms.ChoiceField(
        label="Erase a", choices=[(reach, reach.title()) for reach in FIELD_OF_REACH], required=False
    )
    q = forms.CharField(label="Its userId, runId or name", max_length=2_048, required=False)


@route("erasures/new/", "request_erasure")
class RequestErasure(Action):
    title, button, section, scope, is_dangerous = (
        "Request an erasure",
        "Request erasure",
        "erasures",
        Scope.GOVERN,
        True,
    )
    template, filter_class, form_class = "console/request_erasure.html", WhatToErase, CascadeForm
    lead = "A person is erased from every workspace; a run, application or source, from this one."

    def load(self) -> None:
        self.reach, self.name = self.wanted.get("reach") or "person", self.wanted.get("q", "")

    def context(self) -> dict[str, Any]:
        if not self.name:
            return {}
        target = Target(self.reach, None if self.reach == "person" else self.actor.workspace_id, self.name)
        return {"impact": impact_tree(self.actor, make_plan(self.actor, target, cascade=False))}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if self.reach == "person":
            answer = erase_in_console(self.actor, EraseInConsole(reach="person", user_id=self.name, **data))
        else:
            answer = erase(self.actor, Erase(**{FIELD_OF_REACH[self.reach]: self.name} | data))
        if answer.id is None:
            raise Conflict(BLOCKED)
        return self.done("The erasure is requested.", "erasure", answer.id)
