from collections.abc import Mapping

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from tenants import keys
from tenants.actor import Actor
from tenants.problems import Unauthenticated


def authenticate(headers: Mapping[str, str]) -> Actor:
    scheme, _, token = headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
    choice = {"agent": _utf8(headers.get("X-Agent", "")), "workspace": headers.get("X-Workspace-Id")}
    return keys.authenticate(token.strip(), **choice)


def _utf8(header: str) -> str:
    """WSGI hands headers over as Latin-1, whatever they were."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeError:
        return header


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        return None, authenticate(request.headers)
