"""Hides what an erasure takes, and blanks its text. Only the gate and the purge call this, under the tenant's lock."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils import timezone

from erasure.checks import note_quotes, withhold_checks
from erasure.claims import add_claims, note_progress
from erasure.held import LABEL_COLUMNS, count_labels
from erasure.models import Claim, Erasure, Reach
from erasure.plan import ErasurePlan
from erasure.uploads import withhold_uploads
from memories.events import record_change
from memories.models import IdempotencyRecord, Memory, Status
from memories.sessions.store import set_status
from memories.statements.changes import status_changed, updated_by
from memories.statements.cuts import Cause
from memories.statements.erasing import excise, sentence_tombstones, withhold_words
from memories.statements.withholding import recut
from memories.statements.wording import without_gaps
from memories.writing.derived import derivation_tombstones
from memories.writing.replays import replay_tombstone, text_tombstones
from tenants.actor import Actor
from tenants.context import after_commit, tenant_cursor
from tenants.problems import Unavailable

BLANK = {
    "status": Status.ERASED,
    "text": "",
    "full_text": "",
    "cuts": [],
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


def withhold(actor: Actor, erasure: Erasure, plan: ErasurePlan) -> None:
    """Under a legal hold, the data only leaves recall."""
    _take(actor, erasure, plan, Status.WITHHELD)
    status_changed(actor, [statement.memory.id for statement in plan.excision.statements])
    if plan.open_runs.entries:
        withhold_words(actor, plan.open_runs, erasure.id)


def redact(actor: Actor, erasure: Erasure, plan: ErasurePlan) -> None:
    _take(actor, erasure, plan, Status.ERASED)
    note_progress(erasure, "orphans", set(map(str, plan.orphans)))
    excision = plan.excision
    note_quotes([*plan.entries, *excision.memories, *excision.entries])
    if excision.statements:
        add_tombstones(erasure, sentence_tombstones(excision))
        note_excised(erasure, excision.spans, in_session=any(each.run_ids for each in excision.statements))
    if plan.memory_ids and len(plan.memory_ids) <= BLANKED_AT_ONCE and not excision.lacks_entries:
        blank(erasure, plan.memory_ids)
    if erasure.irreversible_at or excision.statements:
        begin_destroying(actor, erasure)
    try:
        excise(actor, excision)
    except Unavailable:
        raise Unavailable(
            "Redis failed while this was being erased, so nothing was. Try again.", retry_after=5
        ) from None
    # What an erased statement had marked as replaced is current again.
    recut(actor, updated_by(each.memory for each in excision.statements), Cause.OUTDATED)


def begin_destroying(actor: Actor, erasure: Erasure) -> None:
    """From here on it cannot be cancelled, so the dependents that stay behind are flagged."""
    erasure.irreversible_at = erasure.irreversible_at or timezone.now()
    orphans = erasure.progress.pop("orphans", [])
    if orphans and Memory.objects.filter(id__any=orphans).update(flagged_at=timezone.now()):
        record_change(actor, "updated", orphans, fields=["flagged_at"])


def note_gone(erasure: Erasure, tally: str, items: Iterable[Any]) -> None:
    """Tally destroyed items by person, run and so on, so that a hold which comes too late can report what it missed."""
    erasure.progress[tally] = dict(Counter(erasure.progress.get(tally, {})) + count_labels(items))


def note_excised(erasure: Erasure, copy_ids: Iterable[UUID], *, in_session: bool) -> None:
    """Remember the copies that lost words.

    The purge removes the queries that delivered them, verifies their text, and rewrites Redis's files.
    """
    note_progress(erasure, "excised", set(map(str, copy_ids)))
    erasure.progress["inSession"] = in_session or erasure.progress.get("inSession", False)


def blank(erasure: Erasure, memory_ids: set[UUID]) -> None:
    """Remove the text, leaving keyed hashes by which an import or a replay of it is recognised."""
    memories = Memory.objects.filter(id__any=memory_ids).exclude(text="")
    named = set(erasure.target_ids)
    digests = []
    columns = (*LABEL_COLUMNS, "subject__user_id", "agent_id", "visibility", "kind", "method", "text", "full_text")
    rows = list(memories.values_list(*columns, named=True))
    erasure.irreversible_at = erasure.irreversible_at or timezone.now()
    note_gone(erasure, "goneMemories", rows)
    note_quotes(rows)
    for row in rows:
        text = row.full_text or row.text
        # What went only with its source may be derived again from other sources.
        if (row.method == Memory.VERBATIM or row.id in named) and without_gaps(text).strip():
            digests.append(text_tombstones(row.workspace_id, row.subject__user_id, text)[0])
        if row.method != Memory.VERBATIM and row.id in named:
            digests.append(
                derivation_tombstones(Memory(workspace_id=row.workspace_id, kind=row.kind, text=row.text))[0]
            )
    records = IdempotencyRecord.objects.filter(memory__any=memory_ids).values_list("digest", "fingerprint")
    if erasure.reach != Reach.IMPORT:
        add_tombstones(erasure, digests + [replay_tombstone(*record) for record in records])
    memories.update(**BLANK)


def add_tombstones(erasure: Erasure, digests: list[str]) -> None:
    """A text that was said again and is erased again counts from this erasure."""
    with tenant_cursor() as cursor:
        cursor.execute(
            "INSERT INTO memories_tombstone (digest, erasure_id, created_at) "
            "SELECT unnest(string_to_array(%s, ',')), %s, clock_timestamp() ON CONFLICT (tenant_id, digest) DO UPDATE "
            "SET erasure_id = excluded.erasure_id, created_at = excluded.created_at "
            "WHERE memories_tombstone.erasure_id <> excluded.erasure_id",
            [",".join(set(digests)), erasure.id],
        )


def _take(actor: Actor, erasure: Erasure, plan: ErasurePlan, status: Status) -> None:
    memory_ids = plan.memory_ids
    erasure.total += add_claims(erasure, memory_ids, is_entry=False)
    add_claims(erasure, plan.remnants, is_entry=False)
    add_claims(erasure, plan.entry_ids, is_entry=True)
    withhold_uploads(erasure)
    withhold_checks(erasure)
    memories = Memory.objects.filter(id__any=memory_ids)
    set_aside = dict(memories.exclude(status=Status.ACTIVE).values_list("id", "status"))
    set_aside |= {entry.id: entry.status for entry in plan.entries}
    if quarantined := [item_id for item_id, was in set_aside.items() if was == Status.QUARANTINED]:
        Claim.objects.filter(erasure_id=erasure.id, item_id__any=quarantined).update(was_quarantined=True)
    unannounced = memory_ids - {item_id for item_id, was in set_aside.items() if was == Status.WITHHELD}
    record_change(actor, "deleted", unannounced, erasure_id=erasure.id)
    memories.exclude(status=status).update(status=status, erasure_id=erasure.id)
    if entries := [entry for entry in plan.entries if entry.status != status]:
        # Redis cannot roll back, so entries are hidden only after the transaction has committed.
        def hide_entries() -> None:
            with suppress(Unavailable):
                set_status(actor.tenant_id, entries, status)

        after_commit(hide_entries)
