from django.db import models
from django.utils import timezone

from tenants.models.directory import Tenant


class Schedule(models.Model):
    """When a tenant's sweep (`sweep_at`) and periodic tasks (`chores_at`) are next due.

    It is read outside any tenant context, so it holds nothing of the tenant's data.
    """

    tenant = models.OneToOneField(Tenant, models.CASCADE, primary_key=True, related_name="schedule")
    sweep_at = models.DateTimeField(default=timezone.now, db_index=True)
    chores_at = models.DateTimeField(default=timezone.now, db_index=True)
    active_until = models.DateTimeField(null=True, help_text="Until then, both come at their shortest intervals.")
    has_failed_jobs = models.BooleanField(default=False, help_text="As of the last sweep.")

    def __str__(self) -> str:
        return f"Schedule of tenant {self.tenant_id}"
