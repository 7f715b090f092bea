"""Keeps an import's record up to date while it runs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from django.db.models import F
from django.utils import timezone

from erasure.imports.shapes import ImportReport
from erasure.models import Import
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import StateConflict


@dataclass
class Tracker:
    actor: Actor
    report: ImportReport = field(default_factory=ImportReport)
    progress: Callable[[ImportReport], None] = lambda report: None
    id: UUID = field(default_factory=uuid4)

    def surveyed(self, total: int, names: Collection[str] | None) -> None:
        """Called after the first pass, with the number of records and, if known, the userIds and other names in them."""

    def storing(self, count: int, entry_ids: Collection[UUID] = ()) -> None:
        """Count records as stored.

        Call it under the tenant's lock, in their transaction, which an exception here rolls back.
        """
        if self.report.dry_run or not count:
            return
        actor, own = self.actor, Import.objects.filter(id=self.id)
        record = own.select_related("undoing").first() or Import.objects.create(
            id=self.id, workspace_id=actor.workspace_id, agent_id=actor.agent_id, member_id=actor.member_id
        )
        if record.undoing:
            raise StateConflict("This import was undone while it ran.", code="undone")
        entries = {"entry_ids": [*record.entry_ids, *entry_ids]} if entry_ids else {}
        own.update(format=self.report.format, imported=F("imported") + count, **entries)
        self.report.import_id = self.id

    def advanced(self) -> None:
        """Called after each batch, when every record that the report counts has been handled."""
        self.progress(self.report)

    def finished(self) -> None:
        if not self.report.dry_run:
            counts = self.report.model_dump(include={"format", "unchanged", "skipped"})
            with tenant_context(self.actor.tenant_id):
                Import.objects.filter(id=self.id).update(finished_at=timezone.now(), **counts)
