"""The immediate part of an erasure, done in the request's transaction under the tenant's lock."""

from contextlib import suppress
from uuid import UUID

from django.utils import timezone

from erasure.models import Erasure
from erasure.plan import Plan
from memories.events import record_change
from memories.models import IdempotencyRecord, Memory, Status
from memories.sessions.store import set_status
from memories.writing.derived import derivation_tombstones
from memories.writing.replays import replay_tombstone, text_tombstones
from tenants.actor import Actor
from tenants.context import after_commit, tenant_cursor
from tenants.problems import Unavailable

BLANK = {
    "text": "",
    "topic": "",
    "speaker": "",
    "key": "",
    "source": "",
    "tags": [],
    "metadata": {},
    "details": {},
    "fingerprint": "",
}
# Above this, hiding comes first and the worker blanks the text, so that the answer stays quick.
BLANKED_AT_ONCE = 1_000


def withhold(actor: Actor, erasure: Erasure, plan: Plan) -> None:
    """Under a legal hold, the data only leaves recall."""
    _take(actor, erasure, plan, Status.WITHHELD)


def redact(actor: Actor, erasure: Erasure, plan: Plan) -> None:
    _take(actor, erasure, plan, Status.ERASED)
    if len(plan.memory_ids) <= BLANKED_AT_ONCE:
        blank(erasure, plan.memory_ids)
    orphans = Memory.objects.filter(id__any=plan.orphans)
    if plan.orphans and orphans.update(flagged_at=timezone.now()):
        record_change(actor, "updated", plan.orphans, fields=["flagged_at"])


def blank(erasure: Erasure, memory_ids: set[UUID]) -> None:
    """Remove the text, leaving keyed hashes by which an import or a replay of it is recognised."""
    memories = Memory.objects.filter(id__any=memory_ids).exclude(text="")
    named = set(erasure.target_ids)
    digests = []
    for row in memories.values_list("id", "workspace_id", "subject__user_id", "kind", "method", "text", named=True):
        if row.method == Memory.VERBATIM:
            digests.append(text_tombstones(row.workspace_id, row.subject__user_id, row.text)[0])
        elif row.id in named:
            # What went only with its source may be derived again from other sources.
            digests.append(derivation_tombstones(row)[0])  # type: ignore[arg-type]
    records = IdempotencyRecord.objects.filter(memory__any=memory_ids).values_list("digest", "fingerprint")
    add_tombstones(erasure, digests + [replay_tombstone(*record) for record in records])
    memories.update(**BLANK)


def add_tombstones(erasure: Erasure, digests: list[str]) -> None:
    with tenant_cursor() as cursor:
        cursor.execute(
            "INSERT INTO memories_tombstone (digest, erasure_id, created_at) "
            "SELECT unnest(string_to_array(%s, ',')), %s, now() ON CONFLICT DO NOTHING",
            [",".join(digests), erasure.id],
        )


def add_claims(erasure: Erasure, item_ids: set[UUID], *, is_entry: bool) -> int:
    with tenant_cursor() as cursor:
        cursor.execute(
            "INSERT INTO erasure_claim (erasure_id, item_id, is_entry) "
            "SELECT %s, unnest(string_to_array(%s, ',')::uuid[]), %s ON CONFLICT DO NOTHING",
            [erasure.id, ",".join(map(str, item_ids)), is_entry],
        )
        return int(cursor.rowcount)


def _take(actor: Actor, erasure: Erasure, plan: Plan, status: Status) -> None:
    erasure.hidden_at = erasure.hidden_at or timezone.now()
    erasure.total += add_claims(erasure, plan.memory_ids, is_entry=False)
    add_claims(erasure, plan.entry_ids, is_entry=True)
    memories = Memory.objects.filter(id__any=plan.memory_ids)
    announced = set(memories.filter(status=Status.WITHHELD).values_list("id", flat=True))
    record_change(actor, "deleted", plan.memory_ids - announced, erasure_id=erasure.id)
    memories.update(status=status, erasure_id=erasure.id)
    if plan.entries:
        # Redis cannot roll back, so it changes only once the request stands.
        def hide_entries() -> None:
            with suppress(Unavailable):
                set_status(actor.tenant_id, plan.entries, status)

        after_commit(hide_entries)
