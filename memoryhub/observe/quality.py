"""Sums the figures of quality over all tenants, in a bounded time however many there are.

Each tenant's latest figures are kept in Redis. A scrape renews as many as it has time for, which in most installs is all.
"""

import json
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import F
from redis import RedisError

from memoryhub.quality import tenant_figures
from tenants.context import tenant_context
from tenants.models import Tenant
from tenants.problems import Unavailable
from tenants.redis import redis_client

# It belongs to no tenant, and holds only counts and times.
FIGURES_KEY = "memoryhub:quality"
# Two passes get this long each: one over the most recently active tenants, and one over those with the oldest figures.
RENEWAL_SECONDS = 1.0


def install_figures() -> Counter[str]:
    latest_first = F("schedule__active_until").desc(nulls_last=True)
    tenant_ids = list(map(str, Tenant.objects.order_by(latest_first, "-created_at").values_list("id", flat=True)))
    redis: Any = redis_client()
    known: dict[str, Any] = {}
    with suppress(RedisError):
        known = {tenant_id: json.loads(stored) for tenant_id, stored in redis.hgetall(FIGURES_KEY).items()}
    renewed = _renew(tenant_ids)
    rest = (tenant_id for tenant_id in tenant_ids if tenant_id not in renewed)
    renewed |= _renew(sorted(rest, key=lambda tenant_id: known.get(tenant_id, {}).get("at", 0)))
    with suppress(RedisError):
        if renewed:
            redis.hset(FIGURES_KEY, mapping={tenant_id: json.dumps(each) for tenant_id, each in renewed.items()})
        if gone := known.keys() - tenant_ids:
            redis.hdel(FIGURES_KEY, *gone)
    known |= renewed
    return sum((Counter(known[each]["figures"]) for each in tenant_ids if each in known), Counter())


def _renew(tenant_ids: Iterable[str]) -> dict[str, Any]:
    renewed, ends = {}, time.monotonic() + RENEWAL_SECONDS
    for tenant_id in tenant_ids:
        with suppress(Unavailable), tenant_context(UUID(tenant_id)):
            renewed[tenant_id] = {"at": time.time(), "figures": tenant_figures()}
        if time.monotonic() > ends:
            break
    return renewed
