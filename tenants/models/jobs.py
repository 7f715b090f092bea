from django.db import models
from django.utils import timezone

from tenants.models.base import TenantRecord


class Job(TenantRecord):
    """A piece of background work. It commits with the change that caused it, and holds ids, never users' text."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        RETRYING = "retrying"
        FAILED = "failed"
        DONE = "done"

    kind = models.CharField(max_length=64)
    key = models.CharField(max_length=128, help_text="Jobs of one kind and key never run at the same time.")
    queue = models.CharField(max_length=32)
    payload = models.JSONField(default=dict)
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.QUEUED)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, help_text="While it runs: when its lease ends.")
    done = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Of `total`, for a job that reports progress."
    )
    total = models.PositiveIntegerField(default=0, db_default=0)
    error = models.TextField(blank=True)
    trace = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant_id", "kind", "key"], condition=models.Q(status="queued"), name="job_queued_once"
            )
        ]
        indexes = [
            models.Index(fields=["tenant_id", "due_at"], condition=models.Q(finished_at=None), name="job_due"),
            models.Index(fields=["tenant_id", "kind", "key"], name="job_key"),
        ]

    def __str__(self) -> str:
        return self.kind
