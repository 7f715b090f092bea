from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from erasure.models.requests import Erasure
from tenants.models import TenantForeignKey, TenantRecord, Workspace


class Import(TenantRecord):
    """The lasting record of an import, which holds no text. A job's file and report are in the `Upload` with its id."""

    workspace = TenantForeignKey(Workspace, models.CASCADE, related_name="+")
    format = models.CharField(max_length=16, blank=True)
    imported = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    entry_ids = ArrayField(
        models.UUIDField(), default=list, help_text="Its session entries; memories name it themselves."
    )
    undoing = TenantForeignKey(Erasure, models.SET_NULL, null=True, related_name="+", db_index=False)

    agent_id = models.UUIDField(null=True)
    member_id = models.IntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, help_text="When the whole file had been read.")

    def __str__(self) -> str:
        return f"Import {str(self.id)[:8]}"

    @property
    def is_undone(self) -> bool:
        """True from the moment that undoing is requested, even while that waits for an approval or a hold."""
        called_off = (Erasure.Status.REJECTED, Erasure.Status.CANCELLED)
        return self.undoing is not None and self.undoing.status not in called_off
