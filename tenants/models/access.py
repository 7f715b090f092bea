import hashlib
import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from tenants.models.base import TenantForeignKey, TenantRecord
from tenants.policy import Policy


class Scope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    FORGET = "forget"
    CURATE = "curate"
    GOVERN = "govern"
    # The scopes below are for members' roles. Of these, a key can hold only `manage`.
    REVEAL = "reveal"
    MANAGE = "manage"
    IMPORT = "import"
    EXPORT = "export"
    OWN = "own"


def new_workspace_settings() -> dict[str, int]:
    """Receipts are kept for 180 days because staleness is judged by them, and a fact goes stale after as long unused."""
    return {"keep_turns": True, "receipt_retention_days": 180}


class Workspace(TenantRecord):
    name = models.CharField(max_length=256)
    settings = models.JSONField(default=new_workspace_settings, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "name"], name="workspace_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        return Policy.model_validate(self.settings)


class Agent(TenantRecord):
    name = models.CharField(max_length=256)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "name"], name="agent_name")]

    def __str__(self) -> str:
        return self.name


class Subject(TenantRecord):
    """A person whom memories are about. No other table holds their `userId`."""

    user_id = models.CharField(max_length=256)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        constraints = [models.UniqueConstraint(fields=["tenant_id", "user_id"], name="subject_user_id")]

    def __str__(self) -> str:
        return self.user_id


def key_digest(api_key: str) -> str:
    # 192 random bits need no salt and no slow hash.
    return hashlib.sha256(api_key.encode()).hexdigest()


class Key(models.Model):
    """What tenants' keys and platform keys have in common. The secret itself is never stored, only its hash."""

    label = models.CharField(max_length=256, blank=True)
    digest = models.CharField(max_length=64)
    ending = models.CharField(max_length=8, help_text="The key's last characters, to recognise it by.")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.label or 'Key'} (…{self.ending})"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"


class Credential(TenantRecord, Key):
    """A tenant's API key."""

    # In both lists the first is the default.
    workspace_ids = ArrayField(models.UUIDField())
    agent_ids = ArrayField(models.UUIDField())
    is_tenant_wide = models.BooleanField(
        default=False, db_default=False, help_text="Each new workspace and agent is added to its lists."
    )
    subject = TenantForeignKey(Subject, models.PROTECT, null=True, blank=True, related_name="+")
    scopes = ArrayField(models.CharField(max_length=16, choices=Scope.choices))
    rate = models.PositiveIntegerField(
        null=True, blank=True, help_text="Requests a minute; the plan's limit also applies."
    )
    issuer_id = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The key that issued it, and with which it is revoked."
    )

    class Meta:
        verbose_name = "key"
        constraints = [models.UniqueConstraint(fields=["tenant_id", "digest"], name="credential_digest")]


class PlatformKey(Key):
    """A key of whoever runs the install. It belongs to no tenant."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest"], name="platform_key_digest")]
