"""A sample of a large scope, which tells its size and what is usual in it: the mean vector, and the usual length."""

import math
import time

from memories.index.cache import CachedCopy, Removal, cached_copy, note_filled
from memories.models.index import BUCKETS, SAMPLED_BUCKETS
from memories.queries import recall as queries
from memories.recall.pool import Pool
from memories.recall.scope import SMALL_SCOPE, SearchScope

SAMPLED_PASSAGES = 1_200
# A sample is kept for as long as its scope would need, at a tenant's highest rate of writes, to grow by a tenth.
SECONDS_FOR_EACH_PASSAGE = 0.001


class _CachedSample(CachedCopy):
    def __init__(self) -> None:
        super().__init__()
        self.pool: Pool | None = None
        self.scope_size = 0
        self.good_until = -math.inf
        self.revisions: dict[int, int] = {}

    @property
    def size_in_bytes(self) -> int:
        return self.pool.size_in_bytes if self.pool else 0

    def drop(self, removal: Removal) -> None:
        if self.pool and not set(removal.passage_ids).isdisjoint(self.pool.passages["id"]):
            self.pool, self.good_until = None, -math.inf


def sample_of(scope: SearchScope) -> tuple[int, Pool | None]:
    """About how many passages the scope has, and some of those that the caller could see when they were drawn."""
    key = ("sample", scope.audience_key)
    copy = cached_copy(key, _CachedSample)
    with copy.lock:
        if time.monotonic() > copy.good_until or copy.revisions != scope.revisions:
            ((count,),) = scope.fetch(queries.SAMPLED_COUNT)
            rows = scope.fetch(queries.SAMPLE, most=SAMPLED_PASSAGES)
            copy.pool, copy.revisions = Pool(rows) if rows else None, scope.revisions
            copy.scope_size = roughly(max(count * BUCKETS // SAMPLED_BUCKETS, SMALL_SCOPE))
            copy.good_until = time.monotonic() + SECONDS_FOR_EACH_PASSAGE * count * BUCKETS / SAMPLED_BUCKETS
            note_filled(key, copy)
        return copy.scope_size, copy.pool


def roughly(count: float) -> int:
    """The index's counts take in memories that the caller cannot see, so they are made too coarse to show any one."""
    return round(math.sqrt(count)) ** 2
