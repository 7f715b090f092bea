"""The admin site: who may enter, and which addresses it has."""

from importlib import import_module
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from unfold.sites import UnfoldAdminSite

from memoryhub.console import navigation, oidc, signin
from memoryhub.console.pages import ROUTES
from memoryhub.console.viewer import memberships_of


class ConsoleSite(UnfoldAdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        """Membership lets a login in. Being staff or a superuser counts for nothing."""
        return bool(memberships_of(request)) and not signin.owes_code(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return signin.sign_in(request)

    def get_urls(self) -> list[URLPattern]:
        for module in navigation.modules():
            import_module(f"memoryhub.console.screens.{module}")
        return [
            path("login/", self.login, name="login"),
            path("logout/", signin.sign_out, name="logout"),
            path("join/<str:token>/", signin.join, name="join"),
            path("oidc/start/", oidc.start, name="oidc_start"),
            path("oidc/callback/", oidc.callback, name="oidc_callback"),
            *(path(address, self.admin_view(page.as_view()), name=name) for name, (address, page) in ROUTES.items()),
        ]
