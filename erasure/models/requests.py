from datetime import datetime

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from tenants.models import TenantForeignKey, TenantModel, TenantRecord, Workspace


class Reach(models.TextChoices):
    """The kind of thing that an erasure or a hold applies to."""

    MEMORY = "memory"
    PERSON = "person"
    RUN = "run"
    APPLICATION = "application"
    SOURCE = "source"
    WORKSPACE = "workspace"
    TENANT = "tenant"
    # A set of memories that was picked in the console, or by a retention rule.
    SELECTION = "selection"
    RETENTION = "retention"
    # What one import stored. Unlike any other erased text, it may be imported again.
    IMPORT = "import"


class Erasure(TenantRecord):
    """A request to erase, and afterwards its record. Once it is complete, it holds no personal data."""

    class Status(models.TextChoices):
        AWAITING_REVIEW = "awaiting_review"
        HELD = "held"
        REJECTED = "rejected"
        PENDING = "pending"
        COMPLETE = "complete"
        FAILED = "failed"
        CANCELLED = "cancelled"

    WAITING = (Status.AWAITING_REVIEW, Status.HELD)
    RUNNING = (Status.PENDING, Status.FAILED)

    workspace = TenantForeignKey(Workspace, models.PROTECT, related_name="+", db_index=False)
    reach = models.CharField(max_length=16, choices=Reach.choices)
    all_workspaces = models.BooleanField(default=False)
    target_name = models.TextField(blank=True, help_text="The userId, runId, application or source, until it is gone.")
    target_ids = ArrayField(models.UUIDField(), default=list, help_text="The memories, or the row that was named.")
    target_digest = models.CharField(
        max_length=32, blank=True, db_default="", help_text="A keyed hash of the name, by which it is found again."
    )
    reference = models.CharField(max_length=256, blank=True, db_default="", help_text="A ticket or case number.")
    cascade = models.BooleanField(default=False)
    status = models.CharField(max_length=16, choices=Status.choices)

    agent_id = models.UUIDField(null=True)
    credential_id = models.UUIDField(null=True)
    member_id = models.IntegerField(null=True)
    # The requester's rights when they asked. However long it waits, it is carried out with these.
    scopes = ArrayField(models.CharField(max_length=16), default=list, db_default=[])
    bound_subject_id = models.UUIDField(null=True)
    idempotency_digest = models.CharField(max_length=32, blank=True)
    reviewer_id = models.IntegerField(null=True)
    rejection = models.TextField(blank=True, help_text="Why it was rejected or cancelled.")

    requested_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()
    hidden_at = models.DateTimeField(null=True, help_text="Once it runs, what is written later is not part of it.")
    withheld_at = models.DateTimeField(null=True, help_text="When the data left recall, if a hold then kept it.")
    irreversible_at = models.DateTimeField(null=True, help_text="When it first destroyed anything.")
    completed_at = models.DateTimeField(null=True)

    total = models.PositiveIntegerField(default=0, help_text="How many memories it has claimed.")
    counts = models.JSONField(default=dict, help_text="What has gone so far, by store.")
    progress = models.JSONField(default=dict, help_text="Ids and marks that let the purge resume.")
    recipient_ids = ArrayField(models.UUIDField(), default=list, help_text="Agents to which any of it was delivered.")
    mention_ids = ArrayField(models.UUIDField(), default=list, help_text="Memories that only mention the person.")
    certificate = models.JSONField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "requested_at"], name="erasure_requested"),
            models.Index(fields=["tenant_id", "status"], name="erasure_status"),
            models.Index(
                fields=["idempotency_digest"], condition=~models.Q(idempotency_digest=""), name="erasure_replay"
            ),
            models.Index(fields=["target_digest"], condition=~models.Q(target_digest=""), name="erasure_target"),
        ]

    def __str__(self) -> str:
        return f"{self.get_reach_display()} erasure {str(self.id)[:8]}"

    @property
    def left_recall_at(self) -> datetime | None:
        """What people are told. `hidden_at` moves on to a hold's release, to take in what was written meanwhile."""
        return self.withheld_at or self.hidden_at


class Claim(TenantModel):
    """The id of one thing that an erasure took. Verification and the ledger read these after the thing has gone."""

    erasure_id = models.UUIDField()
    item_id = models.UUIDField()
    is_entry = models.BooleanField(default=False, help_text="A session entry, not a memory.")
    was_quarantined = models.BooleanField(default=False, db_default=False, help_text="Cancelling leaves it so.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "erasure_id", "item_id"], name="claim_once")]
