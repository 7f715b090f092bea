"""Looks for what a purge should have removed. It works from the schema and the stores, not from the purge's steps."""

from erasure.models import Reach
from erasure.purge.names import bound_keys, unused_names
from erasure.purge.redis_files import stale_files
from erasure.purge.survey import Claimed
from erasure.registry import columns_pointing_at_memories
from memories.index.sql import array
from memories.models import Memory, Tombstone
from memories.sessions.store import Entry, find_entries
from memories.statements.erasing import holds_erased_words
from tenants.context import tenant_cursor


def scan(claimed: Claimed) -> dict[str, int]:
    """How much is left in each place that was searched."""
    erasure = claimed.erasure
    ids = array(claimed.memory_ids + claimed.entry_ids)
    found: dict[str, int] = {}
    for place, table, column in columns_pointing_at_memories():
        found[place] = found.get(place, 0) + _count(f"{table} WHERE {column} = ANY(%s::uuid[])", ids)
    found["memories"] += Memory.objects.filter(claimed.target.memories()).count()
    found["terms"] = _count("memories_term WHERE passage_id = ANY(%s::bigint[])", array(erasure.progress["passages"]))
    found["kept queries"] = claimed.own_receipts().filter(request__isnull=False).count() + _count(
        "memories_receipt WHERE request IS NOT NULL AND id IN "
        "(SELECT receipt_id FROM memories_delivery WHERE memory_id = ANY(%s::uuid[]))",
        ids,
    )
    if claimed.touches_redis:
        entries = find_entries(erasure.tenant_id, claimed.entry_ids) + claimed.target.entries()
        found["session entries"] = len({entry.id for entry in entries})
        if not erasure.progress.get("redis", {}).get("refused"):
            found["redis files"] = len(stale_files(erasure))
    if excised := erasure.progress.get("excised"):
        tombstones = set(Tombstone.objects.filter(erasure_id=erasure.id).values_list("digest", flat=True))
        copies: list[Memory | Entry] = [*Memory.objects.filter(id__any=excised)]
        copies += find_entries(erasure.tenant_id, excised) if claimed.touches_redis else []
        found["repeats"] = sum(holds_erased_words(copy, tombstones) for copy in copies)
    if claimed.is_bulk:
        found["names"] = sum(map(len, unused_names(claimed).values())) + bound_keys(claimed).count()
    if erasure.reach == Reach.PERSON:
        found["names"] += claimed.own_receipts().filter(subject__in=erasure.target_ids).count()
    return found


def _count(rows: str, *params: str) -> int:
    with tenant_cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {rows}", params)
        return int(cursor.fetchone()[0])
