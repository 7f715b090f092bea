"""Which legal holds cover what."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Q

from erasure.models import Erasure, Hold, Reach
from erasure.names import name_behind, name_digests
from erasure.targets import COLUMNS, Target
from erasure.uploads import uploads_of
from memories.attribution import implied_people
from memories.models import Check, Memory, Receipt, Upload
from memories.sessions.store import Entry, run_entries
from tenants.context import current_tenant_id
from tenants.problems import Unavailable

# The columns of a memory by which a hold can cover it.
LABEL_COLUMNS = ("id", "workspace_id", "subject_id", "run_id", "application_id", "source")


def active_holds() -> list[Hold]:
    holds = list(Hold.objects.filter(released_at=None).order_by("placed_at"))
    for hold in holds:
        # A hold that was replayed from the ledger has only a hash of its name. Fill the name in once it exists again.
        if not hold.target_name and (name := name_behind(hold.reach, hold.target_digest)):
            hold.target_name = name
            hold.save(update_fields=["target_name"])
    return holds


def binding_holds(erasure: Erasure) -> list[Hold]:
    """The holds that can stop this erasure.

    An erasure that is replayed from the ledger had already gone ahead once, so the holds in the restored backup do not
    count.
    """
    return [hold for hold in active_holds() if str(hold.id) not in erasure.progress.get("overruled", [])]


def holds_over(
    memory_ids: Collection[UUID],
    entries: Collection[Entry],
    erased: Target | None = None,
    among: Sequence[Hold] | None = None,
) -> list[Hold]:
    """The holds that cover any of these memories or entries, or the `erased` target's name, receipts, uploads or
    checks.

    A memory whose text is already gone does not count.
    """
    holds = active_holds() if among is None else among
    if not holds:
        return []
    rows = Memory.objects.filter(id__any=memory_ids).exclude(text="").values_list(*LABEL_COLUMNS, named=True)
    items: list[Any] = [*rows, *entries]
    labels = {*count_labels(items), *(f"{Reach.MEMORY}:{item.id}" for item in items)}
    if any(hold.reach == Reach.PERSON for hold in holds):
        labels.update(f"{Reach.PERSON}:{subject_id}" for subject_id in _implied_people(items))
    targets = {hold: Target.of_hold(hold) for hold in holds}
    recalls = Receipt.objects.filter(erased.receipts()) if erased else Receipt.objects.none()
    has_held_recalls = recalls.filter(held_receipts(targets.values())).exists()
    uploads = Upload.objects.filter(uploads_of(erased)) if erased else Upload.objects.none()
    has_uploads = uploads.exists()
    checks = Check.objects.filter(erased.checks()) if erased else Check.objects.none()
    has_checks = checks.exists()
    return [
        hold
        for hold, held in targets.items()
        if not labels.isdisjoint(labels_of(held))
        or (erased and held.is_same_as(erased))
        or (has_held_recalls and recalls.filter(held.receipts()).exists())
        or (has_uploads and uploads.filter(uploads_of(held)).exists())
        or (has_checks and checks.filter(held.checks()).exists())
    ]


def held_receipts(targets: Iterable[Target]) -> Q:
    """For `filter` only: its JSON conditions are null for a receipt without a query, which `exclude` would drop."""
    return Q(*(target.receipts() for target in targets), id__in=[], _connector=Q.OR)


def count_labels(items: Iterable[Any]) -> Counter[str]:
    """How many of these memories or entries are in each workspace, run and application, and of each person and source.

    A label holds an id or a keyed hash, so it may outlive what it counts.
    """
    places: Counter[tuple[Any, ...]] = Counter(
        (item.workspace_id, getattr(item, "source", ""), *(getattr(item, column) for column in COLUMNS.values()))
        for item in items
    )
    counts: Counter[str] = Counter()
    for (workspace_id, source, *row_ids), count in places.items():
        named = (f"{reach}:{row_id}" for reach, row_id in zip(COLUMNS, row_ids, strict=True) if row_id)
        labels = [f"{Reach.WORKSPACE}:{workspace_id}", *named, *_source_labels(workspace_id, source)[:1]]
        counts.update(dict.fromkeys(labels, count))
    return counts


def labels_of(held: Target) -> list[str]:
    if held.reach == Reach.SOURCE:
        return _source_labels(held.workspace_id, held.name)
    return [f"{held.reach}:{each}" for each in ([held.workspace_id] if held.reach == Reach.WORKSPACE else held.row_ids)]


def _source_labels(workspace_id: UUID | None, source: str) -> list[str]:
    return [f"{Reach.SOURCE}:{workspace_id}:{digest}" for digest in name_digests(Reach.SOURCE, source)]


def _implied_people(items: Sequence[Any]) -> set[UUID]:
    unnamed = [item for item in items if item.run_id and not item.subject_id]
    run_ids = {item.run_id for item in unnamed}
    entries: list[Entry] = []
    with suppress(Unavailable):
        entries = [entry for run_id in run_ids for entry in run_entries(current_tenant_id(), run_id)]
    people = implied_people(run_ids, entries)
    return {people[item.id] for item in unnamed if item.id in people}
