"""Keyed hashes: they recognise a text again, and tell nothing to someone who has only the database."""

import hmac
import json

from django.conf import settings

from tenants.context import current_tenant_id


def keyed_hashes(*parts: object) -> list[str]:
    """The hash under each of the install's hashing keys, the current key's first.

    Store the first hash, and match against all of them, so that keys can be rotated.
    """
    message = json.dumps([current_tenant_id(), *parts], sort_keys=True, default=str).encode()
    return [hmac.new(key.encode(), message, "sha256").hexdigest()[:32] for key in settings.HASHING_KEYS]
