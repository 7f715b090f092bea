"""The Redis connection. Every key that belongs to a tenant comes from `tenant_key`."""

from functools import cache
from uuid import UUID

from django.conf import settings
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry


def redis_client() -> Redis:
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> Redis:
    # One immediate retry replaces a connection that a restart broke; with Redis down, callers learn it at once.
    return Redis.from_url(
        url, decode_responses=True, socket_timeout=2, socket_connect_timeout=0.5, retry=Retry(NoBackoff(), 1)
    )


def tenant_key(tenant_id: UUID, family: str, *parts: object) -> str:
    """`family` must be known to the erasure registry, and `parts` are internal ids, never users' words."""
    return ":".join(map(str, ("memoryhub", tenant_id, family, *parts)))
