"""Sign-in by OpenID Connect. It admits existing members by their verified email address, and never makes a login."""

import logging
from functools import cache
from typing import Any

import httpx
import jwt
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from mozilla_django_oidc import auth, views

logger = logging.getLogger(__name__)

DISCOVERED = {
    "OIDC_OP_AUTHORIZATION_ENDPOINT": "authorization_endpoint",
    "OIDC_OP_TOKEN_ENDPOINT": "token_endpoint",
    "OIDC_OP_USER_ENDPOINT": "userinfo_endpoint",
    "OIDC_OP_JWKS_ENDPOINT": "jwks_uri",
}
# How far the provider's clock may differ from this machine's.
LEEWAY_SECONDS = 120
# The library calls the provider with `requests`, whose errors are OSErrors.
FAILURES = (httpx.HTTPError, OSError, ValueError, KeyError, AttributeError, jwt.PyJWTError, SuspiciousOperation)


def is_on() -> bool:
    return bool(settings.OIDC_ISSUER and settings.OIDC_RP_CLIENT_ID)


def is_callback(request: HttpRequest, credentials: dict[str, Any] | None) -> bool:
    """Exempts single sign-on from lock-outs.

    Its failures have no username, so counting them would lock out the whole address.
    """
    return "nonce" in (credentials or {})


@cache
def _discovery(issuer: str) -> dict[str, Any]:
    address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    return httpx.get(address, timeout=settings.OIDC_TIMEOUT).raise_for_status().json()


class Discovering:
    @staticmethod
    def get_settings(name: str, *default: Any) -> Any:
        if name in DISCOVERED:
            return _discovery(settings.OIDC_ISSUER)[DISCOVERED[name]]
        return getattr(settings, name, *default)


class MemberByEmail(Discovering, auth.OIDCAuthenticationBackend):
    def get_payload_data(self, token: str, key: Any) -> dict[str, Any]:
        """The library's own allows no leeway."""
        return jwt.decode(token, key, [self.OIDC_RP_SIGN_ALGO], options={"verify_aud": False}, leeway=LEEWAY_SECONDS)

    def verify_token(self, token: str, **kwargs: Any) -> dict[str, Any]:
        """The library checks the signature, expiry and nonce, but not whom the token is from and for."""
        claims = super().verify_token(token, **kwargs)
        audience = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
        if claims["iss"] != _discovery(settings.OIDC_ISSUER)["issuer"] or self.OIDC_RP_CLIENT_ID not in audience:
            raise SuspiciousOperation("The ID token is from another issuer or for another client.")
        return claims

    def get_userinfo(self, access_token: str, id_token: str, payload: dict[str, Any]) -> dict[str, Any]:
        """Entra ID's `xms_edov` is only in the ID token, and vouches only for the address beside it."""
        return payload if "xms_edov" in payload else super().get_userinfo(access_token, id_token, payload)

    def verify_claims(self, claims: dict[str, Any]) -> bool:
        is_verified = claims.get("email_verified", claims.get("xms_edov"))
        return bool(claims.get("email")) and is_verified in (True, "true", "1")

    def filter_users_by_claims(self, claims: dict[str, Any]) -> Any:
        return User.objects.filter(email__iexact=claims["email"], memberships__isnull=False).distinct()


class Backend(auth.ModelBackend):
    """Stands in for `MemberByEmail`, so that passwords and sessions never wait for the provider."""

    def authenticate(self, request: HttpRequest | None, *args: Any, **kwargs: Any) -> Any:
        return MemberByEmail().authenticate(request, **kwargs) if "nonce" in kwargs else None


class Start(Discovering, views.OIDCAuthenticationRequestView):
    pass


class Callback(views.OIDCAuthenticationCallbackView):
    def login_failure(self) -> HttpResponse:
        return _refusal(self.request, "The provider did not confirm an email address that belongs to a member.", 403)


def start(request: HttpRequest) -> HttpResponse:
    return _serve(Start, request)


def callback(request: HttpRequest) -> HttpResponse:
    response = _serve(Callback, request)
    # The address to return to may hold a search term, which must not stay in the session.
    request.session.pop("oidc_login_next", None)
    return response


def _serve(view: Any, request: HttpRequest) -> HttpResponse:
    if not is_on():
        raise Http404
    try:
        return view.as_view()(request)
    except FAILURES as error:
        logger.warning("Single sign-on failed: %s: %s", type(error).__name__, error)
        return _refusal(request, "The provider could not be reached, or its answer was not valid. Try again.", 400)


def _refusal(request: HttpRequest, notice: str, status: int) -> HttpResponse:
    return render(request, "admin/notice.html", {"title": "Single sign-on failed", "notice": notice}, status=status)
