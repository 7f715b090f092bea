"""What lets the service recognise a write that it has seen before. All of it is keyed hashes."""

from django.db import models
from django.utils import timezone

from memories.models.memory import Memory
from tenants.models import TenantForeignKey, TenantModel


class IdempotencyRecord(TenantModel):
    digest = models.CharField(max_length=32, help_text="Of the workspace, the agent and the `idempotencyKey`.")
    fingerprint = models.CharField(max_length=32)
    memory = TenantForeignKey(Memory, models.DO_NOTHING, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "digest"], name="idempotency_digest")]


class Tombstone(TenantModel):
    """Stops an import or a replayed request from bringing erased text back."""

    digest = models.CharField(max_length=32)
    erasure_id = models.UUIDField(db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "digest"], name="tombstone_digest")]
