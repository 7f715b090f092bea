"""Consolidation's bookkeeping. It holds ids and no text: all that is derived is a Memory."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.models import Link, Memory, Run
from tenants.models import TenantForeignKey, TenantModel, Workspace


class Consolidation(TenantModel):
    """How far a run has been consolidated. Each source is read once, so a deleted or corrected fact does not return."""

    run = TenantForeignKey(Run, models.CASCADE, related_name="consolidations", db_index=False)
    requested_at = models.DateTimeField(default=timezone.now)
    done_through = models.DateTimeField(null=True, help_text="The run's last activity that has been consolidated.")
    read_ids = ArrayField(models.UUIDField(), default=list, help_text="Sources whose facts have been kept.")
    told_ids = ArrayField(models.UUIDField(), default=list, help_text="Sources that the episode has taken in.")
    is_observed = models.BooleanField(default=False, help_text="Whether the observations cover what has been told.")
    practised_episode_id = models.UUIDField(null=True, help_text="The episode that procedures last learned from.")
    fact_ids = ArrayField(models.UUIDField(), default=list, help_text="Facts that the run made or strengthened.")
    fallbacks = ArrayField(models.CharField(max_length=64), default=list, help_text="How the chat model failed.")
    turn_ids = ArrayField(models.UUIDField(), default=list, db_default=[], help_text="Turns sent as a conversation.")
    turn_digests = ArrayField(
        models.CharField(max_length=32),
        default=list,
        db_default=[],
        help_text="Their keyed hashes, to know them again.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run"], name="one_consolidation")]


class EntrySource(TenantModel):
    """A `derived_from` link whose target is a session entry.

    It outlives the entry, and keeps the entry's origin so that an erasure or a quarantine still finds what was derived.
    """

    memory = TenantForeignKey(Memory, models.CASCADE, related_name="entry_sources", db_index=False)
    entry_id = models.UUIDField(db_index=True)
    run_id = models.UUIDField(db_index=True)
    agent_id = models.UUIDField(null=True)
    credential_id = models.UUIDField(null=True)
    application_id = models.UUIDField(null=True)
    recorded_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "entry_id"], name="entry_source_once")]


class Bookmark(TenantModel):
    """The time up to which a workspace's notes have been compared with other facts."""

    workspace = TenantForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    checked_through = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_bookmark")]


class Conflict(Link):
    """A `contradicts` link that waits for a decision."""

    class Meta:
        proxy = True


class ResolvedConflict(Link):
    class Meta:
        proxy = True


class Replacement(Link):
    """An `updates` or `revises` link that no caller asked for."""

    class Meta:
        proxy = True


class Source(Memory):
    """A mined document or chat. It has no row of its own, so its first passage stands for it."""

    class Meta:
        proxy = True
