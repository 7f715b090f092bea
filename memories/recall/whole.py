"""The pool of a scope that is small enough to be scored whole.

Reading and decoding it would take longer than the rest of a recall, so a process keeps it. Each recall still asks the
database which passages it may use, and gets a stamp for each. Only those with a new stamp are read.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from memories.index.cache import CachedCopy, Removal, cached_copy, note_filled
from memories.index.sql import array
from memories.queries import recall as queries
from memories.recall.pool import Numbers, Pool
from memories.recall.scope import SearchScope

_STAMP = np.dtype([("id", ">i8"), ("versions", "V8")])


class _CachedPool(CachedCopy):
    def __init__(self) -> None:
        super().__init__()
        self.stamps = b""
        # By stamp.
        self.rows: dict[bytes, tuple[Any, ...]] = {}
        self.pool: Pool | None = None

    @property
    def size_in_bytes(self) -> int:
        return self.pool.size_in_bytes if self.pool else 0

    def drop(self, removal: Removal) -> None:
        removed = set(removal.passage_ids)
        self._keep({stamp: row for stamp, row in self.rows.items() if row[0] not in removed})

    def match(self, scope: SearchScope, stamps: bytes) -> None:
        wanted = np.frombuffer(stamps, f"V{_STAMP.itemsize}").tolist()
        rows = {stamp: self.rows[stamp] for stamp in wanted if stamp in self.rows}
        if unread := b"".join(stamp for stamp in wanted if stamp not in rows):
            found = scope.fetch(queries.STAMPED_ROWS, ids=array(np.frombuffer(unread, _STAMP)["id"].tolist()))
            rows |= {row[0]: row[1:] for row in found}
        self._keep(rows)
        # A row may have changed between the two queries. Then these are not the stamps of what is kept.
        self.stamps = stamps if rows.keys() == set(wanted) else b""

    def _keep(self, rows: dict[bytes, tuple[Any, ...]]) -> None:
        if rows.keys() != self.rows.keys():
            self.rows, self.stamps, self.pool = rows, b"", Pool(list(rows.values())) if rows else None


def whole_pool(scope: SearchScope, chosen: Numbers | None = None) -> Pool | None:
    """Of all that the search may recall: in the scope, or among the `chosen` passages and what is shared."""
    if chosen is None:
        ((stamps,),) = scope.fetch(queries.SCOPE_STAMPS)
    else:
        ((stamps,),) = scope.fetch(queries.CHOSEN_STAMPS, ids=array(chosen.tolist()))
    if not stamps:
        return None
    key: Hashable = ("pool", scope.audience_key, hash(repr(scope.demands)))
    copy = cached_copy(key, _CachedPool)
    with copy.lock:
        if copy.stamps != stamps:
            copy.match(scope, stamps)
            note_filled(key, copy)
        return copy.pool
