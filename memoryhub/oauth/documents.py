"""Client ID metadata documents: a client's id is an https address, at which it describes itself.

The library fetches them: only from public addresses, which it checks and then dials, and without following redirects.
"""

from typing import Any
from urllib.parse import urlsplit

from django.urls import reverse
from oauth2_provider.cimd import SafeMetadataFetcher


class OnlyForMembers:
    """Fetch a document only for the consent page, which needs a sign-in.

    Otherwise a stranger could make the server call any address.
    """

    def has_permission(self, request: Any, client_id: str) -> bool:
        return bool(urlsplit(request.uri).path == reverse("oauth2_provider:authorize"))


class Fetcher(SafeMetadataFetcher):
    """A document lists all that its client can do, with any server. The library refuses one that lists more than we do."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        document, max_age = super().fetch(client_id)
        if _lists(document, "grant_types", "authorization_code"):
            document["grant_types"] = ["authorization_code"]
        if _lists(document, "token_endpoint_auth_methods_supported", "none"):
            document["token_endpoint_auth_method"] = "none"
        return document, max_age


def _lists(document: dict[str, Any], field: str, value: str) -> bool:
    return isinstance(document.get(field), list) and value in document[field]
