"""The steps of a purge, in order. Each is safe to run again, and answers with what it removed, by store."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from erasure.checks import purge_checks
from erasure.claims import Claimed
from erasure.held import binding_holds, held_receipts
from erasure.models import Reach
from erasure.purge.names import purge_names
from erasure.purge.redis_files import note_removal, rewrite_redis_files
from erasure.purge.traces import receipts_to_purge
from erasure.redaction import blank, note_gone
from erasure.rows import delete_cascading, delete_referrers, delete_rows
from erasure.targets import EVERYTHING, Target
from erasure.uploads import purge_uploads
from memories.index.indexing import unindex
from memories.lineage import unrevoked_links
from memories.models import Delivery, IdempotencyRecord, Link, Memory, Receipt
from memories.models.index import Mention, Passage
from memories.sessions.store import find_entries, remove_entries
from memories.statements.changes import revoke
from tenants.actor import system_actor
from tenants.models import Reason

Counts = Mapping[str, int]


@dataclass(frozen=True)
class Step:
    name: str
    # Given a chunk of the claimed memories' ids, or an empty list if it is not `chunked`.
    run: Callable[[Claimed, list[UUID]], Counts]
    chunked: bool = True
    # A step that waits on another server holds no transaction.
    atomic: bool = True
    # Agents go on searching during a purge, so what searches leave is removed once more just before the scan.
    repeated: bool = False


def _texts(claimed: Claimed, ids: list[UUID]) -> Counts:
    """Blank the texts. A small erasure did so when it was requested; a large one only hid them."""
    blank(claimed.erasure, set(ids))
    return {}


def _session_entries(claimed: Claimed, _: list[UUID]) -> Counts:
    if not claimed.touches_redis:
        return {}
    entries = find_entries(claimed.erasure.tenant_id, claimed.entry_ids)
    note_gone(claimed.erasure, "goneEntries", entries)
    remove_entries(claimed.erasure.tenant_id, entries)
    # Even if no entry was found, Redis's files may still hold entries that have expired.
    note_removal(claimed.erasure)
    return {"sessionEntries": len(entries)}


def _kept_queries(claimed: Claimed, _: list[UUID]) -> Counts:
    deliveries = Delivery.objects.filter(memory_id__any=claimed.delivered_ids)
    own = set(receipts_to_purge(claimed).values_list("id", flat=True))
    ids = own.union(deliveries.values_list("receipt_id", flat=True).distinct())
    # A recall for someone who is under a hold may have delivered the erased data. The certificate counts those.
    held = Receipt.objects.filter(held_receipts(map(Target.of_hold, binding_holds(claimed.erasure))), id__any=ids)
    kept = set(held.filter(request__isnull=False).values_list("id", flat=True))
    claimed.erasure.progress["heldReceipts"] = sorted(map(str, kept))
    receipts = Receipt.objects.filter(id__any=ids - kept)
    queries = receipts.filter(request__isnull=False).update(request=None)
    receipts.exclude(task="").update(task="")
    whole = own - kept if claimed.erasure.reach in EVERYTHING else set()
    return {"keptQueries": queries, **delete_cascading(Receipt, whole)}


def _reasons(claimed: Claimed, _: list[UUID]) -> Counts:
    about = [*claimed.delivered_ids, *claimed.erasure.target_ids]
    about += Delivery.objects.filter(memory_id__any=about).values_list("receipt_id", flat=True).distinct()
    about += [*receipts_to_purge(claimed).values_list("id", flat=True), *claimed.erasure.progress.get("runs", [])]
    reasons = (
        Reason.objects.all() if claimed.erasure.reach == Reach.TENANT else Reason.objects.filter(target_id__any=about)
    )
    return {"reasons": reasons.delete()[0]}


def _replaced_by_import(claimed: Claimed, _: list[UUID]) -> Counts:
    """What an undone import had replaced is current again, unless someone has replaced the imported memory since."""
    if claimed.erasure.reach != Reach.IMPORT:
        return {}
    revisions = unrevoked_links(Link.Type.REVISES)
    overtaken: set[UUID] = set()
    later = revisions.filter(target__any=claimed.memory_ids).exclude(
        source__any=claimed.memory_ids, source__isnull=False
    )
    while frontier := set(later.values_list("target_id", flat=True)) - overtaken:
        overtaken |= frontier
        later = revisions.filter(source__any=frontier)
    links = Link.objects.filter(type__in=[Link.Type.REVISES, Link.Type.UPDATES], revoked_at=None)
    links = links.filter(source__any=set(claimed.memory_ids) - overtaken).exclude(target__any=claimed.memory_ids)
    revoke(system_actor(claimed.erasure.workspace), links)
    return {}


def _links(claimed: Claimed, ids: list[UUID]) -> Counts:
    # What an erased correction corrected stays superseded.
    Link.objects.filter(type=Link.Type.REVISES, source__any=ids, revoked_at=None).update(source=None)
    links = Link.objects.filter(Q(source__any=ids) | Q(target__any=ids))
    return delete_cascading(Link, list(links.values_list("id", flat=True)))


def _idempotency_records(claimed: Claimed, ids: list[UUID]) -> Counts:
    return {"idempotencyRecords": IdempotencyRecord.objects.filter(memory__any=ids).delete()[0]}


def _attached_rows(claimed: Claimed, ids: list[UUID]) -> Counts:
    return delete_referrers(Memory, ids, sparing=(Passage, Mention, Link, IdempotencyRecord))


STEPS = [
    Step("texts", _texts),
    Step("session entries", _session_entries, chunked=False),
    Step("reasons", _reasons, chunked=False),
    Step("uploads", lambda claimed, _: purge_uploads(claimed.erasure), chunked=False),
    Step("kept queries", _kept_queries, chunked=False, repeated=True),
    Step("checks", lambda claimed, _: purge_checks(claimed), chunked=False, repeated=True),
    Step("index", lambda claimed, ids: unindex(ids)),
    Step("replaced memories", _replaced_by_import, chunked=False),
    Step("links", _links),
    Step("idempotency records", _idempotency_records),
    Step("attached rows", _attached_rows),
    Step("memories", lambda claimed, ids: {"memories": delete_rows(Memory, ids)}),
    Step("names", lambda claimed, _: purge_names(claimed), chunked=False),
    Step("redis files", lambda claimed, _: rewrite_redis_files(claimed.erasure), chunked=False, atomic=False),
]
