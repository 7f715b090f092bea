"""Session entries in Redis: one key for each entry, one sorted set of entry ids for each run, and an `index` by label.

Whoever changes entries holds the tenant's lock, as for memories. Every function raises `Unavailable` if Redis is down.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple
from uuid import UUID, uuid4

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field
from redis import RedisError

from memories.index.cache import CHANNEL, Removal, removal_message
from memories.models import Status
from memories.sessions import index
from memories.sessions.passages import EntryPassage
from memories.statements.cuts import Cut
from tenants.problems import Unavailable
from tenants.redis import redis_client, redis_fault, tenant_key
from tenants.schema import read_time

LIFETIME = timedelta(hours=48)

ENTRY_KEYS = "session-entry"
RUN_KEYS = "session-run"
# The set of runs whose entries do not expire.
PINNED_KEY = "session-pinned"
# A random token for each run whose `version` was asked for. Every change to the run but a new entry deletes it.
VERSION_KEYS = "session-version"
# Absent until the entries that release 0.1.0 stored, of every tenant, have been added to the index.
INDEX_BUILT_KEY = "memoryhub:session-index-built"

_READ_AT_ONCE = 1_000
# In a stored entry, where it comes before any text. An erasure hides thousands at once, and decoding them takes longer.
_STATUS = re.compile(r'"status": ?"\w+"')
# A run's entries expire oldest first, so the oldest that still exists shows whether any has expired.
# The writes may fail, on a full Redis. The version is then new at each call, which is still safe.
_VERSION = """
local expired, oldest = -1, nil
repeat
    expired = expired + 1
    oldest = redis.call('ZRANGE', KEYS[1], expired, expired)[1]
until not oldest or redis.call('EXISTS', ARGV[1] .. oldest) == 1
local token = oldest and redis.call('GET', KEYS[2])
if oldest and not token then
    token = ARGV[2]
    redis.pcall('SET', KEYS[2], token, 'EX', ARGV[3])
end
if expired > 0 then
    redis.pcall('ZREMRANGEBYRANK', KEYS[1], 0, expired - 1)
end
return oldest and {token, oldest, redis.call('ZRANGE', KEYS[1], -1, -1)[1], redis.call('ZCARD', KEYS[1])}
"""


def _in_usable_zone(moment: datetime) -> datetime:
    """An export, or release 0.1.0, may give a zone that PostgreSQL refuses."""
    try:
        return read_time(moment)
    except ValueError:
        # Its year is out of range. What is already stored must still open, or it could not be erased.
        return moment


class Entry(BaseModel):
    """Its audience is named as a memory's is, so that the one visibility rule reads both."""

    model_config = ConfigDict(frozen=True)

    id: UUID = Field(default_factory=uuid4)
    workspace_id: UUID
    run_id: UUID
    agent_id: UUID | None
    subject_id: UUID | None = None
    application_id: UUID | None = None
    credential_id: UUID | None = None
    visibility: str
    status: str = Status.ACTIVE
    kind: str
    speaker: str = ""
    text: str = Field(repr=False)
    # As a memory's: the whole text, while parts of it are withheld.
    full_text: str = Field("", repr=False)
    cuts: list[Cut] = []
    occurred_at: Annotated[datetime, AfterValidator(_in_usable_zone)]
    recorded_at: Annotated[AwareDatetime, AfterValidator(_in_usable_zone)]
    passages: list[EntryPassage] = Field(repr=False)

    @property
    def expires_at(self) -> datetime:
        return self.recorded_at + LIFETIME

    @property
    def utc_offset(self) -> int:
        return minutes_from_utc(self.occurred_at)

    @property
    def position(self) -> int:
        return (self.recorded_at - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


class RunVersion(NamedTuple):
    # While it stays the same, entries have only been added or have expired.
    edition: str
    oldest_id: str
    newest_id: str
    entries: int


def minutes_from_utc(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // timedelta(minutes=1)


@contextmanager
def _redis() -> Iterator[Any]:
    try:
        yield redis_client()
    except RedisError as error:
        message = f"Session memory is unavailable because {redis_fault(error)}. Durable memories still work."
        raise Unavailable(message, code="sessions_unavailable", retry_after=5) from None


def add_entry(tenant_id: UUID, entry: Entry) -> None:
    run_key = tenant_key(tenant_id, RUN_KEYS, entry.run_id)
    with _redis() as redis:
        asking = redis.pipeline(transaction=False).sismember(tenant_key(tenant_id, PINNED_KEY), str(entry.run_id))
        is_pinned, is_stored = asking.exists(tenant_key(tenant_id, ENTRY_KEYS, entry.id)).execute()
        change = redis.pipeline()
        ends = None if is_pinned else entry.expires_at
        change.set(tenant_key(tenant_id, ENTRY_KEYS, entry.id), entry.model_dump_json(), exat=ends)
        change.zadd(run_key, {str(entry.id): entry.position})
        if not is_pinned:
            change.expire(run_key, LIFETIME)
            change.zremrangebyscore(run_key, "-inf", entry.position - LIFETIME // timedelta(microseconds=1))
        _commit(change, tenant_id, [entry], only_adds=not is_stored)


def _commit(
    change: Any, tenant_id: UUID, entries: Collection[Entry], *, reindex: bool = True, only_adds: bool = False
) -> None:
    """Carry out a change to these entries, in one transaction with their runs' versions and the index."""
    if changed_runs := set() if only_adds else {str(entry.run_id) for entry in entries}:
        change.delete(*(tenant_key(tenant_id, VERSION_KEYS, run_id) for run_id in changed_runs))
        change.publish(CHANNEL, removal_message(tenant_id, Removal(run_ids=changed_runs)))
    if reindex and entries:
        index.update(change, tenant_id, {tenant_key(tenant_id, ENTRY_KEYS, entry.id): entry for entry in entries})
    change.execute()


def version(tenant_id: UUID, run_id: UUID) -> RunVersion | None:
    """Changes whenever an entry of the run is added, changed, removed or expires. None if the run has no entries.

    To cache entries by it, get the version first and the entries afterwards.
    """
    keys = tenant_key(tenant_id, RUN_KEYS, run_id), tenant_key(tenant_id, VERSION_KEYS, run_id)
    arguments = tenant_key(tenant_id, ENTRY_KEYS, ""), uuid4().hex, int(LIFETIME.total_seconds())
    with _redis() as redis:
        found = redis.eval(_VERSION, len(keys), *keys, *arguments)
    return RunVersion(*found) if found else None


def find_entry(tenant_id: UUID, entry_id: UUID) -> Entry | None:
    return next(iter(find_entries(tenant_id, [entry_id])), None)


def find_entries(tenant_id: UUID, entry_ids: Iterable[UUID | str]) -> list[Entry]:
    """Those that still exist, in the order given."""
    keys = [tenant_key(tenant_id, ENTRY_KEYS, entry_id) for entry_id in entry_ids]
    with _redis() as redis:
        batches = [redis.mget(keys[start : start + _READ_AT_ONCE]) for start in range(0, len(keys), _READ_AT_ONCE)]
    return [Entry.model_validate_json(stored) for batch in batches for stored in batch if stored]


def run_entries(tenant_id: UUID, run_id: UUID, *, after: int = 0, latest: int = 0) -> list[Entry]:
    """Oldest first: all, those `after` a position, or only the `latest` so many."""
    return find_entries(tenant_id, run_entry_ids(tenant_id, run_id, after=after, latest=latest))


def run_entry_ids(tenant_id: UUID, run_id: UUID, *, after: int = 0, latest: int = 0) -> list[str]:
    key = tenant_key(tenant_id, RUN_KEYS, run_id)
    with _redis() as redis:
        return list(redis.zrange(key, -latest, -1) if latest else redis.zrangebyscore(key, f"({after}", "+inf"))


def tenant_entries(tenant_id: UUID, **labels: UUID | None) -> list[Entry]:
    """Oldest first, whatever their visibility or status: all, or those with each of these labels that is not None."""
    wanted = {label: value for label, value in labels.items() if value}
    if not wanted:
        return _oldest_first(tenant_id, (UUID(entry_id) for _, entry_id in _look_up(tenant_id, None)))
    narrowest = min(wanted, key=("run_id", *index.LABELS).index)
    entries = entries_with(tenant_id, narrowest, [wanted[narrowest]])
    return [entry for entry in entries if all(getattr(entry, label) == value for label, value in wanted.items())]


def entries_with(tenant_id: UUID, label: str, ids: Collection[UUID]) -> list[Entry]:
    """Oldest first: those whose `label`, which is `run_id` or one of the index's, is one of `ids`."""
    if label != "run_id":
        return _oldest_first(tenant_id, (UUID(entry_id) for _, entry_id in _look_up(tenant_id, label, ids)))
    with _redis() as redis:
        reading = redis.pipeline(transaction=False)
        for run_id in ids:
            reading.zrange(tenant_key(tenant_id, RUN_KEYS, run_id), 0, -1)
        return _oldest_first(tenant_id, (entry_id for run in reading.execute() for entry_id in run))


def runs_with(tenant_id: UUID, label: str | None = None, ids: Collection[UUID] = ()) -> set[UUID]:
    """The runs of the entries whose `label` is one of `ids`, or of all entries. It reads no entry."""
    if label == "run_id":
        return {run_id for run_id in ids if version(tenant_id, run_id)}
    return set(map(UUID, {run_id for run_id, _ in _look_up(tenant_id, label, ids)}))


def indexed_ids(tenant_id: UUID) -> set[str]:
    return {str(UUID(entry_id)) for _, entry_id in _look_up(tenant_id, None)}


def add_to_index(tenant_id: UUID, entry_ids: Collection[str]) -> None:
    """For entries that release 0.1.0 stored."""
    ids = list(entry_ids)
    with _redis() as redis:
        for start in range(0, len(ids), _READ_AT_ONCE):
            entries = find_entries(tenant_id, ids[start : start + _READ_AT_ONCE])
            index.update(redis, tenant_id, {tenant_key(tenant_id, ENTRY_KEYS, entry.id): entry for entry in entries})


def _look_up(tenant_id: UUID, label: str | None, ids: Collection[UUID] = ()) -> list[tuple[str, str]]:
    with _redis() as redis:
        if not redis.exists(INDEX_BUILT_KEY):
            _build_index(redis)
        return index.look_up(redis, tenant_id, label, ids)


def _build_index(redis: Any) -> None:
    by_tenant = defaultdict(set)
    for key in redis.scan_iter(f"memoryhub:*:{ENTRY_KEYS}:*", count=_READ_AT_ONCE):
        _, tenant_id, _, entry_id = key.split(":")
        by_tenant[tenant_id].add(entry_id)
    for tenant_id, entry_ids in by_tenant.items():
        add_to_index(UUID(tenant_id), entry_ids)
    redis.set(INDEX_BUILT_KEY, 1)


def _oldest_first(tenant_id: UUID, entry_ids: Iterable[UUID | str]) -> list[Entry]:
    return sorted(find_entries(tenant_id, set(entry_ids)), key=lambda entry: entry.recorded_at)


def remove_entries(tenant_id: UUID, entries: Collection[Entry]) -> None:
    by_run = defaultdict(list)
    for entry in entries:
        by_run[entry.run_id].append(str(entry.id))
    with _redis() as redis:
        change = redis.pipeline()
        for run_id, entry_ids in by_run.items():
            change.delete(*(tenant_key(tenant_id, ENTRY_KEYS, entry_id) for entry_id in entry_ids))
            change.zrem(tenant_key(tenant_id, RUN_KEYS, run_id), *entry_ids)
        _commit(change, tenant_id, entries)


def set_status(tenant_id: UUID, entries: Collection[Entry], status: Status) -> None:
    """Quarantine, withhold or restore entries. Only active ones are recalled and consolidated."""
    keys = [tenant_key(tenant_id, ENTRY_KEYS, entry.id) for entry in entries]
    with _redis() as redis:
        change = redis.pipeline()
        for key, stored in zip(keys, redis.mget(keys) if keys else [], strict=True):
            if stored:
                change.set(key, _STATUS.sub(f'"status":"{status}"', stored, count=1), xx=True, keepttl=True)
        _commit(change, tenant_id, entries, reindex=False)


def replace_entries(tenant_id: UUID, entries: Collection[Entry]) -> None:
    """Store changed entries in place of those that still exist. An entry may gain a label, but not lose one."""
    with _redis() as redis:
        change = redis.pipeline()
        for entry in entries:
            change.set(tenant_key(tenant_id, ENTRY_KEYS, entry.id), entry.model_dump_json(), xx=True, keepttl=True)
        _commit(change, tenant_id, entries)


def pin_run(tenant_id: UUID, run_id: UUID) -> None:
    """Keep the run's entries, and those still to come, until `unpin_run`."""
    entries = run_entries(tenant_id, run_id)
    with _redis() as redis:
        change = redis.pipeline()
        change.sadd(tenant_key(tenant_id, PINNED_KEY), str(run_id))
        change.persist(tenant_key(tenant_id, RUN_KEYS, run_id))
        for entry in entries:
            change.persist(tenant_key(tenant_id, ENTRY_KEYS, entry.id))
        _commit(change, tenant_id, entries)


def pinned_runs(tenant_id: UUID) -> set[UUID]:
    with _redis() as redis:
        return set(map(UUID, redis.smembers(tenant_key(tenant_id, PINNED_KEY))))


def unpin_run(tenant_id: UUID, run_id: UUID) -> None:
    """Each entry gets its own expiry back, so those that are overdue go at once."""
    entries = run_entries(tenant_id, run_id)
    with _redis() as redis:
        change = redis.pipeline()
        change.srem(tenant_key(tenant_id, PINNED_KEY), str(run_id))
        change.expire(tenant_key(tenant_id, RUN_KEYS, run_id), LIFETIME)
        for entry in entries:
            change.expireat(tenant_key(tenant_id, ENTRY_KEYS, entry.id), entry.expires_at)
        _commit(change, tenant_id, entries)
