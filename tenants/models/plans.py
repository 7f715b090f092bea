from django.db import models

from tenants.models.base import TenantModel


class Plan(models.Model):
    """Limits that the platform puts on a tenant. An empty one is no limit."""

    name = models.CharField(max_length=64, unique=True)
    monthly_operations = models.PositiveBigIntegerField(null=True, blank=True)
    key_rate = models.PositiveIntegerField(null=True, blank=True, help_text="Requests a minute, for each key.")

    def __str__(self) -> str:
        return self.name


class Usage(TenantModel):
    month = models.DateField(help_text="Its first day, in UTC.")
    operations = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "month"], name="usage_month")]
