"""Imports the rows of an export that refer to its memories: links, receipts, outcomes and trust."""

from typing import Any
from uuid import UUID

from erasure.export.tables import EXPORTED
from erasure.imports.exported import FIELDS
from erasure.imports.tracking import Tracker
from erasure.imports.translation import Translation
from memories.models import Memory, Status
from memories.statements.changes import mirror_revisions
from tenants.context import tenant_context
from tenants.problems import Invalid

# In the order in which they are restored, each with the columns that tell whether a row is there already.
ATTACHED = {
    "links": ("id",),
    "receipts": ("id",),
    "deliveries": ("receipt_id", "rank"),
    "outcomes": ("reported_at", "signal", "receipt_id", "run_id", "agent_id"),
    "credits": ("id",),
    "reputations": ("memory_id",),
    "entry_sources": ("memory_id", "entry_id"),
    "consolidations": ("run_id",),
}


def attach(tracker: Tracker, translation: Translation, table: str, batch: list[tuple[int, dict[str, Any]]]) -> None:
    model, identity = EXPORTED[table].model, ATTACHED[table]
    with tenant_context(tracker.actor.tenant_id, lock=True):
        # Receipts and links never create a person or run, since that person may have been erased here.
        translation.resolve_names([row for _, row in batch], create=False)
        rows = []
        for line, row in batch:
            if "id" in row and not translation.keeps_ids:
                translation.ids[row["id"]] = translation.local_id(row["id"])
            try:
                rows.append(model(**translation.values(table, row)))
            except Invalid as problem:
                tracker.report.reject(line, problem)
        rows = _with_standing_references(translation.workspace_id, table, rows)
        known = model.objects.filter(**{f"{identity[0]}__in": {getattr(row, identity[0]) for row in rows}})
        present = set(known.values_list(*identity))
        rows = [row for row in rows if tuple(getattr(row, column) for column in identity) not in present]
        model.objects.bulk_create(rows, ignore_conflicts=True)
        if table == "links":
            mirror_revisions([link.target_id for link in rows if link.type == "revises"])


def _with_standing_references(workspace_id: UUID, table: str, rows: list[Any]) -> list[Any]:
    """Leaves out what points at something that is not here."""
    for column, field in FIELDS[table].items():
        if not field.is_relation or column == "workspace_id":
            continue
        targets: Any = field.related_model
        found = targets.objects.filter(id__any={getattr(row, column) for row in rows} - {None})
        if hasattr(targets, "workspace_id"):
            found = found.filter(workspace_id=workspace_id)
        if targets is Memory:
            found = found.exclude(status=Status.ERASED)
        standing = {None, *found.values_list("id", flat=True)}
        for row in rows:
            if getattr(row, column) not in standing and _outlives(table, row, column):
                setattr(row, column, None)
        rows = [row for row in rows if getattr(row, column) in standing]
    return rows


def _outlives(table: str, row: Any, column: str) -> bool:
    """As after an erasure, a receipt outlives its person and run, and a `revises` link its source."""
    return table == "receipts" or (table == "links" and column == "source_id" and row.type == "revises")
