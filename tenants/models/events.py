from django.db import models
from django.utils import timezone

from tenants.models.base import TenantModel, TenantRecord


class Event(TenantRecord):
    """A line of the audit trail and of the change feed.

    The application's role can never change one, so it holds ids and counts: no text, and no person's outside id.
    """

    append_only = True

    position = models.BigIntegerField(help_text="Rises in commit order within a tenant.")
    type = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)
    actor_agent_id = models.UUIDField(null=True)
    actor_credential_id = models.UUIDField(null=True)
    actor_member_id = models.IntegerField(null=True)
    target_id = models.UUIDField(null=True)
    details = models.JSONField(default=dict)
    # For a memory's event: its audience at the time, under the names that the visibility rule reads.
    workspace_id = models.UUIDField(null=True)
    agent_id = models.UUIDField(null=True)
    subject_id = models.UUIDField(null=True)
    visibility = models.CharField(max_length=16, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "position"], name="event_position")]
        indexes = [models.Index(fields=["target_id"], name="event_target")]

    def __str__(self) -> str:
        return self.type


class Reason(TenantModel):
    """What a member typed to justify an event. It lives beside the event so that it can be erased."""

    event_id = models.UUIDField(db_index=True)
    target_id = models.UUIDField(null=True, db_index=True)
    text = models.TextField()
