"""A file that waits for its job. It lies in the database, so row-level security, backups and every worker reach it."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.models.memory import Visibility
from tenants.models import TenantForeignKey, TenantModel, TenantRecord, Workspace


class Upload(TenantRecord):
    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        # Nothing is stored until someone decides.
        REVIEW = "review", "Needs a decision"
        DONE = "done"
        FAILED = "failed"

    workspace = TenantForeignKey(Workspace, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=16, help_text="What is to be done with it, such as `mine`.")
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.WAITING)
    size = models.BigIntegerField(default=0)

    # An erasure finds the upload by these. They are names rather than foreign keys, since those rows may not exist yet.
    source = models.TextField()
    user_id = models.CharField(max_length=256, blank=True)
    application = models.CharField(max_length=256, blank=True)
    subject_id = models.UUIDField(null=True)
    names = ArrayField(
        models.TextField(),
        null=True,
        default=list,
        db_default=[],
        help_text="Of a file to import: the people, runs, applications and sources in it. Null until they are known.",
    )
    visibility = models.CharField(max_length=16, choices=Visibility.choices, default=Visibility.WORKSPACE)
    erasure_id = models.UUIDField(null=True, help_text="The erasure that has claimed it.")

    # The job acts as whoever sent it.
    agent_id = models.UUIDField(null=True)
    credential_id = models.UUIDField(null=True)
    member_id = models.IntegerField(null=True)
    scopes = ArrayField(models.CharField(max_length=16))

    options = models.JSONField(default=dict)
    unit = models.CharField(max_length=16, blank=True, help_text="What `done` and `total` count, such as pages.")
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True, help_text="Why it failed, or what is to be decided.")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Upload {str(self.id)[:8]}"


class UploadChunk(TenantModel):
    upload = TenantForeignKey(Upload, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="upload_chunk_once")]
