"""A run's session entries as a pool. A process keeps their decoded passages, and reads from Redis only new entries."""

from collections.abc import Callable, Hashable
from typing import NamedTuple
from uuid import UUID

from memories.index.cache import CachedCopy, Removal, cached_copy, note_filled
from memories.index.embedding import current_embedder
from memories.models import Memory
from memories.recall.pool import Pool, PoolRow
from memories.recall.unsaved import rows_of
from memories.sessions import store
from memories.sessions.passages import unpack

LATEST_ENTRIES = 2_000
# Above any stored passage's id, since a pool keeps its rows in the order of their ids.
_FIRST_ROW_ID = 2**62
_BYTES_OF_AN_ENTRY = 4_000


class _Decoded(NamedTuple):
    # Without its text and passages.
    entry: store.Entry
    rows: list[PoolRow]


class _CachedSession(CachedCopy):
    def __init__(self, run_id: UUID) -> None:
        super().__init__()
        self.run_id = run_id
        self._clear()

    def _clear(self) -> None:
        self.version: store.RunVersion | None = None
        # Oldest first, by id.
        self.decoded: dict[str, _Decoded] = {}
        # Of the entries that the last search wanted.
        self.wanted_key: Hashable = None
        self.pool: Pool | None = None

    @property
    def size_in_bytes(self) -> int:
        return _BYTES_OF_AN_ENTRY * len(self.decoded) + (self.pool.size_in_bytes if self.pool else 0)

    def drop(self, removal: Removal) -> None:
        if str(self.run_id) in removal.run_ids:
            self._clear()

    def catch_up(self, tenant_id: UUID, version: store.RunVersion) -> None:
        known = self.decoded if self.version and self.version.edition == version.edition else {}
        ids = store.run_entry_ids(tenant_id, self.run_id, latest=LATEST_ENTRIES)
        newer = store.find_entries(tenant_id, (each for each in ids if each not in known))
        known = known | {str(entry.id): _decoded(entry) for entry in newer}
        self.version, self.wanted_key = version, None
        self.decoded = {each: known[each] for each in ids if each in known}

    def choose(self, is_wanted: Callable[[store.Entry], bool]) -> None:
        rows: list[PoolRow] = []
        turn = 0
        for each in self.decoded.values():
            if is_wanted(each.entry):
                turn += bool(each.rows[0].conversation)
                first, first_id = each.rows[0], _FIRST_ROW_ID + len(rows)
                # Mostly a row's numbers are still right, and it need not be made again.
                if first.id != first_id or first.turn != (turn if first.conversation else 0):
                    each.rows[:] = _numbered(each.rows, first_id, turn)
                rows += each.rows
        self.pool = Pool(rows) if rows else None


def session_pool(
    tenant_id: UUID, run_id: UUID, is_wanted: Callable[[store.Entry], bool], wanted_key: Hashable
) -> Pool | None:
    """`wanted_key` is the same for tests that want the same entries. Raises `Unavailable` if Redis is down."""
    if not (version := store.version(tenant_id, run_id)):
        return None
    key = ("session", run_id, current_embedder().spec)
    copy = cached_copy(key, lambda: _CachedSession(run_id))
    with copy.lock:
        if copy.version != version:
            copy.catch_up(tenant_id, version)
        if copy.wanted_key != wanted_key:
            copy.choose(is_wanted)
            copy.wanted_key = wanted_key
            note_filled(key, copy)
        return copy.pool


def _decoded(entry: store.Entry) -> _Decoded:
    # The session is a conversation of its own, apart from the run's durable messages.
    conversation = UUID(int=entry.run_id.int ^ 1)
    shared = {"id", "workspace_id", "subject_id", "kind", "speaker", "text", "occurred_at", "utc_offset"}
    turn = Memory(run_id=conversation, **{name: getattr(entry, name) for name in shared})
    without_text = entry.model_copy(update={"text": "", "full_text": "", "cuts": [], "passages": []})
    return _Decoded(without_text, rows_of([turn], [unpack(entry.passages)]))


def _numbered(rows: list[PoolRow], first_id: int, turn: int) -> list[PoolRow]:
    return [row._replace(id=row_id, turn=turn if row.conversation else 0) for row_id, row in enumerate(rows, first_id)]
