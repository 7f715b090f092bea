"""What every screen is built on: a `Page` shows something, and an `Action` asks for a form and calls an operation."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views import View
from pydantic import ValidationError

from memoryhub.console import navigation
from memoryhub.console.attention import waiting
from memoryhub.console.viewer import Viewer, zone_of
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.paging import Paged, paginate
from tenants.problems import Conflict, NotFound, Problem

PAGE_SIZE = 40
ROUTES: dict[str, tuple[str, type["Page"]]] = {}

Row = TypeVar("Row", bound=Model)
Routed = TypeVar("Routed", bound=type["Page"])


def route(address: str, name: str) -> Callable[[Routed], Routed]:
    """Serve the page at /admin/ADDRESS, as the URL `admin:NAME`."""

    def register(page: Routed) -> Routed:
        ROUTES[name] = (address, page)
        return page

    return register


class Page(View):
    title = ""
    lead = ""
    template = ""
    # The sidebar entry that it belongs under.
    section = ""
    scope: str = Scope.READ
    # Bound to the query string; `self.wanted` is what it understood.
    filter_class: type[forms.Form] | None = None

    def load(self) -> None:
        """Find what the address names. It runs in the tenant context."""

    def compute(self) -> None:
        """Work that waits for a model. It runs outside any transaction."""

    def context(self) -> dict[str, Any]:
        """It runs, and the template renders, in the tenant context."""
        return {}

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with timezone.override(zone_of(request)):
            try:
                return self._answer(request)
            except Problem as problem:
                # Without the tenant, as while it moves, there is no sidebar to show.
                context = {"title": problem.title, "notice": problem.detail}
                return render(request, "console/notice.html", context, status=problem.status)

    def _answer(self, request: HttpRequest) -> HttpResponseBase:
        self.viewer = Viewer(request)
        self.actor = self.viewer.actor
        try:
            self.actor.require(self.scope)
            with tenant_context(self.actor.tenant_id):
                self.filters = self.filter_class(request.GET) if self.filter_class else None
                if self.filters:
                    self.filters.full_clean()
                self.wanted: dict[str, Any] = self.filters.cleaned_data if self.filters else {}
                self.load()
            return super().dispatch(request)
        except Problem as problem:
            self.title, self.lead = problem.title, ""
            return self.show("console/problem.html", problem.document, status=problem.status)

    def get(self, request: HttpRequest) -> HttpResponse:
        self.compute()
        return self.show(self.template, self.context)

    def show(self, template: str, context: Callable[[], dict[str, Any]], status: int = 200) -> HttpResponse:
        with tenant_context(self.actor.tenant_id):
            shell = {
                "page": self,
                "viewer": self.viewer,
                "can": dict.fromkeys(map(str, self.actor.scopes), True),
                "sections": navigation.SECTIONS,
                "waiting": waiting(self.actor),
            }
            return render(
                self.request, template, admin.site.each_context(self.request) | shell | context(), status=status
            )

    def one(self, rows: QuerySet[Row]) -> Row:
        """The row whose id is in the address. Another tenant's looks like one that does not exist."""
        if row := rows.filter(pk=self.kwargs["id"]).first():
            return row
        raise NotFound(f"This tenant has no such {rows.model._meta.verbose_name}. It may have been erased.")

    def paged(self, rows: QuerySet[Any], by: str) -> dict[str, Any]:
        """`rows`, newest first by the time field `by`, and `cursor`, for parts/pager.html."""
        page, cursor = paginate(rows, Paged(cursor=self.request.GET.get("cursor", "")[:256], limit=PAGE_SIZE), by=by)
        return {"rows": page, "cursor": cursor}


class Action(Page, ABC):
    template = "console/action.html"
    form_class: type[forms.Form] = forms.Form
    button = "Save"
    is_dangerous = False

    def initial(self) -> dict[str, Any]:
        return self.request.GET.dict()

    def make_form(self, **options: Any) -> forms.Form:
        """It runs in the tenant context."""
        return self.form_class(**options)

    @abstractmethod
    def perform(self, data: dict[str, Any]) -> HttpResponse:
        """Call the operation. It runs outside any transaction, and a refusal is shown above the form."""

    def get(self, request: HttpRequest) -> HttpResponse:
        with tenant_context(self.actor.tenant_id):
            self.form = self.make_form(initial=self.initial())
        return super().get(request)

    def post(self, request: HttpRequest) -> HttpResponse:
        if request.POST.get("shown_in", self.viewer.place) != self.viewer.place:
            raise Conflict("You have switched workspace since this form was shown, so nothing was done.")
        with tenant_context(self.actor.tenant_id):
            self.form = self.make_form(data=request.POST, files=request.FILES, initial=self.initial())
            is_valid = self.form.is_valid()
        status = 400
        try:
            if is_valid:
                return self.perform(self.form.cleaned_data)
        except Problem as problem:
            self.form.add_error(None, problem.detail)
            status = problem.status
        except ValidationError as failure:
            for error in failure.errors():
                name = str(error["loc"][0]) if error["loc"] else ""
                self.form.add_error(name if name in self.form.fields else None, error["msg"])
        return self.show(self.template, self.context, status=status)

    def done(self, message: str, name: str, *args: Any) -> HttpResponse:
        """The message travels in a cookie, so it never holds users' text."""
        messages.success(self.request, message)
        return redirect(f"admin:{name}", *args)


def download(content: str | bytes, filename: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, filename)
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
