"""The admin site: who may enter, the tenant context that every view runs in, and the pages that belong to no model."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import SimpleTemplateResponse, TemplateResponse
from django.urls import path
from django.utils import timezone

from memoryhub.admin import account, oidc, redirects, signin
from memoryhub.admin.overview import Overview
from memoryhub.admin.reveal import RevealText
from memoryhub.admin.search import SiteSearch
from memoryhub.admin.viewer import Viewer, memberships_of, viewer_of, viewing, zone_of
from memoryhub.admin.views import refuse_replays
from memoryhub.admin.wording import BY_CODE, explain
from tenants.context import tenant_context
from tenants.problems import Forbidden, Invalid, NotFound, Problem, StateConflict


class ConsoleSite(admin.AdminSite):
    site_header = site_title = "MemoryHub"
    empty_value_display = "–"
    final_catch_all_view = False

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        # Rows are deleted only through operations.
        self.disable_action("delete_selected")

    def has_permission(self, request: HttpRequest) -> bool:
        """Membership lets a login in. Being staff or a superuser counts for nothing."""
        return bool(memberships_of(request)) and not signin.needs_code(request)

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        """Runs the view in the tenant's context, unless its class has `is_atomic = False`, and renders in it too."""

        @wraps(view)
        def as_member(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            try:
                viewer = viewer_of(request)
                with viewing(viewer), timezone.override(zone_of(request)):
                    return _answer(viewer, view, request, *args, **kwargs)
            except Problem as problem:
                # Without the tenant, as while it moves, there is no sidebar to show.
                context = {"title": problem.title, "notice": problem.detail}
                return render(request, "admin/notice.html", context, status=problem.status)

        return super().admin_view(as_member, cacheable)

    def get_urls(self) -> list[Any]:
        open_to_all = [
            path("logout/", signin.sign_out, name="logout"),
            path("join/<str:token>/", signin.join, name="join"),
            path("oidc/start/", oidc.start, name="oidc_start"),
            path("oidc/callback/", oidc.callback, name="oidc_callback"),
        ]
        for_members: list[tuple[str, Any, str]] = [
            ("search/", SiteSearch, "search"),
            ("reveal/", RevealText, "reveal"),
            ("reveal/<uuid:id>/", RevealText, "reveal"),
            ("switch/", account.Switch, "switch"),
            ("account/", account.Account, "account"),
            ("account/password/", account.ChangePassword, "password_change"),
            ("account/second-factor/", account.SecondFactor, "second_factor"),
            ("account/recovery-codes/", account.RecoveryCodes, "recovery_codes"),
        ]
        for model_admin in self._registry.values():
            for_members += getattr(model_admin, "site_views", [])
        own = [path(route, self.admin_view(view.as_view()), name=name) for route, view, name in for_members]
        replaced = {"logout", "password_change", "password_change_done", "view_on_site"}
        stock = [each for each in super().get_urls() if getattr(each, "name", "") not in replaced]
        return [*open_to_all, *own, *stock, *redirects.urls(self)]

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return signin.sign_in(request)

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return Overview.as_view()(request)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        """The sidebar groups screens by task, not by app. `memories/` was the first release's list of memories."""
        return redirects.moved(request, "memories/") if app_label == "memories" else redirect("admin:index")


def _answer(viewer: Viewer, view: Callable[..., Any], request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
    view_class = getattr(view, "view_class", None)
    if signin.lacks_required_factor(request, viewer.tenant) and view_class not in (
        account.SecondFactor,
        account.Switch,
    ):
        return redirect("admin:second_factor")
    is_atomic = getattr(view_class, "is_atomic", True)
    try:
        _check(viewer, request)
        with tenant_context(viewer.tenant.id) if is_atomic else nullcontext():
            response = view(request, *args, **kwargs)
    except PermissionDenied as refusal:
        response = _refusal(request, Forbidden(str(refusal) or BY_CODE["missing_scope"]))
    except Http404:
        response = _refusal(request, NotFound("There is no such page."))
    except Problem as problem:
        response = _refusal(request, problem)
    # Render in a new transaction, so that the view's has already released the tenant's lock.
    if isinstance(response, SimpleTemplateResponse):
        with tenant_context(viewer.tenant.id):
            response.render()
    return response


def _check(viewer: Viewer, request: HttpRequest) -> None:
    if "%00" in request.get_full_path():
        raise Invalid("The address holds a character that cannot be searched for.")
    if request.POST.get("shown_in", viewer.place) != viewer.place:
        raise StateConflict("You have switched workspace since this page was shown, so nothing was done.")
    refuse_replays(request)


def _refusal(request: HttpRequest, problem: Problem) -> TemplateResponse:
    title = {400: "That did not work", 403: "Not allowed", 409: "Nothing was done"}.get(problem.status, problem.title)
    return TemplateResponse(
        request, "admin/problem.html", {"title": title, "detail": explain(problem)}, status=problem.status
    )
