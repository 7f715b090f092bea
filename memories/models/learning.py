"""What came of recalls. These tables hold ids and numbers, and no text."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.memory import Memory
from memories.models.places import Run
from memories.models.receipts import Receipt
from tenants.models import TenantForeignKey, TenantModel, TenantRecord


class Outcome(TenantModel):
    """The latest value of one signal, for a receipt or, without one, for an agent's part in a run."""

    receipt = TenantForeignKey(Receipt, models.CASCADE, null=True, related_name="outcomes", db_index=False)
    run = TenantForeignKey(Run, models.CASCADE, null=True, related_name="outcomes")
    agent_id = models.UUIDField(null=True)
    signal = models.CharField(max_length=16)
    succeeded = models.BooleanField()
    reported_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["receipt", "signal"], name="outcome_once")]


class Credit(TenantRecord):
    """One step in a memory's history of trust; a negative `amount` is a penalty."""

    FEEDBACK = "feedback"
    # A run did what a procedure says, whether or not it had recalled it.
    PRACTICE = "practice"
    # The verdicts which say that a memory itself is at fault.
    MISLEADING = ("wrong", "outdated")

    memory = TenantForeignKey(Memory, models.CASCADE, related_name="credits", db_index=False)
    receipt = TenantForeignKey(Receipt, models.CASCADE, null=True, related_name="credits", db_index=False)
    run = TenantForeignKey(Run, models.CASCADE, null=True, related_name="+")
    agent_id = models.UUIDField(null=True)
    signal = models.CharField(max_length=16)
    verdict = models.CharField(max_length=16)
    amount = models.FloatField()
    trust = models.FloatField(help_text="The memory's trust after this credit.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["receipt", "signal", "memory"], name="credit_once"),
            models.UniqueConstraint(
                fields=["run", "signal", "memory"], condition=Q(receipt=None), name="practice_once"
            ),
        ]
        indexes = [
            models.Index(fields=["memory", "created_at"], name="credit_history"),
            models.Index(fields=["tenant_id", "created_at"], condition=Q(amount__lt=0), name="credit_penalty"),
        ]


class Reputation(TenantModel):
    """A memory's credits, summed by agent and task, so that recall reads one small row. Credits can rebuild it."""

    memory = TenantForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    tallies = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory"], name="one_reputation")]
