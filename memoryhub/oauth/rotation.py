"""Rotates refresh tokens so that several sessions can share a connection.

Sessions of one agent start from the same stored token, and each refreshes from its own copy, perhaps days after another
did. So a token stays good for a while after its first use. Using it later than that ends its whole family.
"""

import hashlib
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from oauth2_provider.models import AccessToken, RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import InvalidGrantError


def family_of(code: str) -> UUID:
    """The id that all tokens from this authorization code share."""
    return UUID(bytes=hashlib.sha256(code.encode()).digest()[:16])


class SharedRotation(OAuth2Validator):
    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        if not super().validate_refresh_token(refresh_token, client, request, *args, **kwargs):
            return False
        used, too_early = request.refresh_token_instance, timezone.now() - timedelta(hours=settings.OAUTH_REUSE_HOURS)
        if AccessToken.objects.filter(source_refresh_token=used, created__lte=too_early).exists():
            RefreshToken.revoke_family(used.token_family)
            return False
        return True

    def _save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        if request.grant_type == "refresh_token":
            return self._save_successors(token, request)
        super()._save_bearer_token(token, request, *args, **kwargs)
        if request.grant_type == "authorization_code":
            issued = RefreshToken.objects.filter(token_checksum=checksum(token["refresh_token"]))
            issued.update(token_family=family_of(request.code))
        return None

    def _save_successors(self, token: dict[str, Any], request: Any) -> None:
        """As the library does, except that the used token, and the access token beside it, are not revoked."""
        standing = RefreshToken.objects.select_for_update().filter(revoked=None)
        if not (used := standing.filter(pk=request.refresh_token_instance.pk).first()):
            raise InvalidGrantError(request=request)
        if str(request.resource).partition("?")[0] in (each.partition("?")[0] for each in used.resource):
            # The query only chooses a toolset, and an older grant does not have it.
            request.resource = None
        self._check_and_set_request_resource(request)
        # The first successor records when the token was first used.
        source = None if AccessToken.objects.filter(source_refresh_token=used).exists() else used
        expires = timezone.now() + timedelta(seconds=token["expires_in"])
        access = self._create_access_token(expires, request, token, source)
        self._create_refresh_token(request, token["refresh_token"], access, used)

    def revoke_token(self, token: str, token_type_hint: str, request: Any, *args: Any, **kwargs: Any) -> None:
        """Signing out ends the family, since its earlier tokens are still good."""
        named = Q(token_checksum=checksum(token)) | Q(access_token__token_checksum=checksum(token))
        for own in RefreshToken.objects.filter(named, application=request.client):
            RefreshToken.revoke_family(own.token_family)
        super().revoke_token(token, token_type_hint, request, *args, **kwargs)


def checksum(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
