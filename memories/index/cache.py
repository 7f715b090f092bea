"""What a process keeps of the index between recalls: sketches, decoded pools, and sessions' passages.

None of it is ever delivered, and none of it decides who sees what: each recall asks the database that again. But it is
derived from users' text, so erasure must reach it. Whoever removes passages or entries says so on a Redis channel, and
every process drops its copies. If Redis is down, a copy lasts `LIFETIME_SECONDS` at most.
"""

import json
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast
from uuid import UUID

from cachetools import TTLCache
from redis import RedisError

from tenants.context import current_tenant_id
from tenants.databases import current_database
from tenants.redis import redis_client, redis_fault

logger = logging.getLogger(__name__)

MOST_BYTES = 128 * 2**20
LIFETIME_SECONDS = 300
CHANNEL = "memoryhub:removals"
_LISTEN_SECONDS = 5


class Removal(NamedTuple):
    passage_ids: Collection[int] = ()
    # Runs in which a session entry was removed or rewritten.
    run_ids: Collection[str] = ()


class CachedCopy(ABC):
    """It is filled only while its `lock` is held, so a removal that comes meanwhile is applied afterwards."""

    def __init__(self) -> None:
        self.lock = threading.Lock()

    @property
    @abstractmethod
    def size_in_bytes(self) -> int: ...

    @abstractmethod
    def drop(self, removal: Removal) -> None: ...


Copy = TypeVar("Copy", bound=CachedCopy)

_copies: TTLCache[tuple[Any, ...], CachedCopy] = TTLCache(
    MOST_BYTES, LIFETIME_SECONDS, getsizeof=lambda copy: min(1_000 + copy.size_in_bytes, MOST_BYTES)
)
_lock = threading.Lock()


def cached_copy(key: Hashable, make: Callable[[], Copy]) -> Copy:
    """The current tenant's copy under this key, or a new and empty one. A key holds no text."""
    _start_listening()
    full_key = (current_tenant_id(), current_database.get(), key)
    with _lock:
        if (copy := _copies.get(full_key)) is None:
            copy = _copies[full_key] = make()
    return cast(Copy, copy)


def note_filled(key: Hashable, copy: CachedCopy) -> None:
    """Counts its size, and starts its lifetime again. Call it only when all that it holds was just seen to exist."""
    with _lock:
        _copies[current_tenant_id(), current_database.get(), key] = copy


def copies_of(tenant_id: UUID) -> list[CachedCopy]:
    with _lock:
        return [copy for key in list(_copies) if key[0] == tenant_id and (copy := _copies.get(key))]


def removal_message(tenant_id: UUID, removal: Removal) -> str:
    return json.dumps([str(tenant_id), *map(list, removal)])


def announce_removal(tenant_id: UUID, removal: Removal) -> None:
    try:
        redis_client().publish(CHANNEL, removal_message(tenant_id, removal))
    except RedisError as error:
        logger.warning("Processes keep removed passages for up to %s s: %s.", LIFETIME_SECONDS, redis_fault(error))


@cache
def _start_listening() -> None:
    threading.Thread(target=_listen, name="index-cache", daemon=True).start()


def _listen() -> None:
    has_listened = False
    while True:
        try:
            with redis_client().pubsub() as channel:
                channel.subscribe(CHANNEL)
                while True:
                    message = channel.get_message(timeout=_LISTEN_SECONDS) or {"type": "none"}
                    if message["type"] == "message":
                        _drop(*json.loads(message["data"]))
                    # A second subscription follows a broken connection, during which messages were lost.
                    _expire(everything=has_listened and message["type"] == "subscribe")
                    has_listened = True
        except (RedisError, OSError):
            has_listened = True
            time.sleep(_LISTEN_SECONDS)
            _expire(everything=False)


def _drop(tenant_id: str, passage_ids: list[int], run_ids: list[str]) -> None:
    for copy in copies_of(UUID(tenant_id)):
        with copy.lock:
            copy.drop(Removal(passage_ids, run_ids))


def _expire(*, everything: bool) -> None:
    with _lock:
        _copies.clear() if everything else _copies.expire()
