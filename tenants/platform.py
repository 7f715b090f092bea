"""What a platform key can do: create and suspend tenants, and set their plans. It reads none of their data."""

from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic import Field, model_validator

from tenants import audit
from tenants.actor import PLATFORM_SCOPE, Actor, system_actor
from tenants.context import tenant_context
from tenants.keys import ALL_KEY_SCOPES, IssuedKey, IssueKey, issue, reissued
from tenants.models import Credential, Plan, Tenant, Workspace
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.plans import Quota, quota_of
from tenants.problems import Invalid, NotFound, StateConflict
from tenants.provisioning import Named, add_workspace, ensure_agent
from tenants.retries import ids_for, not_a_retry, secret_for
from tenants.schema import ById, Input, Name, Nothing, Output, Time

NO_PLAN = "unlimited"
FIRST_AGENT = "manager"


class CreateTenant(Input):
    name: Name
    workspace: Name = Field("default", description="The name of its first workspace.")
    plan: Name | None = None
    idempotency_key: Name | None = Field(None, description="For an hour, a retry gives the same tenant and key.")


class CreatedTenant(Output):
    id: UUID
    name: str
    api_key: str = Field(description="Its first key: tenant-wide, with every scope, `manage` included.")
    key_id: UUID
    workspace_id: UUID
    is_retry: bool = Field(False, exclude=True)

    def http_status(self) -> int | None:
        return 200 if self.is_retry else None


class UpdateTenant(ById):
    suspended: bool | None = Field(None, description="While it is, all of its keys are refused. Nothing is deleted.")
    plan: Name | None = Field(None, description=f"A plan's name, or `{NO_PLAN}`.")
    trial_days: int | None = Field(None, ge=1, le=3_650, description="`plan` applies this long, then its own again.")

    @model_validator(mode="after")
    def _trial_has_a_plan(self) -> "UpdateTenant":
        if self.trial_days and not self.plan:
            raise ValueError("trialDays needs a plan")
        return self


class ListTenants(Paged):
    name: Name | None = None


class TenantView(Output):
    id: UUID
    name: str
    suspended: bool
    quota: Quota
    created_at: Time


class PlanView(Output):
    name: str
    monthly_operations: int | None
    key_rate: int | None = Field(description="Requests a minute, for each key.")


@operation("POST /v1/tenants", scope=PLATFORM_SCOPE, statuses=(201, 200), atomic=False, free=True)
def create_tenant(actor: Actor, request: CreateTenant) -> CreatedTenant:
    """Sign up a tenant. Keep its `apiKey`: a platform key cannot get another for it."""
    plan = _plan_named(request.plan or NO_PLAN)
    with tenant_context(actor.tenant_id):
        ids = ids_for(actor, "tenant", request.idempotency_key)
    tenant_id = Tenant.objects.filter(id__in=ids).values_list("id", flat=True).first() or ids[0]
    secret = secret_for(actor, tenant_id, request)
    # A new tenant lies in the directory's own database, so all of it commits together.
    with tenant_context(tenant_id, lock=True):
        if Tenant.objects.filter(id=tenant_id).exists():
            if not (first_key := Credential.objects.order_by("created_at").first()):
                raise not_a_retry("was used for another request")
            return _created(request, reissued(first_key, secret))
        tenant, is_new = Tenant.objects.get_or_create(name=request.name, defaults={"id": tenant_id, "plan": plan})
        if not is_new:
            raise StateConflict("name: is taken by another tenant", code="name_taken", errors={"name": ["is taken"]})
        system = system_actor(add_workspace(None, request.workspace))
        _record(actor, tenant, "tenant.created", plan=request.plan)
        rights = IssueKey(
            workspace_ids=[system.workspace_id],
            agent_ids=[ensure_agent(system, Named(name=FIRST_AGENT)).id],
            scopes=ALL_KEY_SCOPES,
            label="First key",
            is_tenant_wide=True,
        )
        return _created(request, issue(system, rights, secret=secret))


@operation("GET /v1/tenants", scope=PLATFORM_SCOPE, atomic=False, free=True)
def list_tenants(actor: Actor, request: ListTenants) -> Page[TenantView]:
    """Tenants, newest first, with their plans and this month's usage."""
    tenants = Tenant.objects.filter(name=request.name) if request.name else Tenant.objects.all()
    page, cursor = paginate(tenants, request, by="created_at")
    return Page[TenantView](items=list(map(_view, page)), next_cursor=cursor)


@operation("GET /v1/tenants/{id}", scope=PLATFORM_SCOPE, atomic=False, free=True)
def get_tenant(actor: Actor, request: ById) -> TenantView:
    """A tenant's plan, this month's usage, and whether it is suspended."""
    return _view(_access_tenant(request.id))


@operation("PATCH /v1/tenants/{id}", scope=PLATFORM_SCOPE, atomic=False, free=True)
def update_tenant(actor: Actor, request: UpdateTenant) -> TenantView:
    """Suspend a tenant, let it in again, or put it on a plan."""
    _access_tenant(request.id)
    # The directory may lie in another database than the tenant's audit trail.
    with tenant_context(request.id, lock=True), transaction.atomic():
        tenant = _access_tenant(request.id)
        if request.plan:
            plan = _plan_named(request.plan)
            if request.trial_days:
                tenant.trial_plan, tenant.trial_ends_at = plan, timezone.now() + timedelta(days=request.trial_days)
            else:
                tenant.plan, tenant.trial_plan, tenant.trial_ends_at = plan, None, None
            _record(actor, tenant, "tenant.plan_changed", plan=request.plan, trial_days=request.trial_days)
        if request.suspended not in (None, tenant.is_suspended):
            tenant.is_suspended = not tenant.is_suspended
            _record(actor, tenant, "tenant.suspended" if tenant.is_suspended else "tenant.resumed")
        tenant.save(update_fields=["plan", "trial_plan", "trial_ends_at", "is_suspended"])
    return _view(tenant)


@operation("GET /v1/plans", scope=PLATFORM_SCOPE, atomic=False, free=True)
def list_plans(actor: Actor, request: Nothing) -> Page[PlanView]:
    """The plans that a tenant can be put on. `memoryhub plan set` defines them."""
    return Page[PlanView](items=[PlanView.from_row(plan) for plan in Plan.objects.order_by("name")], next_cursor=None)


def _access_tenant(tenant_id: UUID) -> Tenant:
    if tenant := Tenant.objects.filter(id=tenant_id).first():
        return tenant
    raise NotFound("No tenant has this id.")


def _plan_named(name: str) -> Plan | None:
    plan = Plan.objects.filter(name=name).first()
    if plan is None and name != NO_PLAN:
        raise Invalid.field("plan", f"there is no plan {name!r}; make it with `memoryhub plan set`")
    return plan


def _record(actor: Actor, tenant: Tenant, event: str, **details: object) -> None:
    """In the tenant's own audit trail, so that its members see what the platform did."""
    inside = replace(actor, tenant_id=tenant.id, workspace_id=Workspace.objects.earliest("created_at").id)
    audit.record(inside, event, tenant.id, **{name: value for name, value in details.items() if value})  # type: ignore[arg-type]


def _created(request: CreateTenant, key: IssuedKey) -> CreatedTenant:
    return CreatedTenant.from_row(key, id=key.tenant_id, name=request.name, key_id=key.id)


def _view(tenant: Tenant) -> TenantView:
    with tenant_context(tenant.id):
        return TenantView.from_row(tenant, suspended=tenant.is_suspended, quota=quota_of(tenant.id))
