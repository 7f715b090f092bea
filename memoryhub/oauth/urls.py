from csp.decorators import csp_replace
from django.contrib import admin
from django.http import HttpRequest
from django.urls import path, re_path
from oauth2_provider import views

from memoryhub.oauth.clients import Registration
from memoryhub.oauth.consent import ConsentView


class ResourceMetadata(views.OAuthProtectedResourceMetadataView):
    def get_resource(self, request: HttpRequest) -> str:
        return request.build_absolute_uri("/mcp")

    def get_authorization_servers(self, request: HttpRequest) -> list[str]:
        return [request.build_absolute_uri("/").rstrip("/")]


# Its form ends in a redirect to the client, which `form-action` would stop.
consent = csp_replace({"form-action": None})(ConsentView.as_view())

app_name = "oauth2_provider"
urlpatterns = [
    path(
        ".well-known/oauth-authorization-server", views.OAuthServerMetadataView.as_view(), name="oauth-server-metadata"
    ),
    re_path(r"^\.well-known/oauth-protected-resource(?:/mcp)?/?$", ResourceMetadata.as_view()),
    # The console's own gate, so that consent needs the same sign-in and second factor.
    path("oauth/authorize", admin.site.admin_view(consent), name="authorize"),
    path("oauth/token", views.TokenView.as_view(), name="token"),
    path("oauth/revoke", views.RevokeTokenView.as_view(), name="revoke-token"),
    path("oauth/register", Registration.as_view(), name="dcr-register"),
    path(
        "oauth/register/<str:client_id>",
        views.DynamicClientRegistrationManagementView.as_view(),
        name="dcr-register-management",
    ),
]
