"""An erasure's claims: the ids of the memories and session entries that it takes. They outlast the data."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from erasure.models import Claim, Erasure
from erasure.targets import BY_ID, Target
from tenants.context import tenant_cursor
from tenants.models.base import uuid_array


@dataclass
class Claimed:
    """An erasure, with the ids of all that it took."""

    erasure: Erasure
    memory_ids: list[UUID]
    entry_ids: list[UUID]

    @classmethod
    def by(cls, erasure: Erasure) -> "Claimed":
        claims = list(Claim.objects.filter(erasure_id=erasure.id).values_list("item_id", "is_entry"))
        return cls(
            erasure,
            [item for item, is_entry in claims if not is_entry],
            [item for item, is_entry in claims if is_entry],
        )

    @cached_property
    def target(self) -> Target:
        return Target.of_erasure(self.erasure)

    @property
    def is_bulk(self) -> bool:
        return self.erasure.reach not in BY_ID

    @property
    def touches_redis(self) -> bool:
        return bool(self.entry_ids or self.is_bulk or self.erasure.progress.get("inSession"))

    @property
    def delivered_ids(self) -> list[UUID]:
        """The ids of every item that held the erased words, and so may appear in a receipt."""
        return [*self.memory_ids, *self.entry_ids, *map(UUID, self.erasure.progress.get("excised", []))]


def add_claims(erasure: Erasure, item_ids: set[UUID], *, is_entry: bool) -> int:
    """Record these ids as taken by the erasure. Returns how many of them are new."""
    if not item_ids:
        return 0
    with tenant_cursor() as cursor:
        # Sorted, and without ON CONFLICT, which the tenant's lock makes needless: both save time on thousands of ids.
        cursor.execute(
            "INSERT INTO erasure_claim (erasure_id, item_id, is_entry) SELECT %(erasure)s, id, %(is_entry)s FROM ("
            "SELECT unnest(%(ids)s::uuid[]) EXCEPT SELECT item_id FROM erasure_claim WHERE erasure_id = %(erasure)s"
            ") new (id) ORDER BY id",
            {"erasure": erasure.id, "ids": uuid_array(item_ids), "is_entry": is_entry},
        )
        return int(cursor.rowcount)


def note_progress(erasure: Erasure, name: str, found: set[int] | set[str]) -> None:
    """Add to a list in the erasure's progress, so that a purge that resumes still has what it found before."""
    erasure.progress[name] = sorted({*erasure.progress.get(name, []), *found})
