from datetime import datetime, timedelta
from datetime import timezone as zone

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import HashIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.places import Application, Run
from tenants.models import Agent, Subject, TenantForeignKey, TenantRecord, Workspace


class Kind(models.TextChoices):
    FACT = "fact"
    DECISION = "decision"
    CORRECTION = "correction"
    VIOLATION = "violation"
    PATTERN = "pattern"
    REFERENCE = "reference"
    PREFERENCE = "preference"
    MESSAGE = "message"
    BLOCK = "block"
    SKILL = "skill"
    DIARY = "diary"
    # Only the service makes the rest.
    EPISODE = "episode"
    PROCEDURE = "procedure"
    PROFILE = "profile"
    OBSERVATION = "observation"


# Each of these is one statement that someone chose, or consolidation found, worth keeping.
FACT_KINDS = (Kind.FACT, Kind.DECISION, Kind.CORRECTION, Kind.VIOLATION, Kind.PATTERN, Kind.REFERENCE, Kind.PREFERENCE)
# Each of these repeats several statements, one to a line.
SUMMARY_KINDS = (Kind.EPISODE, Kind.PROCEDURE, Kind.PROFILE, Kind.OBSERVATION)


class Visibility(models.TextChoices):
    PRIVATE = "private"
    AGENT = "agent"
    USER = "user"
    WORKSPACE = "workspace"
    TENANT = "tenant"


class SourceKind(models.TextChoices):
    USER = "user"
    AGENT = "agent"
    TOOL = "tool"
    DOCUMENT = "document"
    IMPORT = "import"


# The first release's imports have no id.
IMPORTED = Q(import_id__isnull=False) | Q(source_kind="import")


class Status(models.TextChoices):
    """Agents see only active memories, under any `asOf`."""

    ACTIVE = "active"
    QUARANTINED = "quarantined"
    # An erasure has claimed it, and a legal hold keeps it.
    WITHHELD = "withheld"
    # Its text is gone, and its row is about to go.
    ERASED = "erased"


# A key in a marked memory's `details`: a correction replaced one of its values, and left others unsaid.
PARTLY_CORRECTED = "partly_corrected"


class Memory(TenantRecord):
    """Everything remembered, whatever its kind. It is never reworded; a newer memory supersedes it."""

    VERBATIM = "verbatim"

    workspace = TenantForeignKey(Workspace, models.PROTECT, related_name="+", db_index=False)
    agent = TenantForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    subject = TenantForeignKey(Subject, models.PROTECT, null=True, related_name="memories")
    application = TenantForeignKey(Application, models.PROTECT, null=True, related_name="memories")
    run = TenantForeignKey(Run, models.PROTECT, null=True, related_name="memories", db_index=False)
    visibility = models.CharField(max_length=16, choices=Visibility.choices, default=Visibility.WORKSPACE)
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.ACTIVE)
    kind = models.CharField(max_length=16, choices=Kind.choices, default=Kind.FACT)

    occurred_at = models.DateTimeField(default=timezone.now)
    utc_offset = models.SmallIntegerField(default=0, help_text="Minutes; the zone in which `occurredAt` was given.")
    valid_from = models.DateTimeField(default=timezone.now)
    valid_to = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    recorded_at = models.DateTimeField(default=timezone.now, help_text="Also orders memories said at the same time.")
    superseded_from = models.DateTimeField(null=True, help_text="Mirrors the standing `revises` link, for speed.")
    stale_at = models.DateTimeField(null=True)
    flagged_at = models.DateTimeField(null=True, help_text="When something that it depends on was erased.")

    trust = models.FloatField(default=0.5)
    support = models.PositiveIntegerField(default=1, help_text="How many independent sources said it.")

    source_kind = models.CharField(max_length=16, choices=SourceKind.choices, default=SourceKind.AGENT)
    method = models.CharField(max_length=64, default=VERBATIM)
    model = models.CharField(max_length=256, blank=True, help_text="The chat model that derived it, if one did.")
    credential_id = models.UUIDField(null=True)
    member_id = models.IntegerField(null=True)
    erasure_id = models.UUIDField(null=True)
    quarantine_id = models.UUIDField(null=True, help_text="Empty when it was the guard that set it aside.")
    import_id = models.UUIDField(
        null=True, editable=False, help_text="The import that brought it, which can be undone."
    )
    fingerprint = models.CharField(max_length=32, blank=True, help_text="Keyed hash of the request that wrote it.")

    topic = models.CharField(max_length=256, blank=True)
    speaker = models.CharField(max_length=256, blank=True)
    key = models.CharField(max_length=256, blank=True)
    source = models.TextField(blank=True)
    tags = ArrayField(models.CharField(max_length=256), default=list, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    details = models.JSONField(default=dict, blank=True, help_text="Structure that the service keeps for some kinds.")
    text = models.TextField(help_text="What its whole audience may read: all of it, unless it has `cuts`.")
    full_text = models.TextField(blank=True, default="", db_default="", help_text="Kept only while it has `cuts`.")
    cuts = models.JSONField(
        default=list,
        db_default=models.Value([], models.JSONField()),
        blank=True,
        help_text="The parts of `full_text` that repeat a statement which is withheld or outdated.",
    )
    is_graphed = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="Whether its `text` has been read for the graph."
    )

    class Meta:
        verbose_name_plural = "memories"
        indexes = [
            models.Index(fields=["workspace", "recorded_at", "id"], name="memory_recorded"),
            models.Index(fields=["workspace", "kind"], name="memory_kind"),
            models.Index(
                fields=["run", "occurred_at", "recorded_at"], condition=Q(run__isnull=False), name="memory_run"
            ),
            models.Index(fields=["workspace", "key"], condition=~Q(key=""), name="memory_key"),
            models.Index(fields=["fingerprint"], condition=~Q(fingerprint=""), name="memory_fingerprint"),
            models.Index(fields=["erasure_id"], condition=Q(erasure_id__isnull=False), name="memory_erasure"),
            models.Index(fields=["tenant_id"], condition=Q(visibility="tenant"), name="memory_tenant_wide"),
            models.Index(fields=["tenant_id", "status"], condition=~Q(status="active"), name="memory_set_aside"),
            models.Index(fields=["workspace"], condition=Q(details__has_key="triple"), name="memory_triple"),
            models.Index(fields=["workspace"], condition=~Q(full_text=""), name="memory_cut"),
            models.Index(
                fields=["tenant_id", "recorded_at"],
                condition=Q(is_graphed=False, status="active"),
                name="memory_ungraphed",
            ),
            # A source can outgrow a B-tree's entry.
            HashIndex(fields=["source"], condition=~Q(source=""), name="memory_source"),
            models.Index(fields=["import_id"], condition=Q(import_id__isnull=False), name="memory_import"),
            HashIndex(fields=["text"], condition=IMPORTED, name="memory_imported_text"),
        ]

    def __str__(self) -> str:
        # This string is never masked, so it holds no text.
        return f"{self.get_kind_display()} {str(self.id)[:8]}"

    @property
    def state(self) -> str:
        now = timezone.now()
        if self.status != Status.ACTIVE:
            return self.status
        if self.superseded_from:
            return "superseded"
        if any(end and end <= now for end in (self.expires_at, self.valid_to)):
            return "expired"
        return "stale" if self.stale_at else "active"

    @property
    def headings(self) -> list[str]:
        """Of a mined passage: its document's title, then the headings above it."""
        return list(self.details.get("headings", ()))

    @property
    def occurred_locally(self) -> datetime:
        return self.occurred_at.astimezone(zone(timedelta(minutes=self.utc_offset)))


class Link(TenantRecord):
    """`source` is derived from, depends on, revises or otherwise bears on `target`."""

    class Type(models.TextChoices):
        DERIVED_FROM = "derived_from"
        DEPENDS_ON = "depends_on"
        REVISES = "revises"
        # The source seems to replace the target. The target is still recalled, after the source and marked as outdated.
        UPDATES = "updates"
        CONTRADICTS = "contradicts"
        # The source is a twin of the target, and follows changes to it.
        REPEATS = "repeats"
        # The source says the same as the target, in other words.
        RESTATES = "restates"
        # The source is later, and might be on the same subject. Recall puts it first if it delivers both.
        FOLLOWS = "follows"
        RELATED = "related"

    type = models.CharField(max_length=16, choices=Type.choices)
    # A `revises` link outlives its source: erasing a correction does not revive what it corrected.
    source = TenantForeignKey(Memory, models.DO_NOTHING, null=True, related_name="links_out", db_index=False)
    target = TenantForeignKey(Memory, models.DO_NOTHING, related_name="links_in")
    created_at = models.DateTimeField(default=timezone.now)
    effective_at = models.DateTimeField(null=True, help_text="For `revises`: when the target stopped being true.")
    revoked_at = models.DateTimeField(null=True)
    method = models.CharField(
        max_length=64, blank=True, default="", db_default="", help_text="What decided it, if no caller did."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "type", "target"], condition=Q(revoked_at=None), name="link_once")
        ]
        indexes = [models.Index(fields=["source"], name="link_source")]
