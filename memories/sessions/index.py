"""Finds a tenant's session entries by their labels, without reading the others.

There is one sorted set for all of a tenant's entries, and one for each workspace, person, application, agent and key.
A member is a run's id followed by an entry's. Its score is when the entry expires, and a set expires with its last member.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from tenants.redis import tenant_key

INDEX_KEYS = "session-index"
LABELS = ("subject_id", "application_id", "credential_id", "agent_id", "workspace_id")

# Each score is read from the entry's own key, so this one script serves after any change, and is safe without a lock.
_UPDATE = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local changed = {}
for _, entry in ipairs(cjson.decode(ARGV[1])) do
    local left = redis.call('PTTL', entry.key)
    for _, set in ipairs(entry.sets) do
        changed[set] = true
        if left == -2 then
            redis.call('ZREM', set, entry.member)
        else
            redis.call('ZADD', set, left == -1 and 'inf' or now + left, entry.member)
        end
    end
end
for set in pairs(changed) do
    redis.call('ZREMRANGEBYSCORE', set, '-inf', now - 1)
    local last = redis.call('ZRANGE', set, -1, -1, 'WITHSCORES')[2]
    if last == 'inf' then
        redis.call('PERSIST', set)
    elseif last then
        redis.call('PEXPIREAT', set, string.format('%.0f', last))
    end
end
"""


def update(redis: Any, tenant_id: UUID, entries: Mapping[str, Any]) -> None:
    """Bring the sets in line with these entries, given by their keys, which may just have been deleted."""
    described = [
        {"key": key, "member": entry.run_id.hex + entry.id.hex, "sets": _sets_of(tenant_id, entry)}
        for key, entry in entries.items()
    ]
    redis.eval(_UPDATE, 0, json.dumps(described))


def look_up(redis: Any, tenant_id: UUID, label: str | None, ids: Iterable[UUID] = ()) -> list[tuple[str, str]]:
    """The run's id and the entry's, in hex, of each entry whose `label` is one of `ids`; with no label, of every entry."""
    keys = [_set(tenant_id, label, each) for each in ids] if label else [_set(tenant_id, "all")]
    seconds, _ = redis.time()
    reading = redis.pipeline(transaction=False)
    for key in keys:
        reading.zrangebyscore(key, seconds * 1000, "+inf")
    return [(member[:32], member[32:]) for members in reading.execute() for member in members]


def _sets_of(tenant_id: UUID, entry: Any) -> list[str]:
    labelled = (_set(tenant_id, label, value) for label in LABELS if (value := getattr(entry, label)))
    return [_set(tenant_id, "all"), *labelled]


def _set(tenant_id: UUID, *parts: object) -> str:
    return tenant_key(tenant_id, INDEX_KEYS, *parts)
