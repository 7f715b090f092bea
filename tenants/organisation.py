"""Who is responsible for a tenant's data, as its exports and certificates say, and what it asks of its members."""

from pydantic import Field

from tenants import audit
from tenants.actor import Actor
from tenants.models import Scope, Tenant
from tenants.operation import operation
from tenants.schema import Done, Input


class Organisation(Input):
    legal_name: str = Field(max_length=256)
    contact: str = Field(max_length=500)
    purpose: str = Field(max_length=2_000)
    requires_second_factor: bool


@operation(scope=Scope.OWN)
def change_organisation(actor: Actor, request: Organisation) -> Done:
    """Say who is responsible for the tenant's data, and whether its members need a second factor."""
    Tenant.objects.filter(id=actor.tenant_id).update(**request.model_dump())
    audit.record(actor, "policy.changed", actor.tenant_id, requires_second_factor=request.requires_second_factor)
    return Done()
