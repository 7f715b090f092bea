"""Pages beside the admin's own, and the answers that they share with it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.views.generic import FormView, TemplateView
from pydantic import ValidationError

from memoryhub.admin.viewer import viewer_of
from memoryhub.admin.wording import show_refusal
from tenants.context import current_tenant_id, tenant_context
from tenants.models import Scope
from tenants.problems import Problem, StateConflict

REMEMBERED_FORMS = 50


class MemberView(TemplateView):
    """A page for the members whose role has `scope`. Its template gets it as `view`."""

    title = ""
    lead = ""
    scope: str = Scope.READ
    # Turn it off for long work that commits as it goes. The view then opens its own tenant contexts.
    is_atomic = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.viewer = viewer_of(request)
        self.actor = self.viewer.actor
        self.viewer.require(self.scope)
        self.load()
        return super().dispatch(request, *args, **kwargs)

    def load(self) -> None:
        """Find what the address names."""

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {"title": self.title, "lead": self.lead} | super().get_context_data(**kwargs)


class OperationFormView(MemberView, FormView[Any]):
    """A form that calls an operation, and shows its refusal."""

    template_name = "admin/operation.html"
    form_class: Any = forms.Form
    button = "Save"
    is_dangerous = False

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        raise NotImplementedError

    def get_initial(self) -> dict[str, Any]:
        return self.request.GET.dict()

    def form_valid(self, form: forms.BaseForm) -> HttpResponse:
        try:
            if not self.is_atomic:
                return self.perform(form.cleaned_data)
            # A savepoint, so that a refusal also undoes the operations before it.
            with tenant_context(current_tenant_id()):
                return self.perform(form.cleaned_data)
        except (Problem, ValidationError) as refusal:
            return self.form_invalid(form, show_refusal(form, refusal))

    def form_invalid(self, form: forms.BaseForm, status: int = 400) -> HttpResponse:
        return self.render_to_response(self.get_context_data(form=form), status=status)


def done(request: HttpRequest, message: str, address: str, level: int = messages.SUCCESS) -> HttpResponse:
    """The message travels in a cookie, so it never holds users' text."""
    messages.add_message(request, level, message)
    return redirect(address)


def done_with_warnings(request: HttpRequest, message: str, address: str, warnings: list[str]) -> HttpResponse:
    """Warnings may name people, so they get a page of their own, and no cookie."""
    if not warnings:
        return done(request, message, address)
    return _answer_once(
        request, "admin/warnings.html", {"title": message.rstrip("."), "warnings": warnings, "back": address}
    )


def show_secret(request: HttpRequest, title: str, secret: str, **context: Any) -> HttpResponse:
    return _answer_once(request, "admin/secret.html", {"title": title, "secret": secret, **context})


def _answer_once(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render a result that cannot survive a redirect, such as a secret.

    The form's token is spent, so that a reload does nothing.
    """
    if token := request.POST.get("form_token", "")[:64]:
        request.session["spent_forms"] = [*request.session.get("spent_forms", []), token][-REMEMBERED_FORMS:]
    return TemplateResponse(request, template, context)


def refuse_replays(request: HttpRequest) -> None:
    if request.POST.get("form_token") in request.session.get("spent_forms", []):
        raise StateConflict("This form was sent before, so nothing was done again. Its answer is shown only once.")


def download(content: str | bytes, filename: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, filename)
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
